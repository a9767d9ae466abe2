#include "bisect/planner/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bisect/planner/recheck.h"
#include "bisect/planner/schedule.h"

namespace crashdb {
namespace {

constexpr int kUndecidedRunsToGiveUp = 4;

// Passes at the failing end that mean "does not reproduce". The first number misses a rate of 3%
// once in a hundred times. Slow runs stop at the second, which does as well for a rate of 9%.
constexpr int kPassesToGiveUp = 150;
constexpr int kSlowPassesToGiveUp = 50;
constexpr double kSlowSeconds = 3600;

// Lower than the confidence in a culprit: the passing end has crashed, so this blames nobody.
constexpr double kSureOfNoChange = 0.97;
// Past this, probes tell too little to be ranked by it, and go to what the result still lacks.
constexpr double kNearlySure = 0.95;

constexpr double kChanceOfFalseGap = 1e-4;

// The chance of `passes` passes in a row, at the rate that `tally` suggests (Laplace's rule).
double ChanceOfPasses(const Tally& tally, int passes) {
  double chance = 1;
  for (int i = 0; i < passes; ++i) chance *= (tally.passes + i + 1.0) / (tally.runs() + i + 2);
  return chance;
}

double Median(const std::vector<double>& ascending) {
  return ascending.empty() ? 0 : ascending[(ascending.size() - 1) / 2];
}

}  // namespace

Search::Search(const Problem& problem, const SearchLimits& limits, const CommitMask& excluded)
    : problem_(problem), limits_(limits), posterior_(problem), trials_(problem.graph.size()) {
  // Builds that run side by side have to stay inside their trees in any case.
  if (limits.jobs > 1) spares_ = Spares::kProven;
  for (size_t commit = 0; commit < excluded.size(); ++commit) {
    if (excluded[commit] != 0) trials_[commit] = Trial::kUntestable;
  }
  testability_ = EstimateTestability(problem_.graph, trials_, posterior_);
}

void Search::Record(const Observation& observation) {
  if (observation.build_seconds) {
    const double seconds = *observation.build_seconds;
    build_seconds_.insert(std::ranges::lower_bound(build_seconds_, seconds), seconds);
  }
  if (observation.run_seconds) {
    ++runs_;
    run_seconds_ += *observation.run_seconds;
  }
  const CommitIndex commit = observation.commit;
  const RunVerdict verdict = observation.verdict;
  if (observation.recheck) {
    rechecks_.push_back(observation);
    tallies_[commit].Add(verdict);
    return;
  }
  rechecks_.clear();
  if (IsUntestable(commit)) return;
  if (verdict == RunVerdict::kUntestable || verdict == RunVerdict::kNoEvidence) {
    Tally& tally = tallies_[commit];
    tally.Add(verdict);
    const int patience = tally.runs() > 0 ? kMostUndecidedRuns : kUndecidedRunsToGiveUp;
    if (verdict == RunVerdict::kUntestable || problem_.deterministic ||
        tally.undecided >= patience) {
      SetTrial(commit, Trial::kUntestable);
    }
    return;
  }
  if (observation.on_leftovers) built_on_leftovers_.insert(commit);
  if (observation.used_spare && spares_ == Spares::kUnproven) {
    if (verdict == RunVerdict::kPass) {
      unproven_passes_.push_back(commit);
      if (std::ssize(unproven_passes_) >= 20 + (5 * TallyAt(commit).runs())) {
        spares_ = Spares::kFailed;
      }
      return;
    }
    spares_ = Spares::kProven;
    for (const CommitIndex passed : unproven_passes_) AddEvidence(passed, RunVerdict::kPass);
  }
  AddEvidence(commit, verdict);
}

void Search::AddEvidence(CommitIndex commit, RunVerdict verdict) {
  tallies_[commit].Add(verdict);
  posterior_.Add(commit, verdict == RunVerdict::kCrash);
  if (trials_[commit] == Trial::kUntried) SetTrial(commit, Trial::kTestable);
}

void Search::SetTrial(CommitIndex commit, Trial trial) {
  trials_[commit] = trial;
  testability_ = EstimateTestability(problem_.graph, trials_, posterior_);
}

Tally Search::TallyAt(CommitIndex commit) const {
  const auto found = tallies_.find(commit);
  return found == tallies_.end() ? Tally() : found->second;
}

Step Search::Next(const Holdings& holdings) const {
  const Holdings trusted = Trusted(holdings);
  const double run = std::max(run_seconds_ / std::max(runs_, 1), 1e-6);
  Scheduler scheduler{.problem = problem_,
                      .posterior = posterior_,
                      .testability = testability_,
                      .holdings = trusted,
                      .build = std::max(Median(build_seconds_) / run, 1e-3),
                      .spares = problem_.deterministic || spares_failed() ? 0 : limits_.spares};
  std::optional<Step> step = TestEnds(scheduler);
  // A recheck that has begun is seen through, or the runs that speak against the leader are lost.
  if (!step && !rechecks_.empty()) {
    const Conclusion leading = Conclude(posterior_.LeadingCell());
    if (leading.status == Conclusion::kFound) step = Verify(scheduler, leading);
    // One that held may still have shown a parent to crash, so the usual proof is asked for again.
    if (step && step->conclusion && step->conclusion->status == Conclusion::kFound) step.reset();
  }
  if (!step) {
    step = Narrow(scheduler);
    const std::optional<CommitIndex> spare = SpareToProve(holdings);
    if (spare && !step->conclusion) step->probes = {{.commit = *spare}};
    if (step->conclusion && step->conclusion->status == Conclusion::kFound) {
      step = Verify(scheduler, *step->conclusion);
    }
  }
  if (step->conclusion) return *step;
  if (runs_ >= limits_.max_runs) return {.conclusion = BestSoFar(Conclusion::kOutOfRuns)};
  if (step->probes.empty()) return {.conclusion = BestSoFar(Conclusion::kRange)};
  step->probes.resize(std::min<size_t>(step->probes.size(), limits_.max_runs - runs_));
  return *step;
}

Holdings Search::Trusted(const Holdings& holdings) const {
  if (spares_ == Spares::kProven || holdings[0].empty()) return holdings;
  return {{holdings[0].front()}};
}

std::optional<CommitIndex> Search::SpareToProve(const Holdings& holdings) const {
  if (spares_ != Spares::kUnproven || holdings[0].empty()) return {};
  const Tally newest = TallyAt(holdings[0].front());
  if (newest.passes == 0) return {};
  for (size_t i = 1; i < holdings[0].size(); ++i) {
    const CommitIndex spare = holdings[0][i];
    if (TallyAt(spare).crashes > 0 && !IsUntestable(spare)) return spare;
  }
  return {};
}

std::optional<Step> Search::TestEnds(const Scheduler& scheduler) const {
  std::vector<CommitIndex> ends;
  const Tally failing = TallyAt(problem_.failing_end());
  if (failing.crashes == 0) {
    const int slow = run_seconds_ > kSlowSeconds ? kSlowPassesToGiveUp : kPassesToGiveUp;
    if (IsUntestable(problem_.failing_end()) || (runs_ >= limits_.max_runs && failing.passes > 0) ||
        failing.passes >= (problem_.deterministic ? 1 : slow)) {
      return Step{.conclusion = Conclusion{.status = Conclusion::kNotReproduced}};
    }
    ends.push_back(problem_.failing_end());
  }
  if (trials_[problem_.passing_end()] == Trial::kUntried) ends.push_back(problem_.passing_end());
  if (ends.empty()) return std::nullopt;
  return Step{.probes = scheduler.Assign(ends)};
}

Step Search::Narrow(const Scheduler& scheduler) const {
  if (const std::optional<Conclusion> gap = FindContradiction()) return {.conclusion = gap};
  const int cell = posterior_.LeadingCell();
  const JointPosterior::Cell& leading = posterior_.cells()[cell];
  if (posterior_.IsNoChange(leading)) {
    if (leading.probability < kSureOfNoChange) return {.probes = scheduler.Explore(false)};
    return {.conclusion = Conclusion{.status = Conclusion::kNoChange}};
  }

  const CommitIndex leader = posterior_.LeadingCommit();
  std::vector<CommitIndex> witnesses = MissingWitnesses(leader);
  if (leading.probability > 0.5 && IsSettled(cell)) {
    if (posterior_.DoubtAbout(cell).odds > 1 - limits_.confidence) {
      std::vector<Probe> probes = scheduler.Confirm(cell);
      return {.probes = probes.empty() ? scheduler.Explore(true) : probes};
    }
    if (leading.size > 1 || witnesses.empty()) return {.conclusion = Conclude(cell)};
    return {.probes = scheduler.Assign(witnesses)};
  }
  std::erase_if(witnesses, [&](CommitIndex commit) { return trials_[commit] != Trial::kUntried; });
  if (posterior_.Probability(leader) > kNearlySure && !witnesses.empty()) {
    return {.probes = scheduler.Assign(witnesses)};
  }
  // Once the cell is beyond doubt, only a commit inside it can tell more.
  const bool beyond_doubt = posterior_.DoubtAbout(cell).odds < (1 - limits_.confidence) / 10;
  return {.probes = scheduler.Explore(problem_.deterministic || beyond_doubt)};
}

Step Search::Verify(const Scheduler& scheduler, const Conclusion& found) const {
  const CommitIndex culprit = found.candidates.front();
  const std::vector<CommitIndex> before = ParentsOrStandIns(culprit);
  const auto on_leftovers = [&](CommitIndex commit) {
    return built_on_leftovers_.contains(commit);
  };
  // Products may be left in the tree, or outside it unless a spare has shown otherwise.
  const bool rebuild =
      on_leftovers(culprit) || std::ranges::any_of(before, on_leftovers) ||
      (!problem_.deterministic && limits_.spares > 0 && spares_ != Spares::kProven);
  if (problem_.deterministic && !rebuild) return {.conclusion = found};
  // A change of the machine shows in one telling run. Builds that are stale, or that overwrite each
  // other, may have made all of a side's runs so far worthless.
  const double odds = rebuild || limits_.jobs > 1 ? 1 / (1 - limits_.confidence) : 1;
  const Recheck recheck = FollowRecheck(problem_, posterior_, culprit, before, odds, rechecks_);
  if (recheck.refuted) {
    Conclusion unsteady{Conclusion::kUnsteady, std::vector<CommitIndex>(problem_.graph.size())};
    std::iota(unsteady.candidates.begin(), unsteady.candidates.end(), 0);
    return {.conclusion = unsteady};
  }
  if (!recheck.next) return {.conclusion = found};
  const bool on_other = rebuild && !recheck.next->begun;
  Probe probe = scheduler.Assign({on_other ? recheck.next->other : recheck.next->commit}).front();
  if (on_other && !probe.build) {
    probe = {.commit = recheck.next->commit, .job = probe.job, .build = true, .base = probe.commit};
  }
  probe.recheck = true;
  return {.probes = {probe}};
}

// For a parent that cannot be tested, a commit on another branch that contains it stands in.
std::vector<CommitIndex> Search::ParentsOrStandIns(CommitIndex culprit) const {
  const std::vector<CommitIndex>& tried = posterior_.tried();
  std::vector<CommitIndex> commits;
  for (CommitIndex commit : problem_.graph.Parents(culprit)) {
    for (size_t i = 0; i < tried.size() && testability_[commit] == 0; ++i) {
      if (posterior_.Contains(i, commit) && !posterior_.Contains(i, culprit) &&
          !IsUntestable(tried[i]))
        commit = tried[i];
    }
    if (testability_[commit] > 0) commits.push_back(commit);
  }
  return commits;
}

// No single culprit explains a crash that went away again, and more runs would not change that.
std::optional<Conclusion> Search::FindContradiction() const {
  const std::vector<CommitIndex>& tried = posterior_.tried();
  for (size_t i = 0; i < tried.size() && !problem_.fix; ++i) {
    const Tally later = TallyAt(tried[i]);
    if (later.crashes > 0) continue;
    for (const CommitIndex commit : tried) {
      const Tally earlier = TallyAt(commit);
      if (earlier.crashes > 0 && posterior_.Contains(i, commit) &&
          (problem_.deterministic || ChanceOfPasses(earlier, later.passes) < kChanceOfFalseGap)) {
        return Conclusion{.status = Conclusion::kGap, .candidates = {commit, tried[i]}};
      }
    }
  }
  return std::nullopt;
}

// Whether no probe can divide the cell any further.
bool Search::IsSettled(int cell) const {
  return std::ranges::none_of(posterior_.Members(cell), [&](CommitIndex commit) {
    return trials_[commit] == Trial::kUntried && testability_[commit] > 0;
  });
}

// A result rests on runs, never on the prior alone: the change must have been seen at the culprit,
// and its absence at each parent. One crash could be an older, rarer form of the same failure, and
// the passes of a parent's other descendants could be due to a revert on their branch.
std::vector<CommitIndex> Search::MissingWitnesses(CommitIndex culprit) const {
  std::vector<CommitIndex> missing;
  const auto need = [&](CommitIndex commit, bool crash) {
    const Tally tally = TallyAt(commit);
    const bool seen =
        crash ? tally.crashes >= (problem_.deterministic ? 1 : 2)
              : posterior_.OddsOfBug(posterior_.CellOf(culprit), tally) < 1 - limits_.confidence;
    if (!seen && testability_[commit] > 0) missing.push_back(commit);
  };
  need(culprit, !problem_.fix);
  for (const CommitIndex parent : ParentsOrStandIns(culprit)) need(parent, problem_.fix);
  return missing;
}

Conclusion Search::Conclude(int cell) const {
  Conclusion conclusion{.status = Conclusion::kRange,
                        .candidates = posterior_.Members(cell),
                        .confidence = 1 / (1 + posterior_.DoubtAbout(cell).odds)};
  const CommitIndex first = conclusion.candidates.front();
  if (conclusion.candidates.size() == 1 && TallyAt(first).runs() > 0) {
    conclusion.status = problem_.prior[first] == 0 ? Conclusion::kOlderBug : Conclusion::kFound;
  }
  return conclusion;
}

// The fewest commits that together reach the confidence.
Conclusion Search::BestSoFar(Conclusion::Status status) const {
  std::vector<CommitIndex> commits(problem_.graph.size());
  std::iota(commits.begin(), commits.end(), 0);
  std::ranges::stable_sort(commits, std::greater(),
                           [&](CommitIndex commit) { return posterior_.Probability(commit); });
  Conclusion conclusion{.status = status};
  for (const CommitIndex commit : commits) {
    if (conclusion.confidence >= limits_.confidence) break;
    conclusion.candidates.push_back(commit);
    conclusion.confidence += posterior_.Probability(commit);
  }
  std::ranges::sort(conclusion.candidates);
  return conclusion;
}

double Search::SecondsLeft() const {
  double bits = 0;
  for (CommitIndex commit = 0; commit < problem_.graph.size(); ++commit) {
    const double probability = posterior_.Probability(commit);
    if (probability > 1e-12) bits -= probability * std::log2(probability);
  }
  const int cell = posterior_.LeadingCell();
  const double rate = posterior_.MeanRates(cell).high;
  const double rounds = bits / std::log2(limits_.jobs + 1);
  // In simulation, a halving takes about 3/rate - 2 runs, and the proof at the end as much as
  // three.
  const double runs = (rounds + (problem_.deterministic ? 0 : 3)) * ((3 / rate) - 2);
  return (rounds * Median(build_seconds_)) + (runs * run_seconds_ / std::max(runs_, 1));
}

}  // namespace crashdb
