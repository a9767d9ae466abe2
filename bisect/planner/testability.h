// Guesses which commits can be built and run. Broken commits come in stretches, so a commit is
// judged by its nearest tried ancestor and descendant.
#pragma once

#include <cstdint>
#include <vector>

#include "bisect/planner/posterior.h"

namespace crashdb {

enum class Trial : uint8_t { kUntried, kTestable, kUntestable };

// For each commit, the chance that a probe gives evidence. It is zero also for a commit that is not
// worth trying, because it lies deep in a stretch that has been sampled enough.
std::vector<float> EstimateTestability(const CommitGraph& graph, const std::vector<Trial>& trials,
                                       const JointPosterior& posterior);

}  // namespace crashdb
