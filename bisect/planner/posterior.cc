#include "bisect/planner/posterior.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace crashdb {
namespace {

constexpr std::array kHighRates = {1.0, 0.95, 0.85, 0.7, 0.6,  0.5,   0.4,
                                   0.3, 0.2,  0.14, 0.1, 0.06, 0.035, 0.02};
// The extra weight of a crash that always shows.
constexpr double kSpikeWhenChoosing = 0.8;
constexpr double kSpikeWhenStopping = 0.5;

// A crash without the bug, by a fluke.
constexpr double kStrayRate = 1e-4;
// A crash that became more frequent: the low rate as a part of the high one. Telling a larger part
// from no change at all would take hundreds of runs.
constexpr std::array kLowParts = {0.03, 0.1, 0.3};
constexpr double kWeightOfEachLowPart = 0.02;

constexpr double kPriorOfNoChange = 0.02;
// As a rival it weighs as much as all the suspects together. Otherwise the few bisections that have
// no culprit, such as of an old flaky crash, would take most of the errors that the confidence
// allows.
constexpr double kBoostOfNoChange = 1 / kPriorOfNoChange;

std::vector<Rates> MakeGrid(bool deterministic) {
  // Not quite 1 and 0, so that runs which contradict each other leave something to normalize.
  if (deterministic) return {{.high = 1 - 1e-9, .low = 1e-9}};
  std::vector<Rates> grid;
  for (size_t i = 0; i < kHighRates.size(); ++i) {
    const double high = kHighRates[i];
    const double above = i == 0 ? 1 : (kHighRates[i - 1] + high) / 2;
    const double below = i + 1 == kHighRates.size() ? 0 : (kHighRates[i + 1] + high) / 2;
    const auto add = [&](double low, double weight) {
      const auto with_spike = [&](double spike) {
        return weight * (((1 - spike) * (above - below)) + (i == 0 ? spike : 0));
      };
      grid.push_back(
          {high, low, with_spike(kSpikeWhenChoosing), with_spike(kSpikeWhenStopping), weight});
    };
    add(kStrayRate, 1 - (kWeightOfEachLowPart * kLowParts.size()));
    for (const double part : kLowParts) add(part * high, kWeightOfEachLowPart);
  }
  return grid;
}

// A side branch may have left the main line while that had an older bug with the same crash. So
// each root is a suspect too, and must be cleared by runs before its child is blamed.
std::vector<double> WithRoots(const Problem& problem) {
  std::vector<double> prior = problem.prior;
  std::ranges::replace(prior, 0.0, 0.5 / problem.graph.size());
  prior[problem.start] = kPriorOfNoChange;
  return prior;
}

template <typename Weight>
Belief Weigh(const std::vector<JointPosterior::Cell>& cells, const std::vector<Rates>& grid,
             Weight weight) {
  Belief belief;
  double total = 0;
  for (const JointPosterior::Cell& cell : cells) {
    std::vector<double>& row = belief.emplace_back(cell.likelihood);
    for (size_t point = 0; point < grid.size(); ++point) {
      row[point] *= cell.prior * weight(cell, grid[point]);
      total += row[point];
    }
  }
  const double scale = total > 1e-300 ? 1 / total : 0;
  for (std::vector<double>& row : belief) {
    for (double& value : row) value *= scale;
  }
  return belief;
}

}  // namespace

JointPosterior::JointPosterior(const Problem& problem)
    : problem_(problem),
      grid_(MakeGrid(problem.deterministic)),
      prior_(WithRoots(problem)),
      cell_of_(prior_.size()),
      cells_{
          {.prior = std::reduce(prior_.begin(), prior_.end()),
           .size = problem.graph.size(),
           .probability = 1,
           .likeliest = static_cast<CommitIndex>(std::ranges::max_element(prior_) - prior_.begin()),
           .likelihood = std::vector<double>(grid_.size(), 1)}} {}

void JointPosterior::Add(CommitIndex commit, bool crashed) {
  const size_t which = std::ranges::find(tried_, commit) - tried_.begin();
  if (which == tried_.size()) SplitCells(commit);
  for (Cell& cell : cells_) {
    const bool has_bug = cell.in_tried[which] != problem_.fix;
    for (size_t point = 0; point < grid_.size(); ++point) {
      const double rate = has_bug ? grid_[point].high : grid_[point].low;
      cell.likelihood[point] *= crashed ? rate : 1 - rate;
    }
  }
  Summarize();
}

void JointPosterior::SplitCells(CommitIndex commit) {
  CommitMask inside = problem_.graph.Ancestors(commit);
  if (problem_.fix) inside[problem_.start] = 0;  // "Nothing changed": no commit has the fix.
  tried_.push_back(commit);
  std::vector<Cell> parts;
  std::vector<std::array<int, 2>> part_of(cells_.size(), {-1, -1});
  for (CommitIndex suspect = 0; suspect < problem_.graph.size(); ++suspect) {
    const Cell& whole = cells_[cell_of_[suspect]];
    int& part = part_of[cell_of_[suspect]][inside[suspect]];
    if (part < 0) {
      part = static_cast<int>(parts.size());
      parts.push_back(
          {.likeliest = suspect, .in_tried = whole.in_tried, .likelihood = whole.likelihood});
      parts.back().in_tried.push_back(inside[suspect] != 0);
    }
    Cell& cell = parts[part];
    cell.prior += prior_[suspect];
    ++cell.size;
    if (prior_[suspect] > prior_[cell.likeliest]) cell.likeliest = suspect;
    cell_of_[suspect] = part;
  }
  cells_ = std::move(parts);
}

void JointPosterior::Summarize() {
  double total = 0;
  for (Cell& cell : cells_) {
    cell.probability = 0;
    for (size_t point = 0; point < grid_.size(); ++point) {
      cell.probability += cell.prior * grid_[point].stopping * cell.likelihood[point];
    }
    total += cell.probability;
  }
  // The floor keeps the arithmetic clear of denormal numbers, which are slow.
  for (Cell& cell : cells_) {
    cell.probability /= total;
    for (double& likelihood : cell.likelihood) likelihood = std::max(likelihood / total, 1e-200);
  }
}

std::vector<CommitIndex> JointPosterior::Members(int cell) const {
  std::vector<CommitIndex> members;
  for (CommitIndex commit = 0; commit < problem_.graph.size(); ++commit) {
    if (cell_of_[commit] == cell) members.push_back(commit);
  }
  return members;
}

int JointPosterior::LeadingCell() const {
  return static_cast<int>(std::ranges::max_element(cells_, {}, &Cell::probability) -
                          cells_.begin());
}

CommitIndex JointPosterior::LeadingCommit() const {
  const auto of_likeliest = [&](const Cell& cell) { return Probability(cell.likeliest); };
  return std::ranges::max_element(cells_, {}, of_likeliest)->likeliest;
}

Rates JointPosterior::MeanRates(int cell) const {
  double high = 0;
  double low = 0;
  double total = 0;
  for (size_t point = 0; point < grid_.size(); ++point) {
    const double weight = grid_[point].stopping * cells_[cell].likelihood[point];
    high += weight * grid_[point].high;
    low += weight * grid_[point].low;
    total += weight;
  }
  return {.high = high / total, .low = low / total};
}

double JointPosterior::OddsOfBug(int cell, const Tally& fresh) const {
  const auto chance = [&](double Rates::* rate) {
    double sum = 1e-300;
    for (size_t point = 0; point < grid_.size(); ++point) {
      sum += grid_[point].stopping * cells_[cell].likelihood[point] *
             std::pow(grid_[point].*rate, fresh.crashes) *
             std::pow(1 - grid_[point].*rate, fresh.passes);
    }
    return sum;
  };
  return chance(&Rates::high) / chance(&Rates::low);
}

double JointPosterior::Boost(const Cell& rival) const {
  return IsNoChange(rival) ? kBoostOfNoChange : 1;
}

JointPosterior::Doubt JointPosterior::DoubtAbout(int cell) const {
  Doubt worst;
  double against = 0;
  for (size_t point = 0; point < grid_.size(); ++point) {
    if (point > 0 && grid_[point].high != grid_[point - 1].high) against = 0;
    for (const Cell& rival : cells_) {
      if (&rival == &cells_[cell]) continue;
      against += rival.prior * Boost(rival) * grid_[point].given_high * rival.likelihood[point];
    }
    // Summarize has scaled the likelihoods so that a cell's probability is its weighted sum.
    const double odds = against / cells_[cell].probability;
    if (odds > worst.odds) worst = {.odds = odds, .rate = grid_[point].high};
  }
  return worst;
}

Belief JointPosterior::Everything() const {
  return Weigh(cells_, grid_, [](const Cell&, const Rates& rates) { return rates.choosing; });
}

Belief JointPosterior::Within(int cell) const {
  return Weigh(cells_, grid_, [&](const Cell& other, const Rates& rates) {
    return &other == &cells_[cell] ? rates.choosing : 0;
  });
}

Belief JointPosterior::Rivals(int cell, double rate) const {
  return Weigh(cells_, grid_, [&](const Cell& rival, const Rates& rates) {
    return &rival != &cells_[cell] && rates.high == rate ? Boost(rival) * rates.given_high : 0;
  });
}

}  // namespace crashdb
