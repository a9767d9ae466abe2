#pragma once

#include <cstdint>
#include <vector>

#include "ingest/recorder/batch.h"
#include "schema/database.h"
#include "signature/match.h"

namespace crashdb {

// What storing logs has changed.
struct Recorded {
  int64_t logs = 0;     // Newly stored.
  int64_t grown = 0;    // Those of them that replaced their start.
  int64_t skipped = 0;  // Stored already.
  int64_t crashes = 0;  // In the newly stored logs.
  int64_t without_commit = 0;
  int64_t without_outcome = 0;
  std::vector<IssueId> new_issues;
  std::vector<int64_t> runs;  // Of the newly stored logs.

  void Add(const Recorded& more);
};

// Stores the batch in one transaction, so each log is wholly stored or wholly absent. If the
// server is lost, it tries again.
absl::StatusOr<Recorded> Record(Database& db, Batch batch);

}  // namespace crashdb
