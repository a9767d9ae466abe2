#include "bisect/planner/scoring.h"

#include <algorithm>
#include <cmath>

namespace crashdb {
namespace {

double AwayFromCertainty(double chance) { return std::clamp(chance, 1e-12, 1 - 1e-12); }

double Entropy(double chance) {
  const double p = AwayFromCertainty(chance);
  return -(p * std::log(p)) - ((1 - p) * std::log1p(-p));
}

// Kullback-Leibler: the evidence to expect against `rival` if `truth` is the chance of a crash.
double Divergence(double truth, double rival) {
  const double p = AwayFromCertainty(truth);
  const double q = AwayFromCertainty(rival);
  return (p * std::log(p / q)) + ((1 - p) * std::log((1 - p) / (1 - q)));
}

using Batches = std::array<BatchOutcome, kBatches>;

Batches BatchesAt(double rate) {
  Batches batches;
  double all_pass = 1 - rate;
  for (BatchOutcome& batch : batches) {
    batch = {.crash = 1 - all_pass, .runs = (1 - all_pass) / rate};
    all_pass *= all_pass;
  }
  return batches;
}

Belief Expected(const JointPosterior& posterior, std::optional<int> leader) {
  return leader ? posterior.Within(*leader) : posterior.Everything();
}

}  // namespace

Forecast::Forecast(const Belief& belief, const std::vector<Rates>& grid, bool fix)
    : outcomes_(belief.size()) {
  std::vector<double> totals(belief.size());
  for (size_t point = 0; point < grid.size(); ++point) {
    const std::array<Batches, 2> sides = {BatchesAt(fix ? grid[point].high : grid[point].low),
                                          BatchesAt(fix ? grid[point].low : grid[point].high)};
    for (size_t cell = 0; cell < belief.size(); ++cell) {
      const double weight = belief[cell][point];
      if (weight < 1e-12) continue;
      totals[cell] += weight;
      for (size_t side = 0; side < 2; ++side) {
        for (size_t batch = 0; batch < kBatches; ++batch) {
          outcomes_[cell][side][batch].crash += weight * sides[side][batch].crash;
          outcomes_[cell][side][batch].runs += weight * sides[side][batch].runs;
        }
      }
    }
  }
  for (size_t cell = 0; cell < belief.size(); ++cell) {
    if (totals[cell] == 0) continue;
    for (Batches& side : outcomes_[cell]) {
      for (BatchOutcome& batch : side) {
        batch.entropy = totals[cell] * Entropy(batch.crash / totals[cell]);
      }
    }
  }
}

BatchOutcome Forecast::At(const Candidate& candidate, size_t batch) const {
  BatchOutcome sum;
  for (size_t cell = 0; cell < outcomes_.size(); ++cell) {
    const double part = candidate.contained[cell];
    const BatchOutcome& outside = outcomes_[cell][0][batch];
    const BatchOutcome& inside = outcomes_[cell][1][batch];
    sum.crash += outside.crash + (part * (inside.crash - outside.crash));
    sum.entropy += outside.entropy + (part * (inside.entropy - outside.entropy));
    sum.runs += outside.runs + (part * (inside.runs - outside.runs));
  }
  return sum;
}

Scorer::Scorer(const JointPosterior& posterior, bool fix, std::optional<int> leader)
    : expected_(Expected(posterior, leader), posterior.grid(), fix) {
  if (!leader) return;
  rivals_.emplace(posterior.Rivals(*leader, posterior.DoubtAbout(*leader).rate), posterior.grid(),
                  fix);
}

double Scorer::Score(const Candidate& candidate, double build) const {
  double best = 0;
  for (size_t batch = 0; batch < (build > 0 ? kBatches : 1); ++batch) {
    const BatchOutcome outcome = expected_.At(candidate, batch);
    const double worth = rivals_ ? Divergence(outcome.crash, rivals_->At(candidate, batch).crash)
                                 : Entropy(outcome.crash) - outcome.entropy;
    best = std::max(best, worth / (build + outcome.runs));
  }
  return best;
}

}  // namespace crashdb
