#pragma once

#include "ingest/source/byte_stream.h"
#include "ingest/source/logs.h"

namespace crashdb {

// Hashes, decodes, scans and signs one unpacked log after another. For use by one thread.
class LogReader {
 public:
  // Both arguments must outlive the reader.
  LogReader(const Rules& rules, const ScanOptions& options)
      : rules_(rules), options_(options), scanner_(rules) {}

  // Fills in `log`, of which the path index, source and name are set.
  void Read(StreamPtr bytes, ScannedLog& log);

 private:
  absl::Status Scan(ByteStream& text, ScanResult& result);

  const Rules& rules_;
  const ScanOptions& options_;
  Scanner scanner_;
};

}  // namespace crashdb
