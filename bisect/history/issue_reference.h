// What users type as ISSUE: an id ("12", "#12"), the start of a signature, or a log.
#pragma once

#include <string>
#include <vector>

#include "schema/connection.h"
#include "signature/match.h"
#include "support/status.h"

namespace crashdb {

struct NamedIssues {
  std::vector<IssueId> ids;  // A merged id gives the issue that answers for it.
  // Only for a log: a sentence for each crash that has no issue, or one that it shows no crash.
  std::vector<std::string> unmatched;
};

// Stores nothing. An id or signature that does not exist is NotFound.
absl::StatusOr<NamedIssues> FindIssues(Connection& db, const std::string& reference);

// For a command that acts on one issue: a log that shows none, or several, is an error.
absl::StatusOr<IssueId> FindIssue(Connection& db, const std::string& reference);

}  // namespace crashdb
