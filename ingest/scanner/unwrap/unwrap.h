// Undoes what CI systems, launchers and pasting did to a window of a log.
#pragma once

#include <vector>

#include "ingest/scanner/triggers.h"
#include "ingest/scanner/unwrap/piece.h"
#include "ingest/scanner/window.h"

namespace crashdb {

// The streams' text lives in `store`.
std::vector<Stream> Unwrap(const Window& window, const Triggers& triggers, int64_t first_place,
                           TextStore& store);

}  // namespace crashdb
