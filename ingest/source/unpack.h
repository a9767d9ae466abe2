// Opens one file, takes off its layers of compression and archiving, and has each log scanned.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ingest/source/files.h"
#include "ingest/source/log_reader.h"
#include "ingest/source/logs.h"
#include "ingest/source/work_queue.h"

namespace crashdb {

// Layers around one log. A .tar.gz has two.
inline constexpr int kMaxNesting = 8;

// All the layers of one file together may unpack to kFreeExpansion bytes, plus kMaxExpansionRatio
// times the file's size. That is more than one layer of gzip or zip can reach.
inline constexpr uint64_t kFreeExpansion = uint64_t{1} << 30;
inline constexpr uint64_t kMaxExpansionRatio = 2500;

// What the threads of one ScanLogs call share.
struct ScanSession {
  const Rules& rules;
  const ScanOptions& options;
  std::function<void(ScannedLog)> deliver;        // Called on the caller's thread.
  std::vector<std::optional<LogReader>> readers;  // One for each worker.
  std::atomic<uint64_t> bytes_read = 0;           // Of the files as they are on disk.
  std::atomic<bool> stopping = false;
};

// Every log in `file`, and every error, reaches `session.deliver`.
void UnpackFile(const InputFile& file, ScanSession& session, Executor& executor);

}  // namespace crashdb
