// What a probe is worth: the information that it is expected to give, per second.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "bisect/planner/candidates.h"

namespace crashdb {

// A build pays off over several runs, so a probe is valued as a batch that ends at its first crash.
// Batch i has up to 2^i runs.
inline constexpr size_t kBatches = 6;

// How a batch turns out. Each field is a mean that is weighted by probability.
struct BatchOutcome {
  double crash = 0;    // The chance of a crash.
  double entropy = 0;  // Of that event, given the culprit.
  double runs = 0;
};

// How batches turn out under a belief.
class Forecast {
 public:
  Forecast(const Belief& belief, const std::vector<Rates>& grid, bool fix);

  BatchOutcome At(const Candidate& candidate, size_t batch) const;

 private:
  // By cell, by whether the commit contains the cell, and by batch.
  std::vector<std::array<std::array<BatchOutcome, kBatches>, 2>> outcomes_;
};

class Scorer {
 public:
  // Values what a probe tells about the culprit. With a `leader`, it values how quickly the probe
  // removes the doubt about that cell instead. Information would neglect the unlikely rivals that
  // keep the search from stopping.
  Scorer(const JointPosterior& posterior, bool fix, std::optional<int> leader);

  // `build` is in units of one run, and zero for a commit that is built.
  double Score(const Candidate& candidate, double build) const;

 private:
  Forecast expected_;
  std::optional<Forecast> rivals_;
};

}  // namespace crashdb
