#include "support/process_keeper.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <string_view>

namespace crashdb {
namespace {

constexpr int kPollMilliseconds = 5;

void Send(int socket, KeeperMessage::Type type, int value) {
  const KeeperMessage message{.type = type, .value = value};
  send(socket, &message, sizeof message, MSG_NOSIGNAL);
}

[[noreturn]] void Fail(int socket, KeeperMessage::Type type) {
  Send(socket, type, errno);
  _exit(127);
}

// Zero if `text` does not start with a number.
int LeadingNumber(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Calls `visit(folder descriptor, name, number)` for each entry that is named
// by a positive number. Unlike readdir, it does not allocate.
template <typename Visit>
void ForEachNumberedEntry(const char* path, Visit visit) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) std::array<char, 8192> buffer{};
  ssize_t size = 0;
  while ((size = getdents64(folder, buffer.data(), buffer.size())) > 0) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<dirent64*>(buffer.data() + at);
      const int number = LeadingNumber(entry->d_name);
      if (number > 0) visit(folder, entry->d_name, number);
      at += entry->d_reclen;
    }
  }
  close(folder);
}

void CloseOtherDescriptors(const std::vector<int>& keep) {
  ForEachNumberedEntry("/proc/self/fd", [&](int folder, const char*, int fd) {
    if (fd > STDERR_FILENO && fd != folder && !std::binary_search(keep.begin(), keep.end(), fd)) {
      close(fd);
    }
  });
}

// Reads the fourth field of "pid (name) state parent ...".
pid_t ParentOf(int proc, const char* pid) {
  const int folder = openat(proc, pid, O_RDONLY | O_DIRECTORY);
  const int file = openat(folder, "stat", O_RDONLY);
  std::array<char, 128> buffer{};
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  close(folder);
  if (size <= 0) return 0;
  const std::string_view stat(buffer.data(), size);
  const size_t name_end = stat.rfind(')');
  if (name_end == std::string_view::npos || name_end + 4 > stat.size()) {
    return 0;
  }
  return LeadingNumber(stat.substr(name_end + 4));
}

[[noreturn]] void Exec(const ProcessOptions& options, KeeperPlan& plan) {
  if (!options.foreground) {
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  }
  dup2(plan.out, STDOUT_FILENO);
  dup2(plan.err, STDERR_FILENO);
  for (const int fd : options.keep_descriptors) fcntl(fd, F_SETFD, 0);
  if (!options.cwd.empty() && chdir(options.cwd.c_str()) != 0) {
    Fail(plan.socket, KeeperMessage::kCannotEnterCwd);
  }
  if (options.user && (setgroups(0, nullptr) != 0 || setgid(options.user->gid) != 0 ||
                       setuid(options.user->uid) != 0)) {
    Fail(plan.socket, KeeperMessage::kCannotStart);
  }
  // Our handlers must not run here, and an ignored SIGPIPE would be inherited.
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN || number == SIGPIPE) {
      action = {};
      sigaction(number, &action, nullptr);
    }
  }
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  environ = plan.envp.data();
  execvp(plan.argv[0], plan.argv.data());
  Fail(plan.socket, KeeperMessage::kCannotStart);
}

// The command and the orphans that the keeper has adopted.
class Family {
 public:
  explicit Family(pid_t command) : command_(command) {}

  int status() const { return status_; }

  // False if end-of-file on `socket` came before the command's end.
  bool WaitForCommand(int socket) {
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    std::array<pollfd, 2> events = {
        {{signalfd(-1, &child, SFD_NONBLOCK), POLLIN, 0}, {socket, POLLIN, 0}}};
    while (Reap() && !ended_) {
      if (events[1].revents != 0) return false;
      poll(events.data(), events.size(), -1);
      signalfd_siginfo info = {};
      [[maybe_unused]] const ssize_t size = read(events[0].fd, &info, sizeof info);
    }
    return true;
  }

  // Each death hands us that process's children, so the loop reaches them all.
  // It gives up on what even SIGKILL does not end, such as a stuck driver.
  void EndAll(absl::Duration grace) {
    if (!Reap()) return;
    kill(-command_, SIGTERM);
    const int64_t patient = grace / absl::Milliseconds(kPollMilliseconds);
    const int64_t limit = patient + (10'000 / kPollMilliseconds);
    for (int64_t round = 0; round < limit && Reap(); ++round) {
      SignalChildren(round < patient ? SIGTERM : SIGKILL);
      poll(nullptr, 0, kPollMilliseconds);
    }
  }

 private:
  // Collects the dead, and says whether anyone is left.
  bool Reap() {
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
      if (pid != command_) continue;
      status_ = status;
      ended_ = true;
    }
    return pid == 0;
  }

  void SignalChildren(int number) const {
    const pid_t self = getpid();
    ForEachNumberedEntry("/proc", [&](int proc, const char* name, pid_t pid) {
      if (ParentOf(proc, name) != self) return;
      // The command's group has had its SIGTERM, and may be cleaning up.
      if (number == SIGKILL || getpgid(pid) != command_) kill(pid, number);
    });
  }

  pid_t command_;
  int status_ = SIGKILL;
  bool ended_ = false;
};

}  // namespace

void RunKeeper(const ProcessOptions& options, KeeperPlan& plan) {
  // A session of its own lets the keeper outlive a kill of our process group.
  if (!options.foreground) setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const struct sigaction by_default = {};
  sigaction(SIGCHLD, &by_default, nullptr);
  CloseOtherDescriptors(plan.open_descriptors);

  const pid_t command = fork();
  if (command < 0) Fail(plan.socket, KeeperMessage::kCannotStart);
  if (command == 0) Exec(options, plan);
  close(plan.out);
  close(plan.err);
  Send(plan.socket, KeeperMessage::kStarted, command);

  Family family(command);
  if (!family.WaitForCommand(plan.socket) || options.end_leftovers) {
    family.EndAll(options.grace);
  }
  Send(plan.socket, KeeperMessage::kEnded, family.status());
  _exit(0);
}

}  // namespace crashdb
