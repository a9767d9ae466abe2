#include "bisect/lab/judge.h"

#include <algorithm>
#include <csignal>

namespace crashdb {
namespace {

IssueIndex IndexOf(const std::vector<SeenCrash>& crashes, bool one_issue) {
  IssueIndex index;
  for (size_t i = 0; i < crashes.size(); ++i) {
    index.Add(one_issue ? 1 : static_cast<IssueId>(i + 1), crashes[i].signing.fingerprint);
  }
  return index;
}

// Whether ingest would file `seen` with one of `crashes`.
bool Matches(const SeenCrash& seen, const std::vector<SeenCrash>& crashes,
             const IssueIndex& index) {
  const auto same = [&](const SeenCrash& other) {
    return other.signing.signature == seen.signing.signature;
  };
  return std::ranges::any_of(crashes, same) || index.Match(seen.signing.fingerprint).issue;
}

bool SameEnding(const RunRecord& a, const RunRecord& b) {
  return a.timed_out == b.timed_out && (a.timed_out || a.exit_status == b.exit_status);
}

bool IsPlainExit(const RunRecord& run) {
  return !run.timed_out && run.exit_status != 0 &&
         (run.exit_status <= 128 || run.exit_status > 192);
}

// Sanitizers print these and carry on.
bool IsWarning(const SeenCrash& seen) {
  const Kind kind = seen.crash.trace.kind;
  return kind == Kind::kUndefinedBehavior || kind == Kind::kDataRace || kind == Kind::kLeak ||
         kind == Kind::kUninitialized;
}

// Of several reports in one run, the one that ended it is wanted. An exception may have ended only
// a thread or a test.
int Gravity(const SeenCrash* seen) {
  return IsWarning(*seen) ? 0 : seen->crash.trace.kind == Kind::kException ? 1 : 2;
}

// A sanitizer that halts exits or aborts, so its warning does not explain any other signal.
bool Explains(const SeenCrash& seen, const RunRecord& run) {
  return !IsWarning(seen) || run.exit_status <= 128 || run.exit_status == 128 + SIGABRT;
}

}  // namespace

Judge::Judge(const Hunt& hunt, const std::vector<const RunRecord*>& runs)
    : any_failure_(hunt.any_failure), crashes_(hunt.issue) {
  std::vector<const RunRecord*> failing;
  const RunRecord* usual = nullptr;
  for (const RunRecord* run : runs) {
    if (!run->Testable()) continue;
    if (run->commit == hunt.failing_end) failing.push_back(run);
    // If the passing end can succeed, no other ending of its own counts as a pass.
    if (run->commit == hunt.passing_end &&
        (usual == nullptr || (run->Succeeded() && !usual->Succeeded()))) {
      usual = run;
    }
  }
  if (usual != nullptr) {
    usual_ = *usual;
    usual_index_ = IndexOf(usual->crashes, /*one_issue=*/false);
  }
  if (crashes_.empty()) ChooseTarget(failing);
  index_ = IndexOf(crashes_, /*one_issue=*/true);
}

// The first failure that the passing end does not share, else the first of all.
void Judge::ChooseTarget(const std::vector<const RunRecord*>& failing) {
  for (const bool allow_usual : {false, true}) {
    for (const RunRecord* run : failing) {
      std::vector<const SeenCrash*> causes;
      bool explained = false;
      for (const SeenCrash& seen : run->crashes) {
        // What a hung program prints as it is stopped depends on where it happened to be.
        if (run->timed_out || !Explains(seen, *run)) continue;
        explained = !(usual_ && usual_->Succeeded());
        if (allow_usual || !IsUsual(seen)) causes.push_back(&seen);
      }
      if (!causes.empty()) {
        crashes_ = {*std::ranges::max(causes, {}, Gravity)};
        return;
      }
      if (!run->Succeeded() && !explained &&
          (allow_usual || !usual_ || !SameEnding(*run, *usual_))) {
        ending_ = *run;
        return;
      }
    }
  }
}

bool Judge::IsTarget(const SeenCrash& seen) const { return Matches(seen, crashes_, index_); }

bool Judge::IsUsual(const SeenCrash& seen) const {
  return usual_ && Matches(seen, usual_->crashes, usual_index_);
}

bool Judge::EndsAsUsual(const RunRecord& run) const {
  return usual_ && SameEnding(run, *usual_) && run.crashes.empty() == usual_->crashes.empty() &&
         std::ranges::all_of(run.crashes, [&](const SeenCrash& seen) { return IsUsual(seen); });
}

bool Judge::ShowsTarget(const RunRecord& run) const {
  if (!ending_) {
    return std::ranges::any_of(run.crashes, [&](const SeenCrash& seen) { return IsTarget(seen); });
  }
  if (!run.Testable()) return false;
  if (run.timed_out || ending_->timed_out) return SameEnding(run, *ending_);
  const auto is_another = [&](const SeenCrash& seen) {
    return Explains(seen, run) && !IsUsual(seen);
  };
  if (std::ranges::any_of(run.crashes, is_another)) return false;
  // A test runner's status may count its failures.
  return SameEnding(run, *ending_) ||
         (IsPlainExit(run) && IsPlainExit(*ending_) && !EndsAsUsual(run));
}

RunVerdict Judge::Weigh(const RunRecord& run) const {
  if (!any_failure_ && ShowsTarget(run)) return RunVerdict::kCrash;
  if (!run.Testable()) return RunVerdict::kUntestable;
  if (run.Succeeded()) return RunVerdict::kPass;
  if (any_failure_) {
    return !run.timed_out || ShowsTarget(run) ? RunVerdict::kCrash : RunVerdict::kNoEvidence;
  }
  return EndsAsUsual(run) ? RunVerdict::kPass : RunVerdict::kNoEvidence;
}

std::string Judge::TargetName() const {
  if (!crashes_.empty()) return crashes_.front().signing.title;
  return ending_ ? ending_->Ending() : "";
}

}  // namespace crashdb
