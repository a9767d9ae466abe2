// Which runs showed which issues, and which passed. All of it outlives pruning.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "schema/connection.h"
#include "signature/match.h"
#include "support/status.h"

namespace crashdb {

// What history needs to know of a run.
struct SeenRun {
  int64_t id = 0;
  std::optional<int32_t> commit;  // Its place in the commit graph.
  std::string unplaced_commit;    // The hash, if it names a commit that has no place.
  bool pull_request = false;
  bool passed = false;
  std::string pool;
  std::string branch;
  absl::Time time;
};

struct Sighting {
  std::shared_ptr<const SeenRun> run;
  int crashes = 0;
};

// One sighting for each issue and run, in the order of the runs' ids.
absl::StatusOr<absl::flat_hash_map<IssueId, std::vector<Sighting>>> LoadSightings(
    Connection& db, const std::vector<IssueId>& issues);

// The commit of each passed run of a pool of jobs, ascending. Those of pull requests are left out:
// they tested a merge that is not their commit.
absl::StatusOr<std::vector<int32_t>> LoadPasses(Connection& db, const std::string& pool);

// The resolved issues with a sighting that may be past their fix: a superset of the regressed ones.
absl::StatusOr<std::vector<IssueId>> MaybeRegressed(Connection& db);

// The resolved issues that one of `runs` showed, where that run may be the main line's but has no
// place in the commit graph. Nobody can tell yet whether they have regressed.
absl::StatusOr<std::vector<IssueId>> ResolvedButUnplaced(Connection& db,
                                                         const std::vector<int64_t>& runs);

// The open issues that were known from elsewhere, and that the main line has shown in `runs` alone.
absl::StatusOr<std::vector<IssueId>> NewOnMainLine(Connection& db,
                                                   const std::vector<int64_t>& runs);

// The number of runs of each pool from `from` on, and before `to` if there is one.
absl::StatusOr<absl::flat_hash_map<std::string, int64_t>> CountRuns(Connection& db, absl::Time from,
                                                                    std::optional<absl::Time> to);

// Empty if the run has none.
absl::StatusOr<std::string> LoadRunUrl(Connection& db, int64_t run);

}  // namespace crashdb
