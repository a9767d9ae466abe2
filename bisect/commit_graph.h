// The shape of a history, without hashes or I/O.
//
// Commits are dense numbers, and every commit comes after its parents. Each
// question is therefore one pass over flat arrays: a few milliseconds for a
// million commits.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"

namespace crashdb {

using CommitIndex = int32_t;

// One byte per commit of a graph: 1 if the commit is in the set.
using CommitMask = std::vector<uint8_t>;

enum class Ancestry { kNo, kYes, kUnknown };

class CommitGraph {
 public:
  // Appends a commit. Its parents, first parent first, must be in the graph.
  CommitIndex Add(absl::Span<const CommitIndex> parents);

  CommitIndex size() const { return static_cast<CommitIndex>(parents_start_.size() - 1); }

  absl::Span<const CommitIndex> Parents(CommitIndex commit) const {
    const uint32_t start = parents_start_[commit];
    return {parents_.data() + start, parents_start_[commit + 1] - start};
  }

  // These include `commit` itself.
  CommitMask Ancestors(CommitIndex commit) const;
  CommitMask Descendants(CommitIndex commit) const;

  // The union over several commits, in the same single pass.
  CommitMask AncestorsOfAny(absl::Span<const CommitIndex> commits) const;
  CommitMask DescendantsOfAny(absl::Span<const CommitIndex> commits) const;

  // Whether `commit` is `ancestor` or descends from it. A commit that has no
  // place in the graph, as in a shallow clone, makes the answer unknown.
  Ancestry Contains(std::optional<CommitIndex> commit, std::optional<CommitIndex> ancestor) const;

  // `tip` and its first parents, oldest first.
  std::vector<CommitIndex> FirstParentLine(CommitIndex tip) const;

 private:
  std::vector<CommitIndex> parents_;
  std::vector<uint32_t> parents_start_ = {0};
};

}  // namespace crashdb
