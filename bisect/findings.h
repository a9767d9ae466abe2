// From a conclusion to a result that a person can act on.
#pragma once

#include "bisect/inquiry.h"

namespace crashdb {

// Leaves the counts of runs and builds, and the logs, to the caller.
absl::StatusOr<BisectResult> DescribeFindings(const Brief& brief, const Inquiry& inquiry,
                                              const Conclusion& conclusion);

}  // namespace crashdb
