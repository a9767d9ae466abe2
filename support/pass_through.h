// Runs a command as if it stood in this process's place, and listens to what it prints.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "support/process.h"

namespace crashdb {

struct PassedThrough {
  ProcessResult result;
  pid_t pid = 0;
  bool interrupted = false;  // Whether it was told to stop, through us or from the terminal.
};

// The command gets our stdin, inherited descriptors and signals, and its output goes to ours.
// `listen` gets that output too, in whole lines as far as it comes in lines.
//
// From here on, signals no longer end this process. Those that come after the command has ended
// set SignalledLate().
absl::StatusOr<PassedThrough> PassThrough(const std::vector<std::string>& argv,
                                          const std::function<void(absl::string_view)>& listen);

const std::atomic<bool>& SignalledLate();

}  // namespace crashdb
