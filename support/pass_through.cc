#include "support/pass_through.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace crashdb {
namespace {

constexpr size_t kLongestHeldLine = 64 << 10;

std::atomic<pid_t> command_pid;
std::atomic<int> early_signal;  // One that came before the command had an id.
std::atomic<bool> signalled;

void Forward(int number, siginfo_t* info, void* /*context*/) {
  if (number != SIGUSR1 && number != SIGUSR2) signalled = true;
  if (info->si_code == SI_KERNEL) return;  // The terminal has told the whole process group.
  if (const pid_t pid = command_pid; pid > 0) {
    kill(pid, number);
  } else {
    early_signal = number;
  }
}

void ForwardSignals() {
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup; the command inherits that.
    action.sa_sigaction = Forward;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(number, &action, nullptr);
  }
  signal(SIGPIPE, SIG_IGN);
}

// Such as make's job server. Our own are all close-on-exec.
std::vector<int> InheritedDescriptors() {
  std::vector<int> inherited;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    int fd = 0;
    if (absl::SimpleAtoi(entry.path().filename().string(), &fd) && fd > STDERR_FILENO &&
        fcntl(fd, F_GETFD) == 0) {
      inherited.push_back(fd);
    }
  }
  return inherited;
}

bool OutputsAreOneFile() {
  struct stat out = {};
  struct stat err = {};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
         out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

// Some CI runners hand out non-blocking pipes.
void Relay(int fd, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN || errno == EINTR) {
      pollfd writable = {fd, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else {
      if (errno == EPIPE && command_pid > 0) kill(command_pid, SIGPIPE);
      return;
    }
  }
}

}  // namespace

absl::StatusOr<PassedThrough> PassThrough(const std::vector<std::string>& argv,
                                          const std::function<void(absl::string_view)>& listen) {
  PassedThrough passed;
  ProcessOptions options = {.argv = argv,
                            .keep_descriptors = InheritedDescriptors(),
                            .foreground = true,
                            .merge_stderr = OutputsAreOneFile()};
  options.on_start = [&](pid_t pid) {
    command_pid = passed.pid = pid;
    if (const int number = early_signal.exchange(0); number != 0) kill(pid, number);
  };
  // Each stream's unfinished line is held back, so that the other cannot cut into it.
  std::array<std::string, 2> unfinished;
  options.on_output = [&](OutputStream stream, absl::string_view bytes) {
    Relay(stream == OutputStream::kStdout ? STDOUT_FILENO : STDERR_FILENO, bytes);
    std::string& held = unfinished[static_cast<int>(stream)];
    absl::StrAppend(&held, bytes);
    size_t whole = held.rfind('\n') + 1;
    if (held.size() - whole > kLongestHeldLine) whole = held.size();
    listen(absl::string_view(held).substr(0, whole));
    held.erase(0, whole);
  };

  ForwardSignals();
  absl::StatusOr<ProcessResult> result = RunProcess(options);
  command_pid = 0;
  passed.interrupted = signalled.exchange(false);
  ASSIGN_OR_RETURN(passed.result, std::move(result));
  for (const std::string& line : unfinished) {
    if (!line.empty()) listen(line + "\n");
  }
  return passed;
}

const std::atomic<bool>& SignalledLate() { return signalled; }

}  // namespace crashdb
