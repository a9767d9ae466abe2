// Logs and their crashes. The functions that write need the write lock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "schema/connection.h"
#include "schema/traces.h"
#include "support/hash.h"

namespace crashdb {

// A digest of the log's run, attempt, job, commit and name, and one of its content.
using LogIdentity = std::pair<Hash128, Hash128>;

struct StoredLog {
  int64_t id = 0;  // 0 if this is only the start of a log that has grown since.
  int64_t run_id = 0;
  int64_t crashes = 0;
};

struct LogRow {
  int64_t id = 0;
  int64_t run_id = 0;
  LogIdentity identity;
  uint64_t size = 0;
  std::string name;
  std::string source;
  std::optional<bool> passed;
  int64_t crashes = 0;
};

struct CrashRow {
  int64_t log_id = 0;
  int64_t line = 0;
  int64_t signature_id = 0;
  Specimen specimen;
};

// The ascending sizes of stored logs, by the names of their run and of the log.
using LogSizes = absl::flat_hash_map<std::pair<std::string, std::string>, std::vector<uint64_t>>;

// For these runs. The name "" stands for the most recent logs that have no run.
absl::StatusOr<LogSizes> LoadLogSizes(Connection& db, const std::vector<std::string>& runs);

// Those of `identities` that are stored.
absl::StatusOr<absl::flat_hash_map<LogIdentity, StoredLog>> FindLogs(
    Connection& db, const std::vector<LogIdentity>& identities);

// Adds logs. One whose id is taken has grown: it replaces that row, whose content stays known.
absl::Status SaveLogs(Connection& db, const std::vector<LogRow>& logs);

// Gives stored logs these outcomes, where they have none. Uses `id` and `passed`.
absl::Status FillOutcomes(Connection& db, const std::vector<LogRow>& logs);

// Notes logs that could not be read, so that their runs do not count as passed. A note goes when
// the log, or any part of the archive that it stands for, is among `read`.
absl::Status NoteUnreadLogs(Connection& db, const std::vector<LogRow>& unread,
                            const std::vector<LogRow>& read);

absl::Status InsertCrashes(Connection& db, const std::vector<CrashRow>& crashes);

// Deletes and returns the crashes of these logs.
absl::StatusOr<std::vector<CrashRow>> TakeCrashes(Connection& db, const std::vector<int64_t>& logs);

}  // namespace crashdb
