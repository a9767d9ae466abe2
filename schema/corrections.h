// Changes to the grouping other than filing new signatures.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "schema/connection.h"
#include "schema/signatures.h"

namespace crashdb {

struct Merger {
  IssueId merged = 0;
  IssueId kept = 0;
};

// These two are a person's corrections. They pin the signatures of every issue involved, so that
// regrouping leaves them be. Each takes the write lock.
//
// MergeIssues moves everything of `others` to `keep`, whose status stands. It returns the ids that
// were not part of it already.
absl::StatusOr<std::vector<IssueId>> MergeIssues(Connection& db, IssueId keep,
                                                 const std::vector<IssueId>& others);

// SplitIssue moves the signatures that start with `prefixes` out of `issue`, and returns their new
// issue. If they were an issue before a merge, that id comes back, with its status and links.
absl::StatusOr<IssueId> SplitIssue(Connection& db, IssueId issue,
                                   const std::vector<std::string>& prefixes);

// The rest needs the write lock.

// Has each merged id answer as its kept one, which gains its links. Moves no signature.
absl::Status RecordMergers(Connection& db, const std::vector<Merger>& mergers);

// A crash that was cut short at the end of a log gets another signature once the log has grown.
// For each pair of a signature that lost a crash and the issue that has the crash now (or 0), this
// drops the signature if it has no other, and merges its issue if that leaves it empty. Recounts.
absl::Status RetireSignatures(Connection& db,
                              const std::vector<std::pair<int64_t, IssueId>>& successors);

}  // namespace crashdb
