// Chooses the probes of one round, and the job for each.
#pragma once

#include <optional>
#include <vector>

#include "bisect/planner/posterior.h"
#include "bisect/planner/probe.h"

namespace crashdb {

struct Scheduler {
  const Problem& problem;
  const JointPosterior& posterior;
  const std::vector<float>& testability;
  const Holdings& holdings;
  double build = 1;  // The cost of a build, in runs.
  int spares = 0;    // How many earlier builds a job may keep.

  // The probes that tell most about the culprit per second. With `untried_only`, no commit is run
  // again. Empty if there is nothing to probe.
  std::vector<Probe> Explore(bool untried_only) const;

  // The probes that best confirm or refute that the culprit is in `cell`.
  std::vector<Probe> Confirm(int cell) const;

  // Gives `commits` to the jobs, as far as there are jobs, preferring one that holds the commit.
  std::vector<Probe> Assign(const std::vector<CommitIndex>& commits) const;
};

}  // namespace crashdb
