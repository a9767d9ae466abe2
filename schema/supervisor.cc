// The starter may have threads, so between fork() and exec() or _exit() this file makes system
// calls only, and allocates nothing.
#include "schema/supervisor.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

namespace crashdb {
namespace {

// The descriptors of a child, after stdin, stdout and stderr. Its lock is between the two.
constexpr int kHome = 3;
constexpr int kLease = 5;

constexpr int kTickMilliseconds = 50;
constexpr int kFastShutdown = SIGINT;
constexpr int kImmediateShutdown = SIGQUIT;
constexpr int kCloseRange = 436;  // The system call, on every architecture; old headers lack it.

std::vector<char*> Pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Leaves the starter's session, signal settings, folder and descriptors behind.
void Detach(const Launch& launch, int lease) {
  setsid();
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (chdir("/") != 0) _exit(1);

  int kept[] = {
      open("/dev/null", O_RDONLY), launch.log, launch.log, launch.home, launch.lock, lease};
  for (int& fd : kept) fd = fcntl(fd, F_DUPFD, kLease + 1);
  for (int fd = 0; fd <= kLease; ++fd) dup2(kept[fd], fd);
  if (syscall(kCloseRange, kLease + 1, ~0U, 0) != 0) {
    for (int fd = kLease + 1, end = getdtablesize(); fd < end; ++fd) close(fd);
  }
}

[[noreturn]] void Exec(const Launch& launch, char* const* argv) {
  close(kLease);
  const pid_t parent = getppid();
  const bool became_owner =
      geteuid() == launch.uid ||
      (setgroups(0, nullptr) == 0 && setgid(launch.gid) == 0 && setuid(launch.uid) == 0);
  // Changing the user would clear this setting.
  if (became_owner && prctl(PR_SET_PDEATHSIG, kFastShutdown) == 0 && getppid() == parent) {
    char locale[] = "LC_ALL=C";
    char path[] = "PATH=/usr/bin:/bin";
    char* const environment[] = {locale, path, nullptr};
    execve(argv[0], argv, environment);
  }
  const char* program = argv[0];
  for (const char* part : {"FATAL: its account cannot run ", program, "\n"}) {
    if (write(STDERR_FILENO, part, strlen(part)) < 0) break;
  }
  _exit(1);
}

// Returns the signal to stop the server with, or 0 if it has ended by itself.
int Watch(pid_t server, int64_t idle_ticks) {
  timespec touched{};
  for (int64_t ticks = 0; waitpid(server, nullptr, WNOHANG) == 0; ++ticks) {
    struct stat lease{};
    if (fstat(kLease, &lease) != 0 || lease.st_nlink == 0) return kImmediateShutdown;
    if (faccessat(kHome, kStopRequest, F_OK, 0) == 0) return kFastShutdown;

    const bool in_use = flock(kLease, LOCK_EX | LOCK_NB) != 0;
    if (in_use || lease.st_mtim.tv_sec != touched.tv_sec) ticks = 0;
    if (ticks > idle_ticks) return kFastShutdown;  // Newcomers wait for the lease until we exit.
    flock(kLease, LOCK_UN);
    touched = lease.st_mtim;
    poll(nullptr, 0, kTickMilliseconds);
  }
  return 0;
}

[[noreturn]] void Supervise(const Launch& launch, char* const* argv, int64_t idle_ticks) {
  prctl(PR_SET_NAME, "crashdb-server");
  const pid_t server = fork();
  if (server == 0) Exec(launch, argv);
  if (server < 0) _exit(1);
  if (const int shutdown = Watch(server, idle_ticks); shutdown != 0) {
    kill(server, shutdown);
    waitpid(server, nullptr, 0);
  }
  _exit(0);
}

absl::StatusOr<bool> Succeeds(pid_t child) {
  if (child < 0) return ErrnoError("cannot start a process");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

absl::StatusOr<bool> RunToEnd(const Launch& launch) {
  const std::vector<char*> argv = Pointers(launch.argv);
  const pid_t child = fork();
  if (child == 0) {
    Detach(launch, /*lease=*/-1);
    Exec(launch, argv.data());
  }
  return Succeeds(child);
}

absl::Status StartSupervised(const Launch& launch, int lease, absl::Duration idle) {
  const std::vector<char*> argv = Pointers(launch.argv);
  const int64_t idle_ticks = idle / absl::Milliseconds(kTickMilliseconds);
  const pid_t child = fork();
  if (child == 0) {
    Detach(launch, lease);
    if (fork() == 0) Supervise(launch, argv.data(), idle_ticks);
    _exit(0);
  }
  return Succeeds(child).status();
}

}  // namespace crashdb
