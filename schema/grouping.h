// The whole grouping, as regroup reads and rewrites it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schema/connection.h"
#include "schema/corrections.h"
#include "schema/signatures.h"

namespace crashdb {

// The crashes of one signature that have the same trace and test, and so are signed alike. Pruned
// crashes count under their signature's first specimen, which is all that is left of them.
struct Usage {
  int64_t signature_id = 0;
  Specimen specimen;
  int64_t crashes = 0;
};

struct StoredIssue {
  IssueLabel row;
  IssueId merged_into = 0;
  std::string triage;  // Equal for issues with the same state and fix.
};

struct Grouping {
  std::vector<StoredIssue> issues;       // By id.
  std::vector<SignatureRow> signatures;  // By id.
  std::vector<Usage> usages;             // By their oldest crash.
};

struct GroupingChange {
  // A usage, and the signature that its crashes get.
  std::vector<std::pair<Usage, int64_t>> moves;
  // A signature that ends, and the one that inherits its pruned crashes.
  std::vector<std::pair<int64_t, int64_t>> heirs;
  std::vector<SignatureRow> signatures;  // New or changed.
  std::vector<IssueLabel> issues;        // New, changed or revived.
  std::vector<Merger> mergers;
  std::vector<IssueId> recount;
};

absl::StatusOr<Grouping> LoadGrouping(Connection& db);

// Needs the write lock, held since LoadGrouping.
absl::Status ChangeGrouping(Connection& db, const GroupingChange& change);

// Shows waiting writers that the holder of the lock is still at work.
absl::Status KeepAlive(Connection& db);

}  // namespace crashdb
