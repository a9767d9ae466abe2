#pragma once

#include <cstdint>
#include <vector>

#include "schema/connection.h"
#include "signature/match.h"
#include "support/status.h"

namespace crashdb {

// The ids of the regressed issues, ascending. Nothing stores this status, because a stored flag
// would go stale when commits arrive after their runs.
absl::StatusOr<std::vector<IssueId>> RegressedIssues(Connection& db);

// Those for which one of `runs` shows the regression.
absl::StatusOr<std::vector<IssueId>> RegressedIssues(Connection& db,
                                                     const std::vector<int64_t>& runs);

}  // namespace crashdb
