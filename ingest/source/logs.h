// From the paths that users give to scanned logs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ingest/scanner/scanner.h"
#include "signature/rules.h"
#include "signature/sign.h"
#include "support/hash.h"
#include "support/status.h"

namespace crashdb {

struct ScannedLog {
  size_t path_index = 0;  // Which of the given paths it came from.
  std::string source;     // As given or found: "logs/run.zip!/job.txt".
  std::string name;       // Within the given path, the same whether packed or unpacked: "job.txt".
  absl::Status status;    // Not OK if the log was unreadable or damaged; the error names `source`.
  uint64_t size = 0;      // Of the unpacked content.
  Hash128 content;
  // The hashes of the content's first N bytes, for each N of ScanOptions::prefix_sizes up to
  // `size`.
  std::vector<Hash128> prefixes;
  ScanResult result;
  std::vector<Signing> signings;  // One for each crash.
};

struct ScanOptions {
  int threads = 0;       // 0 uses every core.
  bool identify = true;  // Otherwise a log's size and hashes are not worked out.
  // The ascending sizes of stored logs that this one may have grown from. Called on any thread.
  std::function<std::vector<uint64_t>(size_t path_index, const std::string& name)> prefix_sizes;
  // Bytes of input read, of `total` (0 if unknown). Called on the caller's thread.
  std::function<void(uint64_t done, uint64_t total)> progress;
};

// Calls `each` on the caller's thread, in an order that does not depend on the number of threads:
// that of `paths`, of names within a folder, and of storage within an archive. Stops only if `each`
// fails, and returns that error.
//
// In GitHub's logs of a run, `result.facts.job` comes from the file's name, and the per-step copies
// are left out. A damaged log keeps the crashes read before the damage, and never counts as passed.
absl::Status ScanLogs(const std::vector<std::string>& paths, const Rules& rules,
                      const ScanOptions& options,
                      const std::function<absl::Status(ScannedLog)>& each);

}  // namespace crashdb
