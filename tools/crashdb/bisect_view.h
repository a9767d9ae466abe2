// How a bisection looks while it runs, and when it is done.
#pragma once

#include <string>

#include "bisect/bisection.h"
#include "tools/crashdb/output.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {

// On a terminal it redraws `live`. Elsewhere it prints one line for each probe.
BisectListener ProgressListener(LiveBlock& live);

// "found", "range", "not-reproduced" or "good-is-bad".
std::string StatusName(const BisectResult& result);

Json BisectJson(const BisectResult& result);
std::string BisectText(const BisectResult& result, const Repository& repository,
                       const BisectOptions& options);

}  // namespace crashdb
