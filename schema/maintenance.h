// Looking after the database.
#pragma once

#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "schema/connection.h"

namespace crashdb {

struct Contents {
  std::string server_version;
  int schema_version = 0;  // The counts are 0 unless this is the current one.
  int64_t bytes = 0;
  int64_t runs = 0;
  int64_t logs = 0;
  int64_t issues = 0;
  int64_t crashes = 0;  // Pruned ones included.
  int64_t commits = 0;
};

absl::StatusOr<Contents> CountContents(Connection& db);

struct Pruned {
  int64_t crashes = 0;
  int64_t traces = 0;
};

// Deletes the crashes of runs older than `before`, and the traces and excerpts that only they had.
// Runs, logs, sightings and one trace for each signature stay, so counts, ids and first-seen
// answers do not change. It works in steps, between which other writers get their turn.
absl::StatusOr<Pruned> Prune(Connection& db, absl::Time before);

// Vacuums the tables that have doubled in size, and updates the planner's statistics of them.
// Autovacuum would, but only minutes later, and the embedded server may have stopped by then.
absl::Status VacuumGrownTables(Connection& db);

}  // namespace crashdb
