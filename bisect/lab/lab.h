// Carries out the planner's probes on a set of jobs, and journals them.
#pragma once

#include <vector>

#include "bisect/lab/job.h"
#include "bisect/lab/journal.h"
#include "bisect/planner/probe.h"
#include "bisect/range.h"

namespace crashdb {

class Lab {
 public:
  // All three must outlive this.
  Lab(const Project& project, const Reproducer& reproducer, Journal& journal, int jobs);

  Holdings Held(const Range& range) const;

  // Runs the probes side by side. A launcher's own failure says nothing about a commit: that probe
  // is tried again, and it is an error if the launcher keeps failing.
  absl::Status Run(const std::vector<Probe>& probes, const Range& range);

  // Throws every build away. From now on runs belong to the second attempt, for which private trees
  // are cleaned between commits. A resumed bisection is in the attempt of its last run.
  void StartOver();
  bool second_attempt() const { return second_attempt_; }

 private:
  absl::Status RunOne(const Probe& probe, Order order);

  const Reproducer& reproducer_;
  Journal& journal_;
  std::vector<Job> jobs_;
  bool second_attempt_;
};

}  // namespace crashdb
