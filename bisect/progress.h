// From an unfinished search to what a terminal shows of it.
#pragma once

#include <vector>

#include "bisect/inquiry.h"

namespace crashdb {

// `probes` are about to start. Leaves the counts of runs and builds to the caller.
BisectProgress DescribeProgress(const Brief& brief, const Inquiry& inquiry,
                                const std::vector<Probe>& probes);

}  // namespace crashdb
