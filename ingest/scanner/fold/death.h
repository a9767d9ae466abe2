#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ingest/scanner/fold/habits.h"
#include "ingest/scanner/report.h"

namespace crashdb {

// The reports of one death, while a log is being read.
struct Death {
  // Of the threads that were printed, the likeliest to have crashed so far.
  struct Stack {
    std::vector<Frame> frames;
    int rank = -1;
  };

  Report head;  // The first report, completed by the later ones. Its frames are kept below.
  Stack native;
  Stack interpreted;
  std::vector<std::string> formats;  // Of the signals and echoes that it has taken in.
  std::string alias;                 // A runner's own name for the test, such as ctest's.
  std::string late_test;             // Announced right after it, and never heard of again.
  absl::flat_hash_set<std::string> consequences;  // Tests that failed only because of it.
  int64_t epoch = 0;        // Deaths of one epoch were in one test of one process.
  bool backtraced = false;  // A debugger has printed a whole stack of it.
  bool ended = false;       // Its process is known to be gone.
  bool confirmed = false;   // A failure followed, so it was not handled after all.
  bool outlived = false;    // It was in no test, and tests passed after it.
  bool retracted = false;   // A pass showed that it was handled or expected.

  bool has_stack() const { return !native.frames.empty() || !interpreted.frames.empty(); }
  bool has_seen(const std::string& format) const { return std::ranges::count(formats, format) > 0; }
  void See(const std::string& format) {
    if (!has_seen(format)) formats.push_back(format);
  }
  bool is_memory_finding() const { return HasHabit(head.trace.format, Habit::kChecksMemory); }
};

// How many lines `report` lies past the last that is known of `death`.
inline int64_t Gap(const Death& death, const Report& report) {
  return report.place - death.head.last_place;
}

// Distances in lines.
inline constexpr int64_t kAdjacent = 3;
inline constexpr int64_t kClose = 12;
inline constexpr int64_t kNear = 40;
inline constexpr int64_t kFar = 200;  // A debugger session, or the preamble of a crash report.

}  // namespace crashdb
