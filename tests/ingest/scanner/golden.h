// The logs in golden/. Each NAME.log has what must be read from it in NAME.expected.
#pragma once

#include <string>
#include <vector>

#include "ingest/scanner/scanner.h"

namespace crashdb {

struct Golden {
  std::string name;
  std::string text;  // In UTF-8.
};

// In name order.
const std::vector<Golden>& GoldenLogs();

// All that was read from a log, for people to compare.
std::string Describe(const ScanResult& result);

// The signature and title of each crash, which no wrapper may change.
std::vector<std::string> Signatures(const ScanResult& result);

// Scans with the built-in rules.
ScanResult Scan(absl::string_view text);

}  // namespace crashdb
