// Scans logs and stores them. While one batch is written, the next is scanned.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ingest/recorder/input.h"
#include "ingest/recorder/record.h"
#include "schema/database.h"

namespace crashdb {

struct IngestOptions {
  int threads = 0;  // 0 uses every core. The result is the same with any number.
  // The full hash for a short one that a log printed, or that same text if it is not known.
  std::function<std::string(const std::string&)> complete_hash = {};
  // Told at once of each log that cannot be read, or that went past a limit.
  std::function<void(absl::string_view)> warn = [](absl::string_view /*message*/) {};
  std::function<void(uint64_t done, uint64_t total)> progress = {};
};

struct Ingested {
  Recorded recorded;
  int64_t failed = 0;  // Logs that could not be read. Nothing of them is stored.
};

// Fails only if the database does. Calling it again then finishes the job.
absl::StatusOr<Ingested> Ingest(Database& db, const std::vector<Input>& inputs,
                                const IngestOptions& options);

}  // namespace crashdb
