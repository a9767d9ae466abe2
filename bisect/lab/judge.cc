#include "bisect/lab/judge.h"

#include <algorithm>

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
      // What a hung program prints as it is stopped depends on where it happened to be.
      const auto crash = std::ranges::find_if(run->crashes, [&](const SeenCrash& seen) {
        return !run->timed_out && (allow_usual || !IsUsual(seen));
      });
      if (crash != run->crashes.end()) {
        crashes_ = {*crash};
        return;
      }
      const bool explained =
          !run->timed_out && !run->crashes.empty() && !(usual_ && usual_->Succeeded());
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
  if (!std::ranges::all_of(run.crashes, [&](const SeenCrash& seen) { return IsUsual(seen); })) {
    return false;
  }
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
