// Decides what a run says about the failure that is being hunted. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/lab/run_record.h"
#include "bisect/planner/probe.h"
#include "signature/match.h"

namespace crashdb {

struct Hunt {
  std::string failing_end;
  std::string passing_end;
  // The crashes of the issue that was asked for. If none, the target is how the failing end fails.
  std::vector<SeenCrash> issue;
  bool any_failure = false;
};

// The ends' runs define both the target and how a pass may look, so a later run can change the
// verdict on an earlier one. A judge holds for the runs that it was made from.
class Judge {
 public:
  Judge(const Hunt& hunt, const std::vector<const RunRecord*>& runs);

  RunVerdict Weigh(const RunRecord& run) const;
  bool IsTarget(const SeenCrash& seen) const;

  // Null if the target is no crash report, or is not known yet.
  const SeenCrash* target_crash() const { return crashes_.empty() ? nullptr : &crashes_.front(); }
  // The crash's title, or an ending. Empty until the failing end has failed.
  std::string TargetName() const;

 private:
  void ChooseTarget(const std::vector<const RunRecord*>& failing);
  bool ShowsTarget(const RunRecord& run) const;
  bool IsUsual(const SeenCrash& seen) const;
  bool EndsAsUsual(const RunRecord& run) const;

  bool any_failure_;
  std::optional<RunRecord> usual_;  // How the passing end ends.
  IssueIndex usual_index_;
  // The target is these crashes, or else this run's ending.
  std::vector<SeenCrash> crashes_;
  IssueIndex index_;
  std::optional<RunRecord> ending_;
};

}  // namespace crashdb
