// Drives the real search on a made-up history, for the planner's tests and its benchmark.
#pragma once

#include <limits>
#include <random>

#include "bisect/planner/search.h"

namespace crashdb {

// Histories with a uniform prior. Commit 0 is the start.
Problem LinearProblem(int suspects);
// Topic branches of one to seven commits, each from a recent commit of the main line.
Problem MergedProblem(int suspects, std::mt19937& random);

// What a run does at each commit.
struct World {
  CommitMask has_bug;
  double rate = 1;
  double rate_without_bug = 0;
  CommitMask unbuildable;  // May be empty.
  CommitMask masked;       // Another crash comes first. May be empty.
  // Builds install outside their tree, so that every run tests the newest build.
  bool shared_install = false;
  bool leaves_products = false;  // In the tree, so that the result is rechecked with new builds.
  // After this many runs, something on the machine gives all others the same verdict.
  int changes_after = std::numeric_limits<int>::max();
  RunVerdict verdict_after_change = RunVerdict::kCrash;
  double build_cost = 20;  // In runs.

  RunVerdict Run(CommitIndex commit, std::mt19937& random) const;
};

World WorldWithCulprit(const Problem& problem, CommitIndex culprit, double rate);

struct Simulated {
  Conclusion conclusion;
  int runs = 0;
  int builds = 0;
  int build_rounds = 0;
  bool started_over = false;
};

Simulated Simulate(const Problem& problem, const World& world, const SearchLimits& limits,
                   std::mt19937& random);

}  // namespace crashdb
