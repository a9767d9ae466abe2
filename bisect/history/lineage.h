// A history seen from one tip: its first-parent line, and every ancestor in the order of arrival on
// that line. Pure.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "bisect/commit_graph.h"

namespace crashdb {

// For each commit of the graph, the first place on the first-parent `line` that contains it, or
// line.size() if none does.
std::vector<int32_t> Landings(const CommitGraph& graph, absl::Span<const CommitIndex> line);

class Lineage {
 public:
  // `graph` must outlive the line.
  Lineage(const CommitGraph& graph, CommitIndex tip);

  // Whether `commit` is the tip or an ancestor of it. The other calls take only such commits.
  bool Contains(CommitIndex commit) const { return ranks_[commit] >= 0; }

  // The order of arrival, from 0. Parents come first, and the commits of a merged branch come just
  // before their merge.
  int32_t Rank(CommitIndex commit) const { return ranks_[commit]; }
  CommitIndex AtRank(int32_t rank) const { return order_[rank]; }
  int32_t size() const { return static_cast<int32_t>(order_.size()); }

  // The newest first-parent commit that `commit` contains; -1 for an unrelated root's commits.
  CommitIndex ForkPoint(CommitIndex commit) const { return fork_points_[commit]; }
  bool IsFirstParent(CommitIndex commit) const { return ForkPoint(commit) == commit; }

  // Whether `commit` is `ancestor` or descends from it. Only within a merged branch does this walk.
  bool Descends(CommitIndex commit, CommitIndex ancestor) const;

  // The commits with ranks from `first` to `last`, numbered by rank - `first`. Work on a slice does
  // not grow with the rest of the history.
  CommitGraph Slice(int32_t first, int32_t last) const;

 private:
  const CommitGraph* graph_;
  std::vector<CommitIndex> order_;
  std::vector<int32_t> ranks_;
  std::vector<CommitIndex> fork_points_;
};

}  // namespace crashdb
