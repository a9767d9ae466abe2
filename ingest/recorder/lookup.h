// Asks the stored grouping about a crash or an issue, and stores nothing.
#pragma once

#include <vector>

#include "schema/connection.h"
#include "signature/match.h"
#include "signature/sign.h"

namespace crashdb {

// The issue that ingest would file this crash under, if any, and the near misses. `signing` must be
// made with LoadRules(db). Fails if the stored signatures are another release's.
absl::StatusOr<Matched> MatchStored(Connection& db, const Signing& signing);

// The other issues that are most like `issue`, the nearest first.
absl::StatusOr<std::vector<Similar>> SimilarIssues(Connection& db, IssueId issue);

}  // namespace crashdb
