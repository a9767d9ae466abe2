// The processes of the embedded server. They outlive their starter, which is why they do not go
// through support/process.h.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "support/status.h"

namespace crashdb {

// How a launched program names Launch::home. Unlike the folder's real path, this fits in a socket
// address, and works for an account that may not enter the folders above it.
inline constexpr char kLaunchHome[] = "/proc/self/fd/3";

// While a file of this name is in Launch::home, the server is to stop.
inline constexpr char kStopRequest[] = "stop";

// A program inherits these three descriptors and no other: a pipe that it held would hang its
// starter's pipeline.
struct Launch {
  std::vector<std::string> argv;
  uid_t uid = 0;
  gid_t gid = 0;
  int log = -1;   // Its stdout and stderr.
  int home = -1;  // A folder of its own.
  int lock = -1;  // Stays locked until the program and all its children are gone.
};

// Runs a program to its end, and returns whether it succeeded.
absl::StatusOr<bool> RunToEnd(const Launch& launch);

// Starts postgres as the child of a detached supervisor, and returns at once. The supervisor stops
// it on request, when `lease` is deleted, or when nobody has locked or touched `lease` for `idle`.
// If the supervisor is killed, postgres shuts down too.
absl::Status StartSupervised(const Launch& launch, int lease, absl::Duration idle);

}  // namespace crashdb
