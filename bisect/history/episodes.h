// Tells a flaky crash from one that came, went and came back. Pure.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/types/span.h"
#include "bisect/history/culprits.h"

namespace crashdb {

// A stretch of runs that starts and ends with a crash.
struct Stretch {
  size_t first = 0;  // Positions in the list of runs, inclusive.
  size_t last = 0;
  int crashed = 0;
  int clean = 0;
};

// Divides runs, which are in the order of their commits, wherever a row of clean runs is too long
// to be luck at the crash rate on its two sides.
std::vector<Stretch> FindEpisodes(absl::Span<const CommitRuns> runs);

// Whether `clean` runs in a row after `episode` show that the crash has gone.
bool HasEnded(const Stretch& episode, int clean);

}  // namespace crashdb
