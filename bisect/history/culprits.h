// Which commit brought a crash, judged from CI runs and from the files on its stack. Pure.
// First seen and the bisect planner's prior both rest on these functions.
#pragma once

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "bisect/commit_graph.h"
#include "signature/crash.h"

namespace crashdb {

// What CI saw of one issue at one commit.
struct CommitRuns {
  CommitIndex commit = 0;
  int crashed = 0;
  int clean = 0;
  int weak = 0;  // Those of `clean` that do not count toward the crash's absence; see jobs.h.
};

// The logarithm of the chance of these runs, in their order, if the bug is there and its rate is
// unknown (Jeffreys' prior).
double LogChanceOfRuns(double crashed, double clean);

// For each suspect, the logarithm of the chance of `runs` if it is the culprit. `runs` must hold
// the crashes of one episode only.
std::vector<double> LogLikelihoods(const CommitGraph& graph, absl::Span<const CommitIndex> suspects,
                                   absl::Span<const CommitRuns> runs);

// A prior over suspects in which those that touch a file on the stack share most of the mass.
std::vector<double> StackPrior(const std::vector<bool>& touches_stack);

// The prior times the likelihood, summing to 1.
std::vector<double> Posterior(std::vector<double> prior, absl::Span<const double> log_likelihoods);

// Where a bisection should look: one weight for each suspect, summing to 1. A tenth of the mass
// ignores `runs`, so that a misleading CI history costs time and not correctness.
std::vector<double> WeighCulprits(const CommitGraph& graph, absl::Span<const CommitIndex> suspects,
                                  absl::Span<const CommitRuns> runs,
                                  const std::vector<bool>& touches_stack);

// Those of a repository's `files` that the stack names. Stacks hold paths of the build machine, so
// each frame goes to the files that share the longest ending with it.
std::vector<std::string> FilesOnStack(const Trace& trace, const std::vector<std::string>& files);

}  // namespace crashdb
