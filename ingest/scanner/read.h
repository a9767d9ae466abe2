#pragma once

#include <vector>

#include "ingest/scanner/report.h"
#include "ingest/scanner/triggers.h"

namespace crashdb {

// Appends what the formats make of a stream's lines, in no particular order.
void ReadStream(Stream& stream, const Triggers& triggers, std::vector<Report>& reports);

}  // namespace crashdb
