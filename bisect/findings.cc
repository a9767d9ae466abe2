#include "bisect/findings.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace crashdb {
namespace {

std::vector<OtherCrash> OtherCrashes(const Inquiry& inquiry) {
  std::vector<OtherCrash> others;
  for (const Inquiry::Judged& judged : inquiry.judged()) {
    for (const SeenCrash& seen : judged.run->crashes) {
      if (inquiry.judge().IsTarget(seen)) continue;
      const auto known =
          std::ranges::find(others, seen.signing.signature,
                            [](const OtherCrash& other) { return other.seen.signing.signature; });
      if (known == others.end()) {
        others.push_back({.seen = seen, .runs = 1, .commit = judged.run->commit});
      } else {
        ++known->runs;
      }
    }
  }
  std::ranges::stable_sort(others, std::greater(), &OtherCrash::runs);
  return others;
}

// The last run at `commit` that got one of `verdicts`, or null.
const RunRecord* LastRun(const Inquiry& inquiry, const std::string& commit,
                         std::initializer_list<RunVerdict> verdicts) {
  const RunRecord* last = nullptr;
  for (const auto& [run, verdict] : inquiry.judged()) {
    if (run->commit == commit && std::ranges::count(verdicts, verdict) != 0) last = run;
  }
  return last;
}

std::string Describe(const RunRecord& run) {
  if (run.crashes.empty()) return run.QuotedEnding();
  return absl::StrCat("another crash, ", run.crashes.front().signing.title);
}

// Says so if `commit` is untestable, and why.
bool NoteUntestable(const Inquiry& inquiry, const std::string& commit, BisectResult& result) {
  const RunRecord* run =
      LastRun(inquiry, commit, {RunVerdict::kUntestable, RunVerdict::kNoEvidence});
  if (run == nullptr || !inquiry.search().IsUntestable(*inquiry.range().Find(commit))) return false;
  result.notes.push_back(absl::StrCat(ShortHash(commit), " cannot be tested: ", Describe(*run), ".",
                                      run->log.empty() ? "" : " See ", run->log));
  return true;
}

void CountSides(const Inquiry& inquiry, CommitIndex culprit, BisectResult& result) {
  const CommitMask after = inquiry.range().graph.Descendants(culprit);
  for (const CommitIndex commit : inquiry.search().posterior().tried()) {
    Tally& side =
        (after[commit] != 0) != inquiry.problem().fix ? result.with_bug : result.without_bug;
    side.crashes += inquiry.search().TallyAt(commit).crashes;
    side.passes += inquiry.search().TallyAt(commit).passes;
  }
}

// A commit that adds or sharpens a test is the first to fail, however old the bug.
void NoteChangedTests(const Brief& brief, BisectResult& result) {
  std::vector<std::string> tests = brief.project.command_files;
  for (const std::string& file : result.files_on_stack) {
    if (absl::StrContains(absl::AsciiStrToLower(file), "test")) tests.push_back(file);
  }
  std::erase_if(tests, [&](const std::string& file) {
    return std::ranges::count(brief.project.kept, file) != 0;
  });
  if (tests.empty()) return;
  const auto changed = brief.repository.ChangedFiles(result.after.commit.hash, tests);
  if (!changed.ok() || changed->empty()) return;
  result.notes.push_back(absl::StrCat(
      "It changes ", changed->front(),
      ", and so perhaps only the test. To run today's version at every commit, add --keep ",
      ShellQuote(brief.project.AsTyped(changed->front())), "."));
}

// With no crash report to go by, two failures look alike if they end alike.
void NoteOtherWords(const Brief& brief, const Inquiry& inquiry, BisectResult& result) {
  const Witness& failing = brief.options.fix ? result.before.front() : result.after;
  const RunRecord* here = LastRun(inquiry, failing.commit.hash, {RunVerdict::kCrash});
  const RunRecord* end = LastRun(inquiry, brief.hunt.failing_end, {RunVerdict::kCrash});
  if (result.target_crash || here == nullptr || end == nullptr) return;
  const auto words = [](std::string line) {
    std::erase_if(line, [](char c) { return !absl::ascii_isalpha(c); });
    return line;
  };
  if (words(here->last_line) == words(end->last_line)) return;
  result.notes.push_back(absl::StrCat(
      "Check that it is the same failure: ", ShortHash(here->commit), " ended with ",
      here->QuotedEnding(), ", and ", ShortHash(end->commit), " with ", end->QuotedEnding(), "."));
}

void ExplainCulprit(const Brief& brief, const Inquiry& inquiry, BisectResult& result) {
  const CommitDescription& culprit = result.after.commit;
  const std::string subject = absl::AsciiStrToLower(culprit.subject);
  if (absl::StrContains(subject, "reland") || absl::StrContains(subject, "re-land") ||
      absl::StartsWith(subject, "reapply") || absl::StartsWith(subject, "revert \"revert")) {
    result.notes.emplace_back("It is a reland: see why the change was reverted before.");
  } else if (absl::StartsWith(subject, "revert") ||
             absl::StrContains(culprit.message, "This reverts commit")) {
    result.notes.emplace_back(brief.options.fix
                                  ? "It is a revert."
                                  : "It is a revert: what it undid may have been a fix.");
  }
  if (result.before.size() > 1) {
    result.notes.emplace_back("It is a merge: neither side alone shows the change.");
  }
  if (!inquiry.stack_files().empty()) {
    const auto shared = brief.repository.ChangedFiles(culprit.hash, inquiry.stack_files());
    if (shared.ok()) result.files_on_stack = *shared;
  }
  for (const Witness& parent : result.before) NoteUntestable(inquiry, parent.commit.hash, result);
  NoteChangedTests(brief, result);
  NoteOtherWords(brief, inquiry, result);
  if (result.without_bug.crashes > 0) {
    result.notes.push_back(
        absl::StrCat("The crash shows on both sides of this commit, which made it ",
                     brief.options.fix ? "rarer." : "more frequent."));
  }
  for (const Witness& side : brief.options.fix ? std::vector{result.after} : result.before) {
    const RunRecord* pass = LastRun(inquiry, side.commit.hash, {RunVerdict::kPass});
    if (pass == nullptr || pass->Succeeded()) continue;
    result.notes.push_back(absl::StrCat(
        "What counted as a pass at ", ShortHash(side.commit.hash), " was ", Describe(*pass),
        ". If the test does not get as far as the bug there, the bug may be older; --keep PATH "
        "uses today's test at every commit."));
  }
}

void ExplainRange(const Inquiry& inquiry, const Conclusion& conclusion, BisectResult& result) {
  if (conclusion.status == Conclusion::kOutOfRuns) {
    result.notes.emplace_back(
        "The runs ran out. With a higher --max-runs, the same command goes on.");
  }
  const std::vector<std::string>& hashes = inquiry.range().hashes;
  if (NoteUntestable(inquiry, hashes[inquiry.problem().passing_end()], result)) {
    result.notes.emplace_back("So the change may also lie outside the range.");
    return;
  }
  for (const std::string& candidate : result.candidates) {
    if (NoteUntestable(inquiry, candidate, result)) return;
  }
}

void ExplainAbsence(const Brief& brief, const Inquiry& inquiry, BisectResult& result) {
  if (NoteUntestable(inquiry, brief.hunt.failing_end, result)) {
    const RunRecord* run = LastRun(inquiry, brief.hunt.failing_end, {RunVerdict::kUntestable});
    if (run != nullptr && run->stage != RunRecord::kCheckoutFailed &&
        brief.options.reproducer.checkout == CheckoutMode::kPrivate) {
      result.notes.emplace_back(
          "Files that git ignores are not in the work tree. Make them with --build, copy them "
          "with --keep, or use --in-place.");
    }
  } else if (!brief.options.deterministic && result.with_bug.passes > 0) {
    result.notes.push_back(absl::StrFormat(
        "It would have shown 99 times in 100 at a rate of %.0f%%. For a rarer crash, repeat the "
        "test inside the command.",
        std::ceil(100 * (1 - std::pow(0.01, 1.0 / result.with_bug.passes)))));
  }
}

std::string WhyBothEndsFail(const Reproducer& reproducer) {
  if (reproducer.checkout == CheckoutMode::kNone) {
    return "check that the command really tests $CRASHDB_COMMIT.";
  }
  if (reproducer.checkout == CheckoutMode::kInPlace) {
    return "check that --build rebuilds all that the command uses, or try without --in-place.";
  }
  return "the command may be testing your own checkout, through an editable install or an absolute "
         "path. Use relative paths or $CRASHDB_WORKTREE, or try --in-place.";
}

void Explain(const Brief& brief, const Inquiry& inquiry, const Conclusion& conclusion,
             BisectResult& result) {
  switch (conclusion.status) {
    case Conclusion::kFound:
      ExplainCulprit(brief, inquiry, result);
      break;
    case Conclusion::kNotReproduced:
      ExplainAbsence(brief, inquiry, result);
      break;
    case Conclusion::kUnsteady:
      result.notes.emplace_back(
          "Twice, the leading suspect and its parent did not behave the same way again. So runs "
          "depend on something besides the commit: the machine, files that earlier builds or runs "
          "left, or jobs that share a folder.");
      break;
    case Conclusion::kNoChange:
      if (const std::string& start = result.before.front().commit.hash;
          start != brief.older && !brief.options.fix) {
        result.notes.push_back(absl::StrCat(
            ShortHash(start), " is where the two histories part. If ", ShortHash(brief.older),
            " passes, its branch has a fix: find it with --fix ", ShortHash(start), " ",
            ShortHash(brief.older), "."));
      }
      result.notes.push_back(
          absl::StrCat(brief.options.fix ? "The fix may be newer" : "The bug may be older",
                       " than this range. If not, ", WhyBothEndsFail(brief.options.reproducer)));
      break;
    default:
      ExplainRange(inquiry, conclusion, result);
  }
  if (inquiry.excludes_older_branches()) {
    result.notes.emplace_back(
        "A merged branch had the change already where it began, before the range. Branches that "
        "began there were left out.");
  }
  if (inquiry.search().spares_failed()) {
    result.notes.emplace_back(
        "The crash did not show in a kept copy of its build, so commits were built again each "
        "time. A build that installs nothing outside its tree is quicker to bisect.");
  }
}

}  // namespace

absl::StatusOr<BisectResult> DescribeFindings(const Brief& brief, const Inquiry& inquiry,
                                              const Conclusion& conclusion) {
  const Range& range = inquiry.range();
  const Problem& problem = inquiry.problem();
  BisectResult result{.status = conclusion.status,
                      .confidence = conclusion.confidence,
                      .target = inquiry.judge().TargetName(),
                      .other_crashes = OtherCrashes(inquiry)};
  if (inquiry.judge().target_crash() != nullptr) {
    result.target_crash = *inquiry.judge().target_crash();
  }
  for (const CommitIndex commit : conclusion.candidates) {
    if (commit >= range.roots) result.candidates.push_back(range.hashes[commit]);
  }
  if (result.candidates.size() < conclusion.candidates.size()) result.confidence = 0;

  const bool found = conclusion.status == Conclusion::kFound;
  const CommitIndex after = found ? conclusion.candidates.front() : problem.tip();
  const auto witness = [&](CommitIndex commit) -> absl::StatusOr<Witness> {
    ASSIGN_OR_RETURN(CommitDescription description,
                     brief.repository.Describe(range.hashes[commit]));
    return Witness{std::move(description), inquiry.search().TallyAt(commit)};
  };
  ASSIGN_OR_RETURN(result.after, witness(after));
  for (const CommitIndex commit :
       found ? range.graph.Parents(after) : absl::MakeConstSpan(&range.start, 1)) {
    ASSIGN_OR_RETURN(result.before.emplace_back(), witness(commit));
  }

  if (found || conclusion.status == Conclusion::kRange) {
    CountSides(inquiry, conclusion.candidates.back(), result);
  } else {
    result.with_bug = inquiry.search().TallyAt(problem.failing_end());
  }
  if (result.with_bug.runs() > 0) {
    result.crash_rate = static_cast<double>(result.with_bug.crashes) / result.with_bug.runs();
  }
  Explain(brief, inquiry, conclusion, result);
  return result;
}

}  // namespace crashdb
