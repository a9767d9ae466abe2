// The commits between two revisions, as the planner wants them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "bisect/commit_graph.h"
#include "bisect/repository.h"

namespace crashdb {

struct Range {
  // First the roots: the parents from outside the range. Then the suspects, with the tip last.
  CommitGraph graph;
  CommitIndex roots = 0;
  // The root that stands for the older revision: itself, or else where the tip's history left it.
  CommitIndex start = 0;
  std::vector<std::string> hashes;
  absl::flat_hash_map<std::string, CommitIndex> indexes;

  std::optional<CommitIndex> Find(const std::string& hash) const;
};

// The ancestors of `tip` that are not ancestors of `older`. With `first_parent`, only those on the
// tip's line of first parents. Both are full hashes. InvalidArgument if there are none.
absl::StatusOr<Range> LoadRange(const Repository& repository, const std::string& older,
                                const std::string& tip, bool first_parent);

}  // namespace crashdb
