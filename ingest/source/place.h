// What unpacking keeps track of: where some bytes lie, where their logs go, and the limits.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/source/files.h"
#include "ingest/source/log_reader.h"
#include "ingest/source/logs.h"
#include "ingest/source/work_queue.h"
#include "support/file.h"

namespace crashdb {

// Layers around one log. A .tar.gz has two.
inline constexpr int kMaxNesting = 8;

// All the layers of one file together may unpack to kFreeExpansion bytes, plus kMaxExpansionRatio
// times the file's size. That is more than a .gz, .zip or .tar.gz can reach.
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

// An open file, shared by all that is unpacked from it.
struct Origin {
  Origin(const InputFile& file, ScanSession& session) : file(file), session(session) {}

  void CountRead(uint64_t bytes);
  // These fail when unpacking must end.
  absl::Status CountUnpacked(uint64_t bytes);
  absl::Status CountMember();

  const InputFile& file;
  ScanSession& session;
  Descriptor descriptor;
  std::atomic<uint64_t> bytes_read = 0;
  std::atomic<uint64_t> bytes_unpacked = 0;
};

struct Place {
  // The place of a member of the archive that lies here.
  Place Member(const std::string& member) const;

  // `stream`, counted toward the file's limit.
  StreamPtr Metered(StreamPtr stream) const;

  // A log that has this place's names and no content yet.
  ScannedLog NewLog() const;
  void Deliver(ScannedLog log, Worker& worker) const;
  // Delivers a log that is nothing but `error`, which names the source.
  void Fail(const absl::Status& error, Executor& executor) const;

  std::shared_ptr<Origin> origin;
  std::string source;
  std::string name;
  bool name_leads_members = true;  // Not for a given archive: it stands for a given folder.
  int depth = 0;
  GitHubRole role;
  std::function<void(ScannedLog)> deliver;
};

}  // namespace crashdb
