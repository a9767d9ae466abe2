// What the runs so far say about the culprit.
//
// A hypothesis is a culprit and a pair of crash rates: a high one for the commits that have the bug
// and a low one, nearly always zero, for the others. Suspects that every tried commit treats alike
// have the same likelihood, so they share a cell. There are about as many cells as tried commits,
// which makes the cost of a run independent of the size of the range.
#pragma once

#include <vector>

#include "bisect/commit_graph.h"
#include "bisect/planner/probe.h"

namespace crashdb {

struct Problem {
  // The suspects, and their parents outside the range as roots. The last commit is the newer end.
  CommitGraph graph;
  // The older end. As a culprit it means that nothing changed: both ends have the bug.
  CommitIndex start = 0;
  // For each commit, summing to 1. Zero for `start` and the other commits outside the range.
  std::vector<double> prior;
  // The culprit ended the failure, instead of bringing it.
  bool fix = false;
  // The rates are 1 and 0.
  bool deterministic = false;

  CommitIndex tip() const { return graph.size() - 1; }
  CommitIndex failing_end() const { return fix ? start : tip(); }
  CommitIndex passing_end() const { return fix ? tip() : start; }
};

// One point of the grid of rates.
struct Rates {
  double high = 1;
  double low = 0;
  // Prior weights. Probes are chosen in more hope of a crash that always shows than we stop with.
  double choosing = 1;
  double stopping = 1;
  double given_high = 1;  // Among the points with the same high rate.
};

// A weight for each cell and point of the grid, as weights[cell][point], summing to 1.
using Belief = std::vector<std::vector<double>>;

class JointPosterior {
 public:
  struct Cell {
    double prior = 0;
    int size = 0;
    double probability = 0;
    CommitIndex likeliest = 0;
    std::vector<bool> in_tried;      // Whether each of tried() contains the cell's commits.
    std::vector<double> likelihood;  // By point of the grid, up to a common factor.
  };

  // How strongly the evidence stands against a cell at the high rate that suits its rivals best.
  struct Doubt {
    double odds = 0;
    double rate = 1;
  };

  // `problem` must outlive this.
  explicit JointPosterior(const Problem& problem);

  void Add(CommitIndex commit, bool crashed);

  const std::vector<Rates>& grid() const { return grid_; }
  const std::vector<Cell>& cells() const { return cells_; }
  // The commits that have a crash or a pass.
  const std::vector<CommitIndex>& tried() const { return tried_; }
  int CellOf(CommitIndex commit) const { return cell_of_[commit]; }
  // Whether tried()[which] is `commit` or descends from it.
  bool Contains(size_t which, CommitIndex commit) const {
    return cells_[CellOf(commit)].in_tried[which];
  }
  std::vector<CommitIndex> Members(int cell) const;
  int LeadingCell() const;
  bool IsNoChange(const Cell& cell) const {
    return cell.size == 1 && cell.likeliest == problem_.start;
  }

  // The commit's share of its cell's probability.
  double Share(CommitIndex commit) const { return prior_[commit] / cells_[CellOf(commit)].prior; }
  double Probability(CommitIndex commit) const {
    return Share(commit) * cells_[CellOf(commit)].probability;
  }
  CommitIndex LeadingCommit() const;

  // The mean rates, if the culprit is in `cell`.
  Rates MeanRates(int cell) const;
  // If the culprit is in `cell`: how much likelier `fresh` runs are with the bug than without it.
  double OddsOfBug(int cell, const Tally& fresh) const;

  // Stopping once the odds are at most 1 - confidence is right that often at every rate. Stopping
  // at a plain posterior probability is right that often only on average over the rates.
  Doubt DoubtAbout(int cell) const;

  Belief Everything() const;
  Belief Within(int cell) const;
  // The hypotheses outside `cell` that have the high rate `rate`.
  Belief Rivals(int cell, double rate) const;

 private:
  void SplitCells(CommitIndex commit);
  void Summarize();
  double Boost(const Cell& rival) const;

  const Problem& problem_;
  std::vector<Rates> grid_;
  std::vector<double> prior_;
  std::vector<int> cell_of_;
  std::vector<Cell> cells_;
  std::vector<CommitIndex> tried_;
};

}  // namespace crashdb
