#include "bisect/history/regressions.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "bisect/history/historian.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

absl::StatusOr<std::vector<IssueId>> RegressedBy(Connection& db,
                                                 absl::FunctionRef<bool(const Sighting&)> counts) {
  std::vector<IssueId> ids;
  RETURN_IF_ERROR(WithSnapshot(db, [&]() -> absl::Status {
    // Usually there is none, and an ingest is spared loading the commit graph.
    ASSIGN_OR_RETURN(const std::vector<IssueId> candidates, MaybeRegressed(db));
    if (candidates.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Historian historian, Historian::Load(db));
    ASSIGN_OR_RETURN(const std::vector<Issue> regressed, historian.Regressed());
    for (const Issue& issue : regressed) {
      if (std::ranges::any_of(issue.past_fix, counts)) ids.push_back(issue.id);
    }
    return absl::OkStatus();
  }));
  return ids;
}

}  // namespace

absl::StatusOr<std::vector<IssueId>> RegressedIssues(Connection& db) {
  return RegressedBy(db, [](const Sighting&) { return true; });
}

absl::StatusOr<std::vector<IssueId>> RegressedIssues(Connection& db,
                                                     const std::vector<int64_t>& runs) {
  const absl::flat_hash_set<int64_t> ids(runs.begin(), runs.end());
  return RegressedBy(db, [&](const Sighting& sighting) { return ids.contains(sighting.run->id); });
}

}  // namespace crashdb
