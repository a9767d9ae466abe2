// What passes between the search, which plans, and the jobs that build and run.
#pragma once

#include <optional>
#include <vector>

#include "bisect/commit_graph.h"

namespace crashdb {

// For each job, the commits that it can run without building: its newest build, then its spares.
using Holdings = std::vector<std::vector<CommitIndex>>;

// One run, after a build if the job does not hold the commit.
struct Probe {
  CommitIndex commit = 0;
  int job = 0;
  // Before a build: which of the job's earlier builds are worth keeping.
  std::vector<CommitIndex> keep;
};

enum class RunVerdict { kCrash, kPass, kUntestable, kNoEvidence };

struct Observation {
  CommitIndex commit = 0;
  RunVerdict verdict = RunVerdict::kNoEvidence;
  std::optional<double> build_seconds;  // With the checkout. Unset if the job held the commit.
  std::optional<double> run_seconds;    // Unset if nothing ran.
  bool used_spare = false;              // The job has built another commit since this one.
};

}  // namespace crashdb
