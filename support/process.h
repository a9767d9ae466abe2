// Child processes.
//
// Each command runs under a small keeper process that adopts its orphans. That
// is how a timeout reaches a grandchild that called setsid, and how a command
// is ended even when this process is killed with SIGKILL. Linux only.

#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "support/status.h"

namespace crashdb {

enum class OutputStream { kStdout, kStderr };

// Changes to this process's environment. A variable with no value is removed.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

struct ProcessUser {
  uid_t uid = 0;
  gid_t gid = 0;
};

struct ProcessOptions {
  // The program is looked up in the PATH that the command will have.
  std::vector<std::string> argv = {};
  // Empty means this process's own. It is entered before `user` takes effect.
  std::string cwd = {};
  EnvironmentChanges env = {};
  // Who to run as. Only root can change user.
  std::optional<ProcessUser> user = {};
  // Inherited under the same numbers. No other descriptor above 2 is.
  std::vector<int> keep_descriptors = {};

  // Shares this process's stdin, terminal and process group. Otherwise stdin
  // is empty and Ctrl-C does not reach the command.
  bool foreground = false;
  // Sends stderr down stdout's pipe, which keeps the two in order.
  bool merge_stderr = false;
  // Ends whatever the command left running when it exited by itself.
  bool end_leftovers = false;

  // After `timeout`, or once `*cancel` is true, the command and all that it
  // started get SIGTERM, and SIGKILL after `grace`.
  absl::Duration timeout = absl::InfiniteDuration();
  const std::atomic<bool>* cancel = nullptr;
  absl::Duration grace = absl::Seconds(2);
  // For a command that first waits in a queue: `timeout` counts from its first output on stdout.
  bool timeout_starts_with_stdout = false;

  // Told the command's id, so that signals can be passed on.
  std::function<void(pid_t)> on_start = {};
  // Given the output as it arrives. Without it, the result holds the output.
  std::function<void(OutputStream, absl::string_view)> on_output = {};
};

struct ProcessResult {
  // As a shell reports it: 128 + `signal` if a signal ended the command.
  int exit_status = 0;
  int signal = 0;
  bool timed_out = false;
  bool cancelled = false;
  std::string out;
  std::string err;

  bool ok() const { return exit_status == 0 && !timed_out && !cancelled; }
};

// Runs a command and returns when it ends, even if a grandchild still holds its
// output open. It is an error only if the command could not start: NotFound if
// the program or `cwd` is missing, PermissionDenied if it is not executable.
// Thread-safe.
absl::StatusOr<ProcessResult> RunProcess(const ProcessOptions& options);

// Returns the stdout of a command that must succeed. If it does not, the error
// quotes the end of its stderr.
absl::StatusOr<std::string> RunAndCapture(const ProcessOptions& options);

// "exit status 3", "signal 11 (Segmentation fault)" or "a timeout".
std::string DescribeEnding(const ProcessResult& result);

// Quotes a word for a POSIX shell, if it needs it.
std::string ShellQuote(absl::string_view word);

// A command line that a POSIX shell splits back into `words`.
std::string ShellJoin(const std::vector<std::string>& words);

}  // namespace crashdb
