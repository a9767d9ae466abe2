#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "bisect/bisection.h"
#include "bisect/history/issue_reference.h"
#include "ingest/recorder/lookup.h"
#include "schema/signer.h"
#include "support/environment.h"
#include "tools/crashdb/bisect_view.h"
#include "tools/crashdb/command.h"
#include "tools/crashdb/database.h"

namespace crashdb {
namespace {

constexpr int64_t kMostJobs = 64;

std::atomic<bool> interrupted = false;
std::atomic<int> interrupting_signal = 0;

// SIGPIPE is among them so that `crashdb bisect 2>&1 | head` cleans up too.
void CatchInterrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    const auto before = std::signal(number, [](int caught) {
      interrupting_signal = caught;
      interrupted = true;
    });
    if (before == SIG_IGN && number == SIGHUP) std::signal(number, SIG_IGN);  // Under nohup.
  }
}

absl::Status ReadDuration(const Arguments& arguments, const std::string& name,
                          absl::Duration& duration) {
  if (!arguments.Has(name)) return absl::OkStatus();
  const std::string text =
      absl::StrReplaceAll(arguments.Text(name), {{" ", ""}, {"min", "m"}, {"sec", "s"}});
  if ((absl::ParseDuration(text, &duration) || absl::ParseDuration(text + "s", &duration)) &&
      duration > absl::ZeroDuration()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(name, " takes a time such as 90s, 10m or 2h, not '", arguments.Text(name), "'"));
}

absl::Status ReadLimits(const Arguments& arguments, SearchLimits& limits) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> runs, arguments.Integer("--max-runs", 1));
  ASSIGN_OR_RETURN(const std::optional<int64_t> jobs, arguments.Integer("--jobs", 1));
  if (jobs > kMostJobs) {
    return absl::InvalidArgumentError(absl::StrCat("--jobs is at most ", kMostJobs));
  }
  limits.max_runs = static_cast<int>(std::min<int64_t>(runs.value_or(limits.max_runs), 1'000'000));
  limits.jobs = static_cast<int>(jobs.value_or(limits.jobs));
  if (!arguments.Has("--confidence")) return absl::OkStatus();
  const std::string text = arguments.Text("--confidence");
  const bool is_number = absl::SimpleAtod(absl::StripSuffix(text, "%"), &limits.confidence);
  if (absl::EndsWith(text, "%") || limits.confidence >= 50) limits.confidence /= 100;
  if (is_number && limits.confidence >= 0.5 && limits.confidence < 1) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("--confidence is at least 0.5 and below 1, as in 0.999, not '", text, "'"));
}

absl::Status RefuseConflicts(const Arguments& arguments, const BisectOptions& options) {
  constexpr std::pair<const char*, const char*> kConflicts[] = {{"--in-place", "--no-checkout"},
                                                                {"--in-place", "--clean"},
                                                                {"--no-checkout", "--clean"},
                                                                {"--no-checkout", "--keep"}};
  for (const auto& [one, other] : kConflicts) {
    if (arguments.Has(one) && arguments.Has(other)) {
      return absl::InvalidArgumentError(absl::StrCat(one, " and ", other, " do not go together"));
    }
  }
  if (options.limits.jobs > 1 && arguments.Has("--in-place")) {
    return absl::InvalidArgumentError("--in-place has one checkout, and so only one job");
  }
  if (options.limits.jobs > 1 && arguments.Has("--no-checkout") && arguments.Has("--build")) {
    return absl::InvalidArgumentError(
        "with --no-checkout, jobs would overwrite each other's --build; make it part of the "
        "command, in a folder of its own");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> WorkFolder(const Arguments& arguments) {
  std::error_code error;
  if (arguments.Has("--work-dir")) {
    return std::filesystem::absolute(arguments.Text("--work-dir"), error).string();
  }
  if (const auto cache = UserFolder("XDG_CACHE_HOME", ".cache")) return *cache + "/bisect";
  return absl::InvalidArgumentError("HOME is not set; name a folder with --work-dir");
}

absl::StatusOr<BisectOptions> ReadOptions(const Arguments& arguments) {
  BisectOptions options{.older = arguments.Text("GOOD"),
                        .newer = arguments.Text("BAD"),
                        .reproducer = {.command = arguments.child(),
                                       .build = arguments.Text("--build"),
                                       .launcher = arguments.Text("--launcher"),
                                       .clean = arguments.Has("--clean"),
                                       .keep = arguments.List("--keep"),
                                       .cancel = &interrupted},
                        .paths = arguments.List("--path"),
                        .fix = arguments.Has("--fix"),
                        .any_failure = arguments.Has("--any-failure"),
                        .deterministic = arguments.Has("--deterministic"),
                        .first_parent = arguments.Has("--first-parent")};
  Reproducer& reproducer = options.reproducer;
  if (arguments.Has("--in-place")) reproducer.checkout = CheckoutMode::kInPlace;
  if (arguments.Has("--no-checkout")) reproducer.checkout = CheckoutMode::kNone;
  RETURN_IF_ERROR(ReadDuration(arguments, "--timeout", reproducer.timeout));
  RETURN_IF_ERROR(ReadDuration(arguments, "--build-timeout", reproducer.build_timeout));
  RETURN_IF_ERROR(ReadLimits(arguments, options.limits));
  RETURN_IF_ERROR(RefuseConflicts(arguments, options));
  if (options.newer.empty() && (!arguments.Has("--issue") || options.fix)) {
    return absl::InvalidArgumentError(
        options.fix ? "--fix needs two revisions: one that fails, then one that does not"
                    : "name two revisions, GOOD and BAD, or an --issue");
  }
  ASSIGN_OR_RETURN(options.work_folder, WorkFolder(arguments));
  return options;
}

// Takes the rules, and with --issue the target and the missing revisions. The database is closed
// again, since a bisection may take days.
absl::StatusOr<std::optional<IssueId>> ConsultDatabase(const Arguments& arguments,
                                                       BisectOptions& options) {
  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kRead));
  ASSIGN_OR_RETURN(options.reproducer.rules, LoadRules(db.connection()));
  if (!arguments.Has("--issue")) return std::nullopt;
  ASSIGN_OR_RETURN(const IssueId issue, FindIssue(db.connection(), arguments.Text("--issue")));
  ASSIGN_OR_RETURN(options.issue, LoadIssueTarget(db.connection(), issue));
  if (options.older.empty()) options.older = options.issue->good;
  if (options.newer.empty()) options.newer = options.issue->bad;
  if (!options.older.empty() && !options.newer.empty()) return issue;
  return absl::FailedPreconditionError(
      absl::StrCat("CI history has no ", options.newer.empty() ? "crashing" : "clean",
                   " commit for issue ", issue, "; name GOOD and BAD"));
}

// Without --issue, the result goes to the issue that the crash belongs to, if any.
absl::Status Record(const Arguments& arguments, std::optional<IssueId> issue,
                    const BisectResult& result) {
  if (result.status == Conclusion::kUnsteady) return absl::OkStatus();
  if (!issue &&
      (!result.target_crash || result.candidates.empty() || arguments.Has("--any-failure"))) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kWrite));
  if (!issue) {
    ASSIGN_OR_RETURN(const Matched matched,
                     MatchStored(db.connection(), result.target_crash->signing));
    if (!matched.issue) return absl::OkStatus();
    issue = matched.issue;
  }
  RETURN_IF_ERROR(RecordBisection(
      db.connection(), *issue,
      {.status = StatusName(result),
       .first_bad = result.status == Conclusion::kFound ? result.candidates.front() : "",
       .candidates = result.candidates,
       .confidence = result.confidence,
       .crash_rate = result.crash_rate,
       .runs = result.runs,
       .builds = result.builds,
       .fix = arguments.Has("--fix")}));
  Warn(absl::StrCat("recorded on issue ", *issue));
  return absl::OkStatus();
}

absl::StatusOr<Exit> RunBisect(const Arguments& arguments) {
  ASSIGN_OR_RETURN(BisectOptions options, ReadOptions(arguments));
  ASSIGN_OR_RETURN(const Repository repository,
                   Repository::Discover(arguments.Has("--repo") ? arguments.Text("--repo") : "."));
  absl::StatusOr<std::optional<IssueId>> issue = absl::NotFoundError("no database");
  if (arguments.Has("--issue") || HasDatabase(arguments)) {
    issue = ConsultDatabase(arguments, options);
    if (arguments.Has("--issue")) RETURN_IF_ERROR(issue.status());
    if (!issue.ok()) Warn(WithContext(issue.status(), "going on without the database").message());
  }

  CatchInterrupts();
  LiveBlock live;
  const absl::StatusOr<BisectResult> result = Bisect(repository, options, ProgressListener(live));
  live.Clear();
  if (absl::IsCancelled(result.status())) {
    Warn("interrupted; the same command goes on from here");
    return static_cast<Exit>(128 + interrupting_signal);
  }
  RETURN_IF_ERROR(result.status());
  if (arguments.Has("--json")) {
    PrintJson(BisectJson(*result));
  } else {
    Print(BisectText(*result, repository, options));
  }
  std::fflush(stdout);
  if (issue.ok()) {
    const absl::Status recorded = Record(arguments, *issue, *result);
    if (!recorded.ok()) Warn(WithContext(recorded, "the result is not recorded").message());
  }
  return result->status == Conclusion::kFound ? Exit::kDone : Exit::kUnwelcome;
}

const Registration kBisect({
    .name = "bisect",
    .section = Section::kQuestions,
    .summary = "Find the commit that brought a crash, even a flaky one",
    .details =
        "Builds and runs commits between GOOD and BAD in a private work tree, until it is sure of\n"
        "the first one that fails as BAD does. Another crash is no evidence, and exit status 125\n"
        "skips a commit. After an interruption, the same command goes on where it stopped.\n"
        "Exits 3 if it cannot name one commit.",
    .example = "crashdb bisect v2.1 main --build 'make -j8' -- ./tests --filter=Cache\n"
               "crashdb bisect --issue 12 --build 'make -j8' -- ./repro.sh",
    .options =
        {
            {"GOOD", "", "A revision without the failure (default: from --issue)"},
            {"BAD", "", "A later revision with it (default: from --issue)"},
            {"--build", "SHELL", "Run once per commit, before CMD; a failure skips the commit"},
            {"--issue", "ISSUE", "Hunt this issue, use its CI history, and record the result"},
            {.name = "--keep",
             .value = "PATH",
             .help = "Use today's version of this file or folder at every commit",
             .repeated = true},
            {"--any-failure", "", "Judge by exit status alone"},
            {"--deterministic", "", "Believe every run"},
            {"--confidence", "P", "How sure to be (default: 0.99)"},
            {"--max-runs", "N", "Stop after this many runs (default: 2000)"},
            {"--timeout", "DURATION", "End a run, and all that it started (default: 1h)"},
            {"--build-timeout", "DURATION", "The same for a build (default: 12h)"},
            {"--fix", "", "Find the commit that ended the failure: the first revision fails"},
            {"--jobs", "N", "Build and run in N work trees at once"},
            {"--launcher", "PREFIX", "Start builds and runs through a command such as srun"},
            {"--work-dir", "DIR",
             "Where work trees and logs go (default: ~/.cache/crashdb/bisect)"},
            {"--in-place", "", "Use your own checkout, and restore it afterwards"},
            {"--no-checkout", "", "Check nothing out; CMD gets only $CRASHDB_COMMIT"},
            {"--clean", "", "Remove build products between commits"},
            {"--first-parent", "", "Suspect only the main line's own commits and merges"},
            {.name = "--path",
             .value = "PATH",
             .help = "Suspect first the commits that change this file or folder",
             .repeated = true},
        },
    .takes_child = true,
    .run = RunBisect,
});

}  // namespace
}  // namespace crashdb
