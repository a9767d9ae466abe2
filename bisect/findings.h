// From a conclusion to a result that a person can act on.
#pragma once

#include <optional>

#include "bisect/inquiry.h"

namespace crashdb {

// Leaves the counts of runs and builds, and the logs, to the caller.
absl::StatusOr<BisectResult> DescribeFindings(const Brief& brief, const Inquiry& inquiry,
                                              const Conclusion& conclusion);

// A later commit at which the culprit's crash seems to be gone: its revert, or one that passed too
// often. The crash at the tip then has a later cause.
std::optional<CommitIndex> FindGap(const Repository& repository, const Inquiry& inquiry,
                                   CommitIndex culprit);

}  // namespace crashdb
