// Writes runs. Everything here needs the write lock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/connection.h"
#include "signature/rules.h"
#include "support/hash.h"

namespace crashdb {

// What one log says of its run. Empty text is stored as NULL.
struct RunRow {
  int64_t id = 0;              // 0 to have StoreRuns find or make it.
  std::optional<Hash128> key;  // Rows with the same key are the same run.
  std::string name;
  int64_t attempt = 1;
  std::string job;
  std::string commit;
  std::string base;
  std::string branch;
  std::string url;
  absl::Time time;
  std::optional<bool> passed;  // A first guess, which spares SettleOutcomes most of its writing.
};

// Returns each row's id. Where several logs speak of one run, it gets the earliest time, and the
// base, branch and URL of any that has one.
absl::StatusOr<std::vector<int64_t>> StoreRuns(Connection& db, const std::vector<RunRow>& runs,
                                               const Rules& rules);

// Derives the outcomes of these runs from those of their logs.
absl::Status SettleOutcomes(Connection& db, const std::vector<int64_t>& runs);

// Pools every run's job anew.
absl::Status PoolJobs(Connection& db, const Rules& rules);

// Some CI systems print only the start of a commit's hash. This completes those that exactly one
// stored commit has. It takes the write lock itself, if there are any.
absl::Status CompleteShortHashes(Connection& db);

// How many of these runs name a commit that is not in the stored graph. Needs no lock.
absl::StatusOr<int64_t> CountUnplacedRuns(Connection& db, const std::vector<int64_t>& runs);

}  // namespace crashdb
