#include "tools/crashdb/bisect_view.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/crashdb/crash_view.h"

namespace crashdb {
namespace {

constexpr size_t kListed = 12;

std::string ShortHashes(const std::vector<std::string>& hashes) {
  return absl::StrJoin(hashes, " ",
                       [](std::string* out, const std::string& hash) { *out += ShortHash(hash); });
}

std::string ProbeLine(const RunRecord& run, RunVerdict verdict) {
  constexpr absl::string_view kNames[] = {"crash", "pass", "untestable", "no evidence"};
  std::string line =
      absl::StrFormat("%s  %-11s", ShortHash(run.commit), kNames[static_cast<int>(verdict)]);
  if (run.run_seconds) absl::StrAppendFormat(&line, "  ran %.1f s", *run.run_seconds);
  if (run.build_seconds) absl::StrAppendFormat(&line, "  prepared in %.1f s", *run.build_seconds);
  if (run.recheck) line += "  (recheck)";
  if (verdict == RunVerdict::kCrash || run.Succeeded()) return line;
  return absl::StrCat(line, "  ",
                      run.crashes.empty() ? run.QuotedEnding() : run.crashes.front().signing.title);
}

std::vector<std::string> ProgressLines(const BisectProgress& progress) {
  std::vector<std::string> lines = {absl::StrCat("older ", Sparkline(progress.strip), " newer")};
  for (const auto& [commit, probability] : progress.leaders) {
    lines.push_back(absl::StrFormat("%5s  %s  %s", Percent(probability), ShortHash(commit.hash),
                                    commit.subject));
  }
  std::string& status = lines.emplace_back(
      absl::StrCat(Counted(progress.runs, "run"), ", ", Counted(progress.builds, "build")));
  if (progress.left) absl::StrAppend(&status, ", about ", RoughDuration(*progress.left), " left");
  if (!progress.building.empty()) {
    absl::StrAppend(&status, "; building ", ShortHashes(progress.building));
  }
  if (!progress.running.empty()) {
    absl::StrAppend(&status, "; running ", ShortHashes(progress.running));
  }
  return lines;
}

// Rounded down, so that it never claims more than was shown, and capped at 99.9% unless more was
// asked for.
std::string Confidence(double confidence, const BisectOptions& options) {
  if (options.deterministic) return "certain, unless the failure is flaky";
  const double rounded = std::min(std::floor(confidence * 1000), 999.0) / 1000;
  const double asked = options.limits.confidence;
  return absl::StrFormat("%.10g%%",
                         100 * (confidence >= asked ? std::max(rounded, asked) : rounded));
}

std::string Evidence(const Tally& tally) {
  if (tally.runs() == 0) return "not tested";
  return absl::StrCat(tally.crashes, " of ", Counted(tally.runs(), "run"), " failed");
}

std::string Headline(const BisectResult& result, bool fix) {
  const std::string culprit = fix ? "The fix" : "The first bad commit";
  const std::string newer = ShortHash(result.after.commit.hash);
  const std::string older =
      result.before.empty() ? "" : ShortHash(result.before.front().commit.hash);
  switch (result.status) {
    case Conclusion::kFound:
      return absl::StrCat(culprit, " is ", result.after.commit.hash);
    case Conclusion::kNotReproduced:
      if (result.with_bug.runs() == 0 && result.other_crashes.empty()) {
        return absl::StrCat("Cannot start: no run at ", fix ? older : newer, " gave any evidence");
      }
      return absl::StrCat("The failure does not reproduce at ", fix ? older : newer);
    case Conclusion::kNoChange:
      return absl::StrCat("No commit is to blame: ", fix ? newer : older, " fails too");
    default:
      if (result.confidence == 0 || result.candidates.size() == 1) {
        return absl::StrCat(culprit, " is not proven, with ",
                            Counted(std::ssize(result.candidates), "suspect"), " in the range");
      }
      return absl::StrCat(culprit, " is among ", Counted(std::ssize(result.candidates), "commit"));
  }
}

// A long list loses its middle.
std::string CandidateList(const std::vector<std::string>& candidates,
                          const Repository& repository) {
  Table table({{}, {.fit = Table::kElastic}, {.fit = Table::kOptional}}, 2);
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (i == kListed / 2 && candidates.size() > kListed + 1) {
      table.Add({{"..."}, {absl::StrCat(candidates.size() - kListed, " more, in --json")}, {}});
      i += candidates.size() - kListed;
    }
    const CommitDescription commit =
        repository.Describe(candidates[i]).value_or(CommitDescription());
    table.Add({{ShortHash(candidates[i]), Style::kYellow},
               {commit.subject},
               {commit.author, Style::kDim}});
  }
  return table.Text();
}

std::string Facts(const BisectResult& result, const BisectOptions& options) {
  const bool fix = options.fix;
  Table table({{}, {}}, 2);
  const auto add = [&](const std::string& name, const std::string& text) {
    table.Add({{name, Style::kDim}, {text}});
  };
  const bool found = result.status == Conclusion::kFound;
  if (!result.target.empty()) add("Failure", result.target);
  if (!result.files_on_stack.empty()) {
    add("Changed", absl::StrJoin(result.files_on_stack, ", ") + " (on the stack)");
  }
  if (result.confidence > 0) add("Confidence", Confidence(result.confidence, options));
  const auto add_witness = [&](const std::string& name, const Witness& witness) {
    add(name, absl::StrCat(ShortHash(witness.commit.hash), ": ", Evidence(witness.tally)));
  };
  add_witness(found ? "This commit" : "Newer end", result.after);
  for (const Witness& witness : result.before) {
    add_witness(found ? "Its parent" : "Older end", witness);
  }
  if (found && result.crash_rate) {
    add("Crash rate", absl::StrFormat("%s: %s %s, and %d of %d %s", Percent(*result.crash_rate),
                                      Evidence(result.with_bug), fix ? "before it" : "from it on",
                                      result.without_bug.crashes, result.without_bug.runs(),
                                      fix ? "from it on" : "before it"));
  }
  add("Cost", absl::StrCat(Counted(result.runs, "run"), ", ", Counted(result.builds, "build")));
  add("Logs", result.logs);
  return table.Text();
}

std::string Stack(absl::string_view heading, const SeenCrash& seen) {
  return absl::StrCat("\n", Styled(absl::StrCat(heading, seen.signing.title), Style::kBold), "\n",
                      StackText(seen.crash.trace, seen.signing));
}

std::string OtherCrashesText(const BisectResult& result) {
  if (result.other_crashes.empty()) return "";
  if (result.status == Conclusion::kNotReproduced && result.target_crash) {
    return Stack("Wanted: ", *result.target_crash) +
           Stack("Seen instead: ", result.other_crashes.front().seen);
  }
  Table table({{.fit = Table::kElastic}, {.fit = Table::kNumber}, {}}, 2);
  for (const OtherCrash& other : absl::MakeConstSpan(result.other_crashes).subspan(0, kListed)) {
    table.Add({{other.seen.signing.title},
               {Counted(other.runs, "run")},
               {"as at " + ShortHash(other.commit)}});
  }
  return absl::StrCat("\n", Styled("Other crashes met on the way", Style::kBold), "\n",
                      table.Text());
}

}  // namespace

BisectListener ProgressListener(LiveBlock& live) {
  const auto say = [&live](const std::string& text) {
    live.Clear();
    Warn(text);
  };
  BisectListener listener{.on_note = say};
  // Above the live block, only a commit's first run leaves a line.
  listener.on_run = [say](const RunRecord& run, RunVerdict verdict) {
    if (run.build_seconds || !LiveBlock::Visible()) say(ProbeLine(run, verdict));
  };
  if (LiveBlock::Visible()) {
    listener.on_round = [&live](const BisectProgress& progress) {
      live.Draw(ProgressLines(progress));
    };
  }
  return listener;
}

std::string StatusName(const BisectResult& result) {
  switch (result.status) {
    case Conclusion::kFound:
      return "found";
    case Conclusion::kNotReproduced:
      return "not-reproduced";
    case Conclusion::kNoChange:
      return "good-is-bad";
    default:
      return "range";
  }
}

Json BisectJson(const BisectResult& result) {
  Json others = Json::array();
  for (const OtherCrash& other : result.other_crashes) {
    others.push_back({{"signature", other.seen.signing.signature.Hex()},
                      {"title", other.seen.signing.title},
                      {"runs", other.runs},
                      {"commit", other.commit}});
  }
  const bool found = result.status == Conclusion::kFound;
  return {{"status", StatusName(result)},
          {"first_bad", OrNull(found ? result.candidates.front() : "")},
          {"candidates", result.candidates},
          {"confidence", result.confidence > 0 ? Json(result.confidence) : Json()},
          {"crash_rate", result.crash_rate ? Json(*result.crash_rate) : Json()},
          {"runs", result.runs},
          {"builds", result.builds},
          {"signature",
           OrNull(result.target_crash ? result.target_crash->signing.signature.Hex() : "")},
          {"other_crashes", others},
          {"title", OrNull(result.target)},
          {"author", OrNull(found ? result.after.commit.author : "")},
          {"subject", OrNull(found ? result.after.commit.subject : "")},
          {"files_on_stack", result.files_on_stack},
          {"notes", result.notes},
          {"logs", result.logs}};
}

std::string BisectText(const BisectResult& result, const Repository& repository,
                       const BisectOptions& options) {
  std::string text = Styled(Headline(result, options.fix), Style::kBold) + "\n";
  if (result.status == Conclusion::kFound) {
    const CommitDescription& commit = result.after.commit;
    text += Printable(absl::StrCat("  ", commit.subject, "\n  ", commit.author, ", ",
                                   absl::FormatTime("%Y-%m-%d", commit.time, absl::UTCTimeZone()),
                                   "\n"));
  } else if (!result.candidates.empty()) {
    text += CandidateList(result.candidates, repository);
  }
  absl::StrAppend(&text, "\n", Facts(result, options), OtherCrashesText(result));
  for (const std::string& note : result.notes) absl::StrAppend(&text, "\n", Printable(note), "\n");
  return text;
}

}  // namespace crashdb
