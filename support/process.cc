#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "support/file.h"
#include "support/process_keeper.h"

namespace crashdb {
namespace {

// How often the timeout and the cancel flag are looked at.
constexpr int kPollMilliseconds = 20;

// Our end and the keeper's end of a pipe or socket.
struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

struct Channels {
  Channel out;
  Channel err;
  Channel socket;
};

absl::StatusOr<Channels> OpenChannels() {
  Channels channels;
  for (Channel* channel : {&channels.out, &channels.err, &channels.socket}) {
    std::array<int, 2> ends{};
    const int failed = channel == &channels.socket
                           ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data())
                           : pipe2(ends.data(), O_CLOEXEC);
    if (failed != 0) return ErrnoError("cannot make a pipe");
    *channel = {.ours = Descriptor(ends[0]), .theirs = Descriptor(ends[1])};
  }
  return channels;
}

std::vector<std::string> ChangedEnvironment(const EnvironmentChanges& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!changes.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(absl::StrCat(name, "=", *value));
  }
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

absl::StatusOr<pid_t> StartKeeper(const ProcessOptions& options, Channels& channels) {
  std::vector<std::string> argv = options.argv;
  std::vector<std::string> environment = ChangedEnvironment(options.env);
  KeeperPlan plan{.argv = NullTerminated(argv),
                  .envp = NullTerminated(environment),
                  .open_descriptors = options.keep_descriptors,
                  .out = channels.out.theirs.get(),
                  .err = (options.merge_stderr ? channels.out : channels.err).theirs.get(),
                  .socket = channels.socket.theirs.get()};
  plan.open_descriptors.insert(plan.open_descriptors.end(), {plan.out, plan.err, plan.socket});
  std::ranges::sort(plan.open_descriptors);

  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t keeper = fork();
  if (keeper == 0) RunKeeper(options, plan);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (keeper < 0) return ErrnoError(absl::StrCat("cannot start ", argv[0]));
  for (Channel* channel : {&channels.out, &channels.err, &channels.socket}) channel->theirs.Close();
  return keeper;
}

// Our side of a running command.
class Watcher {
 public:
  Watcher(const ProcessOptions& options, Channels& channels)
      : options_(options), channels_(channels) {
    if (!options.timeout_starts_with_stdout) StartClock();
  }

  absl::StatusOr<ProcessResult> Watch() {
    while (channels_.socket.ours.valid()) {
      std::array<pollfd, 3> events = {{{channels_.out.ours.get(), POLLIN, 0},
                                       {channels_.err.ours.get(), POLLIN, 0},
                                       {channels_.socket.ours.get(), POLLIN, 0}}};
      poll(events.data(), events.size(), kPollMilliseconds);
      if (events[0].revents != 0) ReadOutput(OutputStream::kStdout);
      if (events[1].revents != 0) ReadOutput(OutputStream::kStderr);
      if (events[2].revents != 0) {
        ReadMessage();
      } else {
        StopIfDue();
      }
    }
    Drain(OutputStream::kStdout);
    Drain(OutputStream::kStderr);
    RETURN_IF_ERROR(start_);
    return std::move(result_);
  }

 private:
  void StartClock() { deadline_ = std::min(deadline_, absl::Now() + options_.timeout); }

  Descriptor& Pipe(OutputStream stream) {
    return (stream == OutputStream::kStdout ? channels_.out : channels_.err).ours;
  }

  ssize_t ReadOutput(OutputStream stream) {
    const ssize_t size = read(Pipe(stream).get(), buffer_.data(), buffer_.size());
    if (size == 0) Pipe(stream).Close();
    if (size <= 0) return 0;
    if (stream == OutputStream::kStdout) StartClock();
    if (options_.on_output) {
      options_.on_output(stream, absl::string_view(buffer_.data(), size));
    } else {
      (stream == OutputStream::kStdout ? result_.out : result_.err).append(buffer_.data(), size);
    }
    return size;
  }

  // Reads only what is in the pipe now, since a grandchild may write for ever.
  void Drain(OutputStream stream) {
    int waiting = 0;
    if (Pipe(stream).valid()) ioctl(Pipe(stream).get(), FIONREAD, &waiting);
    while (waiting > 0 && Pipe(stream).valid()) waiting -= ReadOutput(stream);
  }

  void ReadMessage() {
    KeeperMessage message;
    const ssize_t size = read(channels_.socket.ours.get(), &message, sizeof message);
    if (size < 0 && errno == EINTR) return;
    // A keeper that vanished without a word was killed.
    if (size <= 0) message = {.type = KeeperMessage::kEnded, .value = SIGKILL};
    switch (message.type) {
      case KeeperMessage::kStarted:
        if (options_.on_start) options_.on_start(message.value);
        break;
      case KeeperMessage::kCannotEnterCwd:
        FailToStart(absl::StrCat("cannot enter ", options_.cwd), message.value);
        break;
      case KeeperMessage::kCannotStart:
        FailToStart(absl::StrCat("cannot start ", options_.argv[0]), message.value);
        break;
      case KeeperMessage::kEnded:
        result_.signal = WIFSIGNALED(message.value) ? WTERMSIG(message.value) : 0;
        result_.exit_status =
            result_.signal != 0 ? 128 + result_.signal : WEXITSTATUS(message.value);
        channels_.socket.ours.Close();
        break;
    }
  }

  void FailToStart(absl::string_view what, int error) {
    start_ = absl::Status(
        error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kPermissionDenied,
        absl::StrCat(what, ": ", std::generic_category().message(error)));
  }

  void StopIfDue() {
    if (result_.timed_out || result_.cancelled) return;
    result_.cancelled = options_.cancel != nullptr && *options_.cancel;
    result_.timed_out = !result_.cancelled && absl::Now() >= deadline_;
    if (result_.timed_out || result_.cancelled) shutdown(channels_.socket.ours.get(), SHUT_WR);
  }

  const ProcessOptions& options_;
  Channels& channels_;
  absl::Time deadline_ = absl::InfiniteFuture();
  absl::Status start_;
  ProcessResult result_;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
};

}  // namespace

absl::StatusOr<ProcessResult> RunProcess(const ProcessOptions& options) {
  if (options.argv.empty()) return absl::InvalidArgumentError("no command to run");
  ASSIGN_OR_RETURN(Channels channels, OpenChannels());
  ASSIGN_OR_RETURN(const pid_t keeper, StartKeeper(options, channels));
  absl::StatusOr<ProcessResult> result = Watcher(options, channels).Watch();
  while (waitpid(keeper, nullptr, 0) < 0 && errno == EINTR) {
  }
  return result;
}

absl::StatusOr<std::string> RunAndCapture(const ProcessOptions& options) {
  ASSIGN_OR_RETURN(ProcessResult result, RunProcess(options));
  if (result.ok()) return std::move(result.out);
  if (result.cancelled) return absl::CancelledError("interrupted");
  constexpr size_t kQuoted = 1000;
  absl::string_view said = absl::StripAsciiWhitespace(result.err.empty() ? result.out : result.err);
  if (said.size() > kQuoted) said.remove_prefix(said.size() - kQuoted);
  return absl::UnknownError(absl::StrCat(options.argv[0], " ended with ", DescribeEnding(result),
                                         said.empty() ? "" : ": ", said));
}

std::string DescribeEnding(const ProcessResult& result) {
  if (result.timed_out) return "a timeout";
  if (result.signal == 0) return absl::StrCat("exit status ", result.exit_status);
  return absl::StrCat("signal ", result.signal, " (", strsignal(result.signal), ")");
}

std::string ShellQuote(absl::string_view word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("%+,-./:=@_", c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'");
}

std::string ShellJoin(const std::vector<std::string>& words) {
  return absl::StrJoin(words, " ",
                       [](std::string* out, const std::string& word) { *out += ShellQuote(word); });
}

}  // namespace crashdb
