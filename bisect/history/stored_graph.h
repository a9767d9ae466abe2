// The commit graph as the database holds it.
//
// A commit is stored only once its whole ancestry is. So ids never change, parents have lower ids
// than their children, and ancestry among stored commits is never unknown. A row for each parent
// would take a second to load at a million commits; packed, it takes milliseconds.
#pragma once

#include <string>
#include <vector>

#include "bisect/commit_graph.h"
#include "bisect/repository.h"
#include "schema/commits.h"

namespace crashdb {

absl::StatusOr<CommitGraph> LoadGraph(Connection& db);

// Stores the parents of the commits from `first` on.
absl::Status SaveGraph(Connection& db, const CommitGraph& graph, CommitIndex first);

// The ancestors of `tips` that are not stored and could be, parents first.
absl::StatusOr<std::vector<CommitLinks>> UnstoredCommits(Connection& db,
                                                         const Repository& repository,
                                                         const std::vector<std::string>& tips);

struct Extension {
  CommitIds ids;  // Of the commits, their parents, and those of `tips` with a place.
  std::vector<std::string> added;  // In the order of their ids.
};

// Adds to the stored `graph`, in memory only, those of `commits` that it lacks.
absl::StatusOr<Extension> ExtendGraph(Connection& db, const std::vector<CommitLinks>& commits,
                                      const std::vector<std::string>& tips, CommitGraph& graph);

// The full hash of a revision of `repository`, which may be null, or of a stored commit's start.
absl::StatusOr<std::string> ResolveCommit(Connection& db, const Repository* repository,
                                          const std::string& revision);

}  // namespace crashdb
