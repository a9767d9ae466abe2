#include "support/process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "support/file.h"
#include "tests/common/paths.h"

namespace crashdb {
namespace {

std::vector<std::string> Shell(const std::string& script) { return {"sh", "-c", script}; }

bool IsAlive(const std::string& pid) { return kill(std::stoi(pid), 0) == 0; }

TEST(Process, CapturesBothStreamsAndTheStatus) {
  const auto result = RunProcess({.argv = Shell("echo out; echo err >&2; exit 3")});
  ASSERT_TRUE(result.ok());
  EXPECT_EQ(result->out, "out\n");
  EXPECT_EQ(result->err, "err\n");
  EXPECT_EQ(DescribeEnding(*result), "exit status 3");
}

TEST(Process, ReportsASignal) {
  const auto result = RunProcess({.argv = Shell("kill -TERM $$")});
  EXPECT_EQ(result->signal, SIGTERM);
  EXPECT_EQ(result->exit_status, 128 + SIGTERM);
}

TEST(Process, LosesNoneOfALongOutput) {
  EXPECT_EQ(RunAndCapture({.argv = {"head", "-c", "3000000", "/dev/zero"}})->size(), 3000000);
}

TEST(Process, ChangesFolderAndEnvironment) {
  EXPECT_EQ(*RunAndCapture({.argv = Shell("echo $PWD $ADDED ${HOME-gone}"),
                            .cwd = "/",
                            .env = {{"ADDED", "yes"}, {"HOME", std::nullopt}}}),
            "/ yes gone\n");
}

TEST(Process, SaysWhyItCannotStart) {
  const ScratchFolder folder;
  EXPECT_TRUE(absl::IsNotFound(RunProcess({.argv = {folder.Path("absent")}}).status()));
  EXPECT_TRUE(absl::IsNotFound(RunProcess({.argv = {"true"}, .cwd = folder.Path("no")}).status()));
  EXPECT_TRUE(absl::IsPermissionDenied(RunProcess({.argv = {folder.Write("text", "")}}).status()));
  EXPECT_EQ(RunAndCapture({.argv = Shell("echo no >&2; false")}).status().message(),
            "sh ended with exit status 1: no");
}

TEST(Process, InheritsOnlyTheDescriptorsAskedFor) {
  const Descriptor inheritable(fcntl(STDERR_FILENO, F_DUPFD, 100));
  const auto probe = Shell(absl::StrCat("test -e /proc/self/fd/", inheritable.get()));
  EXPECT_FALSE(RunProcess({.argv = probe})->ok());
  EXPECT_TRUE(RunProcess({.argv = probe, .keep_descriptors = {inheritable.get()}})->ok());
}

TEST(Process, EndsWithTheCommandThoughAGrandchildHoldsThePipe) {
  const auto left = RunProcess({.argv = Shell("sleep 500 & echo $!")});
  ASSERT_TRUE(IsAlive(left->out));
  kill(std::stoi(left->out), SIGKILL);

  const auto ended = RunProcess({.argv = Shell("sleep 500 & echo $!"), .end_leftovers = true});
  EXPECT_TRUE(ended->ok());
  EXPECT_FALSE(IsAlive(ended->out));
}

TEST(Process, TimesOut) {
  const auto result = RunProcess({.argv = {"sleep", "500"}, .timeout = absl::Milliseconds(50)});
  EXPECT_TRUE(result->timed_out);
  EXPECT_FALSE(result->ok());
}

TEST(Process, CancellingEndsAGrandchildThatLeftTheSessionAndIgnoresSigterm) {
  std::atomic<bool> cancel = false;
  std::string pid;
  const auto result =
      RunProcess({.argv = Shell("trap '' TERM; setsid sh -c 'echo $$; exec sleep 500' & wait"),
                  .cancel = &cancel,
                  .grace = absl::Milliseconds(50),
                  .on_output = [&](OutputStream, absl::string_view bytes) {
                    pid = std::string(bytes);
                    cancel = true;
                  }});
  EXPECT_TRUE(result->cancelled);
  EXPECT_FALSE(IsAlive(pid));
}

TEST(Process, QuotedWordsSurviveAShell) {
  const std::vector<std::string> words = {"printf", "[%s]", "", "a b", "it's", "$(false)", "*\n~"};
  EXPECT_EQ(*RunAndCapture({.argv = Shell(ShellJoin(words))}), "[][a b][it's][$(false)][*\n~]");
}

}  // namespace
}  // namespace crashdb
