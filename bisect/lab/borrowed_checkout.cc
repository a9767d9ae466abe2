#include "bisect/lab/borrowed_checkout.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"

namespace crashdb {
namespace {

// The arguments are the note, the branch, and the words that run git. It tries again because
// another git, ended at the same moment, may still hold the index. --force overwrites only what the
// branch tracks, and so no file of the user's.
constexpr absl::string_view kWatchdog = R"(
note=$1 head=$2; shift 2
trap 'trap "" TERM PIPE' TERM
sleep infinity & echo ready; wait
for pause in 0.1 1 5; do
  sleep $pause
  if said=$("$@" checkout -q --force "$head" -- 2>&1 &&
            "$@" submodule update --quiet --force --checkout --recursive 2>&1); then
    : >"$note"; exit
  fi
done
echo "$said" >&2; exit 1
)";

std::string NotePath(const std::string& git_dir) { return git_dir + "/crashdb-in-place"; }

// Waits a little, since the watchdog of a bisection that was just killed holds the lock.
absl::StatusOr<Descriptor> LockNote(const std::string& git_dir) {
  ASSIGN_OR_RETURN(Descriptor note, OpenFile(NotePath(git_dir), O_RDWR | O_CREAT));
  const absl::Time deadline = absl::Now() + absl::Seconds(10);
  while (flock(note.get(), LOCK_EX | LOCK_NB) != 0) {
    if (absl::Now() > deadline) {
      return absl::FailedPreconditionError(
          "another bisection is using this checkout with --in-place; wait for it to end");
    }
    absl::SleepFor(absl::Milliseconds(20));
  }
  return note;
}

absl::StatusOr<std::string> GitLine(const std::string& top, const std::vector<std::string>& words) {
  ASSIGN_OR_RETURN(const std::string output, RunAndCapture(GitCommand(top, words)));
  return std::string(absl::StripTrailingAsciiWhitespace(output));
}

absl::Status RequireIdle(const Project& project) {
  if (project.top.empty()) return absl::InvalidArgumentError("--in-place needs a checkout");
  for (const char* state : {"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_START",
                            "rebase-merge", "rebase-apply"}) {
    if (access(absl::StrCat(project.git_dir, "/", state).c_str(), F_OK) != 0) continue;
    return absl::FailedPreconditionError(absl::StrCat("git is in the middle of something (", state,
                                                      " exists); finish it, or drop --in-place"));
  }
  ASSIGN_OR_RETURN(
      const std::string changes,
      GitLine(project.top, {"status", "--porcelain", "-uno", "--ignore-submodules=untracked"}));
  if (changes.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("the checkout has uncommitted changes (",
                                                    changes.substr(3, changes.find('\n') - 3),
                                                    "); commit or stash them, or drop --in-place"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<BorrowedCheckout>> BorrowedCheckout::Borrow(const Project& project) {
  RETURN_IF_ERROR(RequireIdle(project));
  std::unique_ptr<BorrowedCheckout> borrowed(new BorrowedCheckout);
  ASSIGN_OR_RETURN(borrowed->note_, LockNote(project.git_dir));
  absl::StatusOr<std::string> head = GitLine(project.top, {"symbolic-ref", "-q", "HEAD"});
  if (!head.ok()) head = GitLine(project.top, {"rev-parse", "HEAD"});
  RETURN_IF_ERROR(head.status());
  borrowed->head_ = std::string(absl::StripPrefix(*head, "refs/heads/"));
  RETURN_IF_ERROR(WriteFile(NotePath(project.git_dir), borrowed->head_));

  ProcessOptions watchdog = GitCommand(project.top, {});
  watchdog.argv.insert(watchdog.argv.begin(), {"sh", "-c", std::string(kWatchdog), "sh",
                                               NotePath(project.git_dir), borrowed->head_});
  watchdog.keep_descriptors = {borrowed->note_.get()};
  watchdog.cancel = &borrowed->end_;
  watchdog.grace = absl::Minutes(30);
  const auto ready = std::make_shared<std::atomic<bool>>(false);
  borrowed->watchdog_ = std::async(std::launch::async, [watchdog, ready]() mutable {
    std::string said;
    watchdog.on_output = [&](OutputStream stream, absl::string_view bytes) {
      *ready = true;
      if (stream == OutputStream::kStderr) absl::StrAppend(&said, bytes);
    };
    absl::StatusOr<ProcessResult> result = RunProcess(watchdog);
    if (result.ok()) result->err = said;
    return result;
  });
  while (!*ready) {
    if (borrowed->watchdog_.wait_for(std::chrono::milliseconds(2)) == std::future_status::ready) {
      return absl::UnknownError("cannot start the process that restores the checkout");
    }
  }
  return borrowed;
}

absl::Status BorrowedCheckout::Return() {
  end_ = true;
  ASSIGN_OR_RETURN(const ProcessResult result, watchdog_.get());
  if (result.exit_status == 0) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat("cannot restore the checkout; run `git checkout --force ",
                                         head_, "`: ", result.err));
}

absl::Status BorrowedCheckout::Recover(const Repository& repository) {
  const std::string path = NotePath(repository.GitDir());
  if (ReadFile(path).value_or("").empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Descriptor note, LockNote(repository.GitDir()));
  ASSIGN_OR_RETURN(const std::string head, ReadFile(path));
  const std::string top = repository.WorkTree();
  // The user may have worked here since, so a branch is left alone and nothing is forced.
  if (!head.empty() && !GitLine(top, {"symbolic-ref", "-q", "HEAD"}).ok()) {
    RETURN_IF_ERROR(WithContext(GitLine(top, {"checkout", "-q", head, "--"}).status(),
                                absl::StrCat("an earlier --in-place bisection left ", head,
                                             ", and it cannot be checked out again")));
    RETURN_IF_ERROR(GitLine(top, {"submodule", "update", "--quiet", "--recursive"}).status());
  }
  return WriteFile(path, "");
}

}  // namespace crashdb
