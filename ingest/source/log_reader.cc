#include "ingest/source/log_reader.h"

#include <utility>
#include <vector>

#include "ingest/source/decode.h"
#include "ingest/source/junit.h"

namespace crashdb {
namespace {

// Adds `piece` to the log's size and hash, noting the hash at each of `prefix_sizes` on the way.
void Identify(absl::string_view piece, const std::vector<uint64_t>& prefix_sizes, Hasher& hasher,
              ScannedLog& log) {
  const uint64_t end = log.size + piece.size();
  while (log.prefixes.size() < prefix_sizes.size() && prefix_sizes[log.prefixes.size()] <= end) {
    const uint64_t missing = prefix_sizes[log.prefixes.size()] - log.size;
    hasher.Add(piece.substr(0, missing));
    piece.remove_prefix(missing);
    log.size += missing;
    log.prefixes.push_back(hasher.Digest());
  }
  hasher.Add(piece);
  log.size = end;
}

}  // namespace

void LogReader::Read(StreamPtr bytes, ScannedLog& log) {
  std::vector<uint64_t> prefix_sizes;
  if (options_.prefix_sizes) prefix_sizes = options_.prefix_sizes(log.path_index, log.name);
  Hasher hasher;
  const StreamPtr text = AsUtf8(Watched(std::move(bytes), [&](absl::string_view piece) {
    if (options_.identify) Identify(piece, prefix_sizes, hasher, log);
    return absl::OkStatus();
  }));
  log.status = WithContext(Scan(*text, log.result), log.source);
  log.content = hasher.Digest();
  if (!log.status.ok() && log.result.facts.outcome == Outcome::kPassed) {
    log.result.facts.outcome = Outcome::kUnknown;
  }
  log.signings.reserve(log.result.crashes.size());
  for (const Crash& crash : log.result.crashes) {
    log.signings.push_back(Sign(crash.trace, crash.test, rules_));
  }
}

absl::Status LogReader::Scan(ByteStream& text, ScanResult& result) {
  if (IsJUnit(text)) return ScanJUnit(text, scanner_, result);
  absl::Status status = text.ForEachPiece([this](absl::string_view piece) {
    scanner_.Feed(piece);
    return absl::OkStatus();
  });
  result = scanner_.Finish();
  return status;
}

}  // namespace crashdb
