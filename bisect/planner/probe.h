// What passes between the search, which plans, and the jobs that build and run.
#pragma once

#include <optional>
#include <vector>

#include "bisect/commit_graph.h"

namespace crashdb {

// For each job, the commits that it can run without building: its newest build, then its spares.
using Holdings = std::vector<std::vector<CommitIndex>>;

// One run.
struct Probe {
  CommitIndex commit = 0;
  int job = 0;
  bool build = false;  // Otherwise the job holds the commit.
  // Before a build: which of the job's earlier builds are worth keeping.
  std::vector<CommitIndex> keep;
  // Build on top of this commit, which the job holds. No job keeps any other build.
  std::optional<CommitIndex> base;
  bool recheck = false;
};

enum class RunVerdict { kCrash, kPass, kUntestable, kNoEvidence };

// After this many runs in a row with no evidence, even a commit that gave some before is given up.
inline constexpr int kMostUndecidedRuns = 20;

// The runs of one commit.
struct Tally {
  int crashes = 0;
  int passes = 0;
  int undecided = 0;  // The last runs, which gave no evidence.

  int runs() const { return crashes + passes; }

  void Add(RunVerdict verdict) {
    const int before = runs();
    crashes += verdict == RunVerdict::kCrash ? 1 : 0;
    passes += verdict == RunVerdict::kPass ? 1 : 0;
    undecided = runs() > before ? 0 : undecided + 1;
  }
};

struct Observation {
  CommitIndex commit = 0;
  RunVerdict verdict = RunVerdict::kNoEvidence;
  std::optional<double> build_seconds;  // With the checkout. Unset if the job held the commit.
  std::optional<double> run_seconds;    // Unset if nothing ran.
  bool used_spare = false;              // The job has built another commit since this one.
  bool on_leftovers = false;            // Another commit's products were there for the build.
  bool recheck = false;                 // As in the probe.
};

}  // namespace crashdb
