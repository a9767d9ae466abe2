// The course of a bisection, with no I/O: given the observations so far, what to probe next or what
// to conclude. The same observations give the same answer, so a journal is resumed by replaying it.
#pragma once

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "bisect/planner/posterior.h"
#include "bisect/planner/probe.h"
#include "bisect/planner/testability.h"

namespace crashdb {

struct Scheduler;

// How many earlier builds a job keeps, so that a flaky commit can be run again without a build.
inline constexpr int kSpareBuilds = 4;

struct SearchLimits {
  double confidence = 0.99;
  int max_runs = 2000;
  int jobs = 1;
  int spares = kSpareBuilds;
};

struct Conclusion {
  enum Status {
    kFound,
    kRange,          // Untestable commits hide the culprit.
    kOutOfRuns,      // The candidates are the likeliest so far.
    kNotReproduced,  // The failing end did not crash, or is untestable.
    kNoChange,       // The passing end crashes about as often.
    kUnsteady,       // The leader failed its recheck. The candidates are all commits.
    kOlderBug,       // The one candidate is a root: a side branch began with the crash in it.
    kGap,            // The first candidate crashes, and the second, its descendant, does not.
  };
  Status status = kFound;
  std::vector<CommitIndex> candidates;  // Oldest first. May include the start.
  double confidence = 0;
};

// Either probes for the next round, or the conclusion.
struct Step {
  std::vector<Probe> probes;
  std::optional<Conclusion> conclusion;
};

class Search {
 public:
  // `problem` must outlive this. The commits of `excluded`, if given, count as untestable.
  Search(const Problem& problem, const SearchLimits& limits, const CommitMask& excluded = {});

  void Record(const Observation& observation);
  Step Next(const Holdings& holdings) const;

  const JointPosterior& posterior() const { return posterior_; }
  Tally TallyAt(CommitIndex commit) const;
  bool IsUntestable(CommitIndex commit) const { return trials_[commit] == Trial::kUntestable; }
  // Whether the crash stayed away from a spare build, so that spares are no longer used.
  bool spares_failed() const { return spares_ == Spares::kFailed; }

  // A rough guess.
  double SecondsLeft() const;

 private:
  // A build that installs outside its work tree makes every spare run the newest build instead. So
  // spares are trusted only once one has crashed after the build of a commit that passes.
  enum class Spares { kUnproven, kProven, kFailed };

  void AddEvidence(CommitIndex commit, RunVerdict verdict);
  void SetTrial(CommitIndex commit, Trial trial);
  Holdings Trusted(const Holdings& holdings) const;
  std::optional<CommitIndex> SpareToProve(const Holdings& holdings) const;
  std::optional<Step> TestEnds(const Scheduler& scheduler) const;
  Step Narrow(const Scheduler& scheduler) const;
  Step Verify(const Scheduler& scheduler, const Conclusion& found) const;
  std::vector<CommitIndex> ParentsOrStandIns(CommitIndex culprit) const;
  std::optional<Conclusion> FindContradiction() const;
  bool IsSettled(int cell) const;
  std::vector<CommitIndex> MissingWitnesses(CommitIndex culprit) const;
  Conclusion Conclude(int cell) const;
  Conclusion BestSoFar(Conclusion::Status status) const;

  const Problem& problem_;
  SearchLimits limits_;
  JointPosterior posterior_;
  std::vector<Trial> trials_;
  std::vector<float> testability_;
  absl::flat_hash_map<CommitIndex, Tally> tallies_;
  int runs_ = 0;
  double run_seconds_ = 0;
  std::vector<double> build_seconds_;  // Ascending.
  Spares spares_ = Spares::kUnproven;
  std::vector<CommitIndex> unproven_passes_;
  absl::flat_hash_set<CommitIndex> built_on_leftovers_;
  std::vector<Observation> rechecks_;
};

}  // namespace crashdb
