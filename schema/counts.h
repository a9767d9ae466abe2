// Keeps sightings, and the counts on issues that sum them up. Everything here needs the write lock.
#pragma once

#include <cstdint>
#include <vector>

#include "schema/connection.h"
#include "schema/signatures.h"

namespace crashdb {

// One crash in one run.
struct CrashInRun {
  Filed filed;
  int64_t run_id = 0;
};

// Counts new crashes, at a cost that does not grow with what is stored.
absl::Status AddSightings(Connection& db, const std::vector<CrashInRun>& sightings);

// Takes back crashes that were counted; `filed.issue` is not used. Recount must follow.
absl::Status RemoveSightings(Connection& db, const std::vector<CrashInRun>& sightings);

// Sums the counts of issues anew from their sightings.
absl::Status Recount(Connection& db, const std::vector<IssueId>& issues);
absl::Status RecountIssuesOfRuns(Connection& db, const std::vector<int64_t>& runs);

}  // namespace crashdb
