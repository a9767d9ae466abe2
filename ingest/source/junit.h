// JUnit XML reports, as written by pytest, GoogleTest, CTest, Surefire and others.
#pragma once

#include <cstddef>

#include "ingest/scanner/scanner.h"
#include "ingest/source/byte_stream.h"

namespace crashdb {

// A report is parsed whole.
inline constexpr size_t kMaxJUnitBytes = 32 << 20;

// Whether `text` starts as a report does. Consumes nothing.
bool IsJUnit(ByteStream& text);

// Scans each test's output and failure text under the test's name. Lines are those of the XML. If
// the report is damaged, `result` still holds what came before the damage.
absl::Status ScanJUnit(ByteStream& text, Scanner& scanner, ScanResult& result);

}  // namespace crashdb
