// The commits that are worth scoring as the next probe. Scoring every commit exactly is quadratic
// in a history with merges; these are found and measured in a few linear passes.
#pragma once

#include <cstdint>
#include <vector>

#include "bisect/planner/posterior.h"

namespace crashdb {

struct Candidate {
  CommitIndex commit = 0;
  // For each cell, the part of its probability that the commit contains.
  std::vector<double> contained;
  // Which of 64 evenly spaced samples of the posterior the commit contains.
  uint64_t samples = 0;
};

std::vector<Candidate> TriedCandidates(const JointPosterior& posterior);

// Testable commits with no evidence yet: those of `wanted`, the posterior's quantiles, the leader
// and its parents, and the edges of an untestable stretch.
std::vector<Candidate> UntriedCandidates(const Problem& problem, const JointPosterior& posterior,
                                         const std::vector<float>& testability,
                                         const std::vector<CommitIndex>& wanted);

// Up to `count` of the candidates that together divide the samples most evenly, by which of them
// would crash. On a line of commits these are the quantiles i / (count + 1).
std::vector<CommitIndex> ChooseTogether(const std::vector<Candidate>& candidates,
                                        const std::vector<float>& testability, size_t count);

}  // namespace crashdb
