// Drives the real search on a made-up history, for the planner's tests and its benchmark.
#pragma once

#include <random>

#include "bisect/planner/search.h"

namespace crashdb {

// Histories with a uniform prior. Commit 0 is the start.
Problem LinearProblem(int suspects);
// Topic branches of one to seven commits, each from a recent commit of the main line.
Problem MergedProblem(int suspects, std::mt19937& random);

// What a run does at each commit. Runs are independent.
struct World {
  CommitMask has_bug;
  double rate = 1;
  double rate_without_bug = 0;
  CommitMask unbuildable;  // May be empty.
  CommitMask masked;       // Another crash comes first. May be empty.
  // Builds install outside their tree, so that every run tests the newest build.
  bool shared_install = false;
  double build_cost = 20;  // In runs.

  RunVerdict Run(CommitIndex commit, std::mt19937& random) const;
};

World WorldWithCulprit(const Problem& problem, CommitIndex culprit, double rate);

struct Simulated {
  Conclusion conclusion;
  int runs = 0;
  int builds = 0;
  int build_rounds = 0;
};

Simulated Simulate(const Problem& problem, const World& world, const SearchLimits& limits,
                   std::mt19937& random);

}  // namespace crashdb
