#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "bisect/history/regressions.h"
#include "ingest/recorder/ingest.h"
#include "schema/evidence.h"
#include "schema/signatures.h"
#include "tools/crashdb/checkout.h"
#include "tools/crashdb/database.h"
#include "tools/crashdb/output.h"
#include "tools/crashdb/run_flags.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

constexpr size_t kMaxListedIssues = 10;

struct Gate {
  bool on_new = false;
  bool on_regressed = false;
};

struct Summary {
  Ingested ingested;
  std::vector<IssueId> landed;  // Known from branches, and now on the main line.
  std::vector<IssueId> regressed;
  std::vector<IssueId> undecided;  // Resolved, and shown in a run that has no place.
  int64_t unplaced_runs = 0;

  bool HasNew() const { return !ingested.recorded.new_issues.empty() || !landed.empty(); }
};

absl::StatusOr<Gate> ParseGate(const Arguments& arguments) {
  Gate gate;
  for (const std::string& list : arguments.List("--fail-on")) {
    for (const absl::string_view item : absl::StrSplit(list, ',')) {
      const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(item));
      if (word != "new" && word != "regressed") {
        return absl::InvalidArgumentError(
            absl::StrCat("--fail-on takes new, regressed or new,regressed, not '", list, "'"));
      }
      (word == "new" ? gate.on_new : gate.on_regressed) = true;
    }
  }
  return gate;
}

absl::StatusOr<Manifest> GatherInputs(const Arguments& arguments, const ResolveCommit& resolve) {
  if (!arguments.Has("PATH") && !arguments.Has("--manifest")) {
    return absl::InvalidArgumentError("ingest needs a PATH or --manifest; see --help");
  }
  ASSIGN_OR_RETURN(const Given given, GivenByFlags(arguments, resolve));
  Manifest manifest;
  if (arguments.Has("--manifest")) {
    ASSIGN_OR_RETURN(manifest, ReadManifest(arguments.Text("--manifest"), given, resolve));
  }
  for (const std::string& path : arguments.List("PATH")) manifest.inputs.push_back({path, given});
  return manifest;
}

absl::StatusOr<Ingested> IngestWithProgress(Database& db, const std::vector<Input>& inputs,
                                            const ResolveCommit& resolve) {
  ProgressBar bar("Ingesting");
  IngestOptions options;
  options.complete_hash = [&](const std::string& hash) {
    const std::string full = resolve(hash).value_or("");
    return absl::StartsWith(full, hash) ? full : hash;  // A branch may be named like a hash.
  };
  options.warn = [&](absl::string_view message) {
    bar.Clear();
    Warn(message);
  };
  options.progress = [&](uint64_t done, uint64_t total) { bar.Update(done, total); };
  return Ingest(db, inputs, options);
}

// An issue counts if a new run shows it regressed, or if newly arrived history does.
absl::Status FindRegressed(Connection& db, const std::vector<IssueId>& before, Summary& summary) {
  ASSIGN_OR_RETURN(const std::vector<IssueId> after, RegressedIssues(db));
  if (after.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<IssueId> shown,
                   RegressedIssues(db, summary.ingested.recorded.runs));
  std::set<IssueId> regressed(shown.begin(), shown.end());
  std::ranges::set_difference(after, before, std::inserter(regressed, regressed.end()));
  summary.regressed.assign(regressed.begin(), regressed.end());
  return absl::OkStatus();
}

absl::Status FindLanded(Connection& db, Summary& summary) {
  const Recorded& recorded = summary.ingested.recorded;
  ASSIGN_OR_RETURN(summary.landed, NewOnMainLine(db, recorded.runs));
  std::erase_if(summary.landed,
                [&](IssueId id) { return std::ranges::binary_search(recorded.new_issues, id); });
  return absl::OkStatus();
}

absl::Status FindUndecided(Connection& db, Summary& summary) {
  const Recorded& recorded = summary.ingested.recorded;
  if (summary.unplaced_runs + recorded.without_commit == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(summary.undecided, ResolvedButUnplaced(db, recorded.runs));
  std::erase_if(summary.undecided,
                [&](IssueId id) { return std::ranges::binary_search(summary.regressed, id); });
  return absl::OkStatus();
}

absl::StatusOr<Summary> IngestAndPlace(const Arguments& arguments, Database& database,
                                       const std::vector<Input>& inputs,
                                       const ResolveCommit& resolve) {
  Connection& db = database.connection();
  std::vector<IssueId> regressed_before;
  RETURN_IF_ERROR(database.Retrying([&]() -> absl::Status {
    ASSIGN_OR_RETURN(regressed_before, RegressedIssues(db));
    return SyncWithCheckout(arguments, db);
  }));
  Summary summary;
  ASSIGN_OR_RETURN(summary.ingested, IngestWithProgress(database, inputs, resolve));
  RETURN_IF_ERROR(database.Retrying([&]() -> absl::Status {
    RETURN_IF_ERROR(CompleteShortHashes(db));
    ASSIGN_OR_RETURN(summary.unplaced_runs, CountUnplacedRuns(db, summary.ingested.recorded.runs));
    if (summary.unplaced_runs > 0) {
      RETURN_IF_ERROR(SyncWithCheckout(arguments, db));
      ASSIGN_OR_RETURN(summary.unplaced_runs,
                       CountUnplacedRuns(db, summary.ingested.recorded.runs));
    }
    RETURN_IF_ERROR(FindRegressed(db, regressed_before, summary));
    RETURN_IF_ERROR(FindLanded(db, summary));
    return FindUndecided(db, summary);
  }));
  return summary;
}

absl::Status PrintIssues(Connection& db, absl::string_view noun, const std::vector<IssueId>& issues,
                         absl::string_view remark = "") {
  if (issues.empty()) return absl::OkStatus();
  Table table({{"", Table::kNumber}, {"", Table::kElastic}}, /*indent=*/2);
  for (const IssueId issue : absl::MakeSpan(issues).subspan(0, kMaxListedIssues)) {
    ASSIGN_OR_RETURN(const std::string title, LoadTitle(db, issue));
    table.Add({{absl::StrCat(issue)}, {title}});
  }
  Print(absl::StrCat(
      Styled(absl::StrCat(Counted(std::ssize(issues), noun), remark, ":"), Style::kBold), "\n",
      table.Text()));
  if (issues.size() > kMaxListedIssues) {
    Print(absl::StrCat("  and ", Grouped(std::ssize(issues) - kMaxListedIssues),
                       " more; see crashdb issues\n"));
  }
  return absl::OkStatus();
}

absl::Status PrintText(Connection& db, const Summary& summary) {
  const Recorded& recorded = summary.ingested.recorded;
  std::string line = absl::StrCat("Stored ", Counted(recorded.logs, "log"), " with ",
                                  Counted(recorded.crashes, "crash"));
  const auto add = [&](int64_t count, absl::string_view what) {
    if (count > 0) absl::StrAppend(&line, "; ", Grouped(count), what);
  };
  add(recorded.grown, " had grown");
  add(recorded.skipped, " stored already");
  add(summary.ingested.failed, " could not be read");
  const bool no_news = !summary.HasNew() && summary.regressed.empty() && summary.undecided.empty();
  Print(line + (no_news ? ". Nothing is new or regressed.\n" : ".\n"));
  RETURN_IF_ERROR(PrintIssues(db, "new issue", recorded.new_issues));
  RETURN_IF_ERROR(PrintIssues(db, "issue", summary.landed, " new on the main line"));
  RETURN_IF_ERROR(PrintIssues(db, "regressed issue", summary.regressed));
  RETURN_IF_ERROR(PrintIssues(db, "possibly regressed issue", summary.undecided));

  std::string gaps;
  const auto gap = [&](int64_t count, absl::string_view noun, absl::string_view why) {
    if (count > 0) absl::StrAppend(&gaps, "  ", Counted(count, noun), " ", why, "\n");
  };
  gap(recorded.without_commit, "log", "with no commit; --commit gives one");
  gap(recorded.without_outcome, "log", "with no crash and no clear ending; --outcome gives one");
  gap(summary.unplaced_runs, "run",
      "on commits whose history is not stored, until an ingest in a full checkout");
  if (!gaps.empty()) Print("No evidence for first-seen:\n" + gaps);
  return absl::OkStatus();
}

void PrintAsJson(const Summary& summary) {
  const Recorded& recorded = summary.ingested.recorded;
  PrintJson({{"logs", recorded.logs},
             {"skipped", recorded.skipped},
             {"failed", summary.ingested.failed},
             {"crashes", recorded.crashes},
             {"new_issues", recorded.new_issues},
             {"regressed_issues", summary.regressed},
             {"new_on_main_line", summary.landed},
             {"possibly_regressed_issues", summary.undecided},
             {"grown", recorded.grown},
             {"without_commit", recorded.without_commit},
             {"without_outcome", recorded.without_outcome},
             {"unplaced_runs", summary.unplaced_runs}});
}

absl::StatusOr<Exit> RunIngest(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Gate gate, ParseGate(arguments));
  ASSIGN_OR_RETURN(const std::unique_ptr<Repository> repository, OpenRepository(arguments));
  const ResolveCommit resolve = CommitResolver(repository.get());
  ASSIGN_OR_RETURN(const Manifest manifest, GatherInputs(arguments, resolve));
  for (const std::string& error : manifest.errors) Warn(error);

  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kWrite));
  ASSIGN_OR_RETURN(Summary summary, IngestAndPlace(arguments, db, manifest.inputs, resolve));
  summary.ingested.failed += std::ssize(manifest.errors);
  if (arguments.Has("--json")) {
    PrintAsJson(summary);
  } else {
    RETURN_IF_ERROR(PrintText(db.connection(), summary));
  }

  const Recorded& recorded = summary.ingested.recorded;
  if (summary.ingested.failed > 0) return Exit::kFailed;
  if (arguments.Has("--fail-on") && recorded.logs + recorded.skipped == 0) {
    return absl::NotFoundError("found no log for --fail-on to judge; check the paths");
  }
  const bool closed =
      (gate.on_new && summary.HasNew()) || (gate.on_regressed && !summary.regressed.empty());
  if (closed) return Exit::kUnwelcome;
  if (gate.on_regressed && !summary.undecided.empty()) {
    return absl::FailedPreconditionError(
        "--fail-on cannot tell whether a resolved issue has regressed, since its run has no place "
        "in the commit graph; give --commit, in a checkout with the whole history");
  }
  return Exit::kDone;
}

std::vector<Option> IngestFlags() {
  std::vector<Option> options = RunOptions();
  options.insert(options.begin(), {.name = "PATH",
                                   .help = "A log, a folder, an archive, JUnit XML, or - for stdin",
                                   .repeated = true});
  options.insert(
      options.end(),
      {{"--time", "TIME", "When the run started (default: the log's first stamp, else now)"},
       {"--outcome", "passed|failed", "How the run ended"},
       {"--workflow", "NAME", "Put 'NAME / ' before each job name that is read from the logs"},
       {"--manifest", "FILE", "JSON Lines, one for each path, with \"path\" and the keys above"},
       {.name = "--fail-on",
        .value = "new,regressed",
        .help = "Exit with 3 if the logs show a new or a regressed issue",
        .repeated = true}});
  return options;
}

const Registration kIngest({
    .name = "ingest",
    .section = Section::kLogs,
    .summary = "Store runs and their crashes, and file each crash under an issue",
    .details =
        "What the flags do not give is read from each log, never from the environment or "
        "HEAD.\nIngest passing runs too: they tell first-seen where a crash was absent.\n"
        "Ingesting a log again changes nothing, and a log that has grown replaces its start.",
    .example = "crashdb ingest logs_4711.zip --run 4711\n"
               "crashdb ingest test.log --commit HEAD --job linux --fail-on new,regressed",
    .options = IngestFlags(),
    .run = RunIngest,
});

}  // namespace
}  // namespace crashdb
