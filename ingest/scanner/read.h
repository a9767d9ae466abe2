#pragma once

#include <vector>

#include "ingest/scanner/report.h"
#include "ingest/scanner/triggers.h"

namespace crashdb {

// Of one window. Only lines of a few bytes, each of them a report, can reach it.
inline constexpr size_t kMaxReports = 30'000;

// Appends what the formats make of a stream's lines, in no particular order, until there are
// kMaxReports.
void ReadStream(Stream& stream, const Triggers& triggers, std::vector<Report>& reports);

}  // namespace crashdb
