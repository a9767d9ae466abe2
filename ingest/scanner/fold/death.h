#pragma once

#include <string>
#include <vector>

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
  std::vector<std::string> formats;       // Of the signals and echoes that it has taken in.
  std::string alias;                      // A runner's own name for the test, such as ctest's.
  std::vector<std::string> consequences;  // Tests that failed only because of it.
  int64_t epoch = 0;                      // Deaths of one epoch were in one test of one process.
  bool ended = false;                     // Its process is known to be gone.
  bool confirmed = false;                 // A failure followed, so it was not handled after all.
  bool retracted = false;                 // A pass followed.

  bool has_stack() const { return !native.frames.empty() || !interpreted.frames.empty(); }
  bool is_sanitizer_finding() const {
    return head.trace.format == "sanitizer" || head.trace.format == "valgrind";
  }
};

}  // namespace crashdb
