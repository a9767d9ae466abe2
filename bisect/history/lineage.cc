#include "bisect/history/lineage.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_set.h"

namespace crashdb {

std::vector<int32_t> Landings(const CommitGraph& graph, absl::Span<const CommitIndex> line) {
  std::vector<int32_t> landings(graph.size(), static_cast<int32_t>(line.size()));
  for (size_t place = 0; place < line.size(); ++place) landings[line[place]] = place;
  for (CommitIndex commit = graph.size() - 1; commit >= 0; --commit) {
    for (CommitIndex parent : graph.Parents(commit)) {
      landings[parent] = std::min(landings[parent], landings[commit]);
    }
  }
  return landings;
}

Lineage::Lineage(const CommitGraph& graph, CommitIndex tip)
    : graph_(&graph), fork_points_(graph.size(), -1) {
  const std::vector<CommitIndex> line = graph.FirstParentLine(tip);
  const auto never = static_cast<int32_t>(line.size());

  // A counting sort by landing, which turns each landing into a rank in place.
  ranks_ = Landings(graph, line);
  std::vector<int32_t> next_rank(line.size() + 2);
  for (const int32_t landing : ranks_) ++next_rank[landing + 1];
  std::partial_sum(next_rank.begin(), next_rank.end(), next_rank.begin());
  order_.resize(next_rank[never]);
  for (CommitIndex commit = 0; commit < graph.size(); ++commit) {
    const int32_t landing = ranks_[commit];
    ranks_[commit] = landing == never ? -1 : next_rank[landing]++;
    if (landing == never) continue;
    order_[ranks_[commit]] = commit;
    CommitIndex& fork = fork_points_[commit];
    if (line[landing] == commit) fork = commit;
    for (CommitIndex parent : graph.Parents(commit)) fork = std::max(fork, fork_points_[parent]);
  }
}

bool Lineage::Descends(CommitIndex commit, CommitIndex ancestor) const {
  const int32_t rank = Rank(ancestor);
  if (Rank(commit) < rank) return false;
  if (ForkPoint(commit) >= 0 && Rank(ForkPoint(commit)) >= rank) return true;
  if (IsFirstParent(ancestor)) return false;
  std::vector<CommitIndex> pending = {commit};
  absl::flat_hash_set<CommitIndex> met;
  while (!pending.empty() && pending.back() != ancestor) {
    const CommitIndex next = pending.back();
    pending.pop_back();
    for (CommitIndex parent : graph_->Parents(next)) {
      if (Rank(parent) >= rank && met.insert(parent).second) pending.push_back(parent);
    }
  }
  return !pending.empty();
}

CommitGraph Lineage::Slice(int32_t first, int32_t last) const {
  CommitGraph slice;
  std::vector<CommitIndex> parents;
  for (int32_t rank = first; rank <= last; ++rank) {
    parents.clear();
    for (CommitIndex parent : graph_->Parents(order_[rank])) {
      if (ranks_[parent] >= first) parents.push_back(ranks_[parent] - first);
    }
    slice.Add(parents);
  }
  return slice;
}

}  // namespace crashdb
