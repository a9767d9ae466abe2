// The last stage of a search: is the change between the culprit and its parents there *now*?
//
// The posterior takes a run to depend on its commit alone. Two common things break that, and both
// leave a convincing edge at an innocent commit. The machine changes half way, so that all later
// runs fail, or none does. Or an incremental build misses a dependency, and shows a bug only at the
// next commit that happens to rebuild the file. So both sides are run once more, and where builds
// could be stale, each is first built on top of the other. Those two builds are small, and a crash
// that goes and comes with that one diff is caused by it. A clean build would cost far more.
#pragma once

#include <optional>
#include <vector>

#include "bisect/planner/posterior.h"
#include "bisect/planner/probe.h"

namespace crashdb {

struct Recheck {
  struct Side {
    CommitIndex commit = 0;
    CommitIndex other = 0;  // The side before it.
    bool begun = false;     // Whether it has had a run.
  };
  bool refuted = false;
  std::optional<Side> next;  // Unset once all sides have held, or one is refuted.
};

// `before` are the culprit's parents, or their stand-ins. `runs` are those made for the recheck,
// which `posterior` has not seen. A side holds once its runs
// favour what the culprit predicts by more than `odds`.
Recheck FollowRecheck(const Problem& problem, const JointPosterior& posterior, CommitIndex culprit,
                      const std::vector<CommitIndex>& before, double odds,
                      const std::vector<Observation>& runs);

}  // namespace crashdb
