#pragma once

#include <span>
#include <vector>

#include "ingest/scanner/triggers.h"

namespace crashdb {

// Appends a report for each header that line `at` is, trying those whose triggers are in `hits`.
void ReadHeaders(const Stream& stream, size_t at, std::span<const LineHit> hits,
                 const Triggers& triggers, std::vector<Report>& reports);

}  // namespace crashdb
