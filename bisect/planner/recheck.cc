#include "bisect/planner/recheck.h"

#include <algorithm>

namespace crashdb {
namespace {

// A false alarm costs a second bisection.
constexpr double kOddsToRefute = 1e-3;

}  // namespace

Recheck FollowRecheck(const Problem& problem, const JointPosterior& posterior, CommitIndex culprit,
                      const std::vector<CommitIndex>& before, double odds,
                      const std::vector<Observation>& runs) {
  if (std::ranges::count(runs, RunVerdict::kUntestable, &Observation::verdict) != 0) {
    return {.refuted = true};
  }
  auto run = runs.begin();
  for (const CommitIndex parent : before) {
    for (Recheck::Side side : {Recheck::Side{parent, culprit}, Recheck::Side{culprit, parent}}) {
      const bool has_bug = (side.commit == culprit) != problem.fix;
      Tally tally;
      for (double support = 1; support <= odds; ++run) {
        if (run == runs.end()) return {.next = side};
        if (run->commit != side.commit) continue;
        side.begun = true;
        tally.Add(run->verdict);
        const double for_bug = posterior.OddsOfBug(posterior.CellOf(culprit), tally);
        support = has_bug ? for_bug : 1 / for_bug;
        if (support < kOddsToRefute || tally.undecided >= kMostUndecidedRuns) {
          return {.refuted = true};
        }
      }
    }
  }
  return {};
}

}  // namespace crashdb
