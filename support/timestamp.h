#pragma once

#include <string>

#include "absl/time/time.h"
#include "support/status.h"

namespace crashdb {

// Reads a time as people type it: an age before `now` ("7d", "36h", "2 weeks ago", "yesterday"), a
// date ("2026-03-02", "2026/3/2", "2 March 2026", "Mar 2, 2026"), or RFC 3339 with "T" or a space.
// A time with no zone is UTC. "01/02/2026" is ambiguous, and refused with InvalidArgument like any
// other mistake.
absl::StatusOr<absl::Time> ParseTimestamp(absl::string_view text, absl::Time now);

// RFC 3339 in UTC, to the second.
std::string FormatTimestamp(absl::Time time);

}  // namespace crashdb
