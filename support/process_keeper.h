// The keeper: the half of RunProcess that runs between fork and exec.

#pragma once

#include <vector>

#include "support/process.h"

namespace crashdb {

// What the keeper tells RunProcess over their socket.
struct KeeperMessage {
  enum Type { kStarted, kCannotEnterCwd, kCannotStart, kEnded };
  Type type = kEnded;
  int value = 0;  // The pid, an errno, or the wait status.
};

// Everything is prepared before the fork, since the child of a threaded process
// may not allocate.
struct KeeperPlan {
  std::vector<char*> argv;
  std::vector<char*> envp;
  // Ascending: the three below, and ProcessOptions::keep_descriptors.
  std::vector<int> open_descriptors;
  int out = -1;
  int err = -1;
  // The keeper ends the command when it reads end-of-file here.
  int socket = -1;
};

// Starts the command, waits for it, reports, and exits. Call it in a fresh
// child that has all signals blocked.
[[noreturn]] void RunKeeper(const ProcessOptions& options, KeeperPlan& plan);

}  // namespace crashdb
