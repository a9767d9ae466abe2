// A stack as the rules see it: which frames are plumbing, which are helpers, and what recurs.
#pragma once

#include <string>
#include <vector>

#include "signature/crash.h"
#include "signature/rule_set.h"

namespace crashdb {

// No function is this long, so the name is only the nearest one that the module exports.
inline constexpr uint64_t kNearestExportOffset = 64 << 10;

struct JudgedFrame {
  const Frame* frame = nullptr;
  std::string name;    // Normalized. Empty if unknown, or only the nearest export.
  std::string module;  // Normalized.
  FrameRule::Action action = FrameRule::kBlame;  // Frames above a cut have kSkip.
  absl::string_view reason;

  bool plumbing() const { return action >= FrameRule::kReserve; }
  bool helper() const { return action == FrameRule::kContinue; }
  bool usable() const { return !plumbing() && !name.empty(); }
};

// One for each frame, which must outlive the result.
std::vector<JudgedFrame> JudgeFrames(const std::vector<Frame>& frames, const RuleSet& rules);

// One frame for each function of the stack's recursion, in calling order from the least name. It is
// the same wherever the stack was cut and whatever leaf was on top. Empty if nothing recurs.
std::vector<const JudgedFrame*> FindCycle(const std::vector<JudgedFrame>& frames);

}  // namespace crashdb
