#include "bisect/commit_graph.h"

#include <algorithm>

namespace crashdb {

CommitIndex CommitGraph::Add(absl::Span<const CommitIndex> parents) {
  for (const CommitIndex parent : parents) parents_.push_back(parent);
  parents_start_.push_back(static_cast<uint32_t>(parents_.size()));
  return size() - 1;
}

CommitMask CommitGraph::Ancestors(CommitIndex commit) const { return AncestorsOfAny({commit}); }

CommitMask CommitGraph::Descendants(CommitIndex commit) const { return DescendantsOfAny({commit}); }

CommitMask CommitGraph::AncestorsOfAny(absl::Span<const CommitIndex> commits) const {
  CommitMask mask(size());
  CommitIndex last = -1;
  for (const CommitIndex commit : commits) {
    mask[commit] = 1;
    last = std::max(last, commit);
  }
  for (CommitIndex commit = last; commit >= 0; --commit) {
    if (mask[commit] == 0) continue;
    for (const CommitIndex parent : Parents(commit)) mask[parent] = 1;
  }
  return mask;
}

CommitMask CommitGraph::DescendantsOfAny(absl::Span<const CommitIndex> commits) const {
  CommitMask mask(size());
  CommitIndex first = size();
  for (const CommitIndex commit : commits) {
    mask[commit] = 1;
    first = std::min(first, commit);
  }
  for (CommitIndex commit = first; commit < size(); ++commit) {
    for (const CommitIndex parent : Parents(commit)) {
      mask[commit] |= mask[parent];
    }
  }
  return mask;
}

Ancestry CommitGraph::Contains(std::optional<CommitIndex> commit,
                               std::optional<CommitIndex> ancestor) const {
  if (!commit || !ancestor) return Ancestry::kUnknown;
  if (*ancestor > *commit) return Ancestry::kNo;
  // Only the commits numbered between the two can lie on a path.
  CommitMask reached(*commit - *ancestor + 1);
  reached.back() = 1;
  for (CommitIndex at = *commit; at > *ancestor; --at) {
    if (reached[at - *ancestor] == 0) continue;
    for (const CommitIndex parent : Parents(at)) {
      if (parent >= *ancestor) reached[parent - *ancestor] = 1;
    }
  }
  return reached.front() != 0 ? Ancestry::kYes : Ancestry::kNo;
}

std::vector<CommitIndex> CommitGraph::FirstParentLine(CommitIndex tip) const {
  std::vector<CommitIndex> line = {tip};
  while (!Parents(line.back()).empty()) {
    line.push_back(Parents(line.back()).front());
  }
  std::ranges::reverse(line);
  return line;
}

}  // namespace crashdb
