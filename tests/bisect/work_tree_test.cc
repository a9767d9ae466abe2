// Where `crashdb bisect` builds and runs, and what it leaves behind.

#include <csignal>
#include <filesystem>

#include "absl/time/clock.h"
#include "tests/bisect/bisect_fixture.h"

namespace crashdb {
namespace {

class WorkTreeTest : public BisectTest {
 protected:
  std::string Snapshot() const {
    return Git(cwd_, {"status", "--porcelain", "--branch", "--ignored"}) +
           Git(cwd_, {"diff", "HEAD"}) + Git(cwd_, {"for-each-ref"}) +
           Git(cwd_, {"config", "--local", "--list"});
  }

  bool TreesAreLeft() const {
    for (const auto& entry :
         std::filesystem::directory_iterator(scratch_.Path("home/.cache/crashdb/bisect"))) {
      if (std::filesystem::exists(entry.path() / "trees")) return true;
    }
    return false;
  }

  // Makes the fifth run send `signal` to crashdb, and then hang.
  void Interrupt(const Words& flags, int signal) {
    const std::string pid = scratch_.Path("pid");
    std::string script = *ReadFile(repro_);
    script.insert(script.find("case"), absl::StrCat("test $(wc -c <", scratch_.Path("runs"),
                                                    ") = 5 && echo spoilt >state && kill -", signal,
                                                    " $(cat ", pid, ") && sleep 500\n"));
    scratch_.Write("repro.sh", script, 0755);
    ProcessOptions command = scratch_.Command(Arguments(flags), cwd_);
    command.on_start = [&](pid_t id) { scratch_.Write("pid", absl::StrCat(id)); };
    EXPECT_EQ(RunProcess(command)->exit_status, 128 + signal);
  }

  void Clone(const std::string& option) {
    Git(history_.folder(), {"config", "uploadpack.allowFilter", "true"});
    Git(scratch_.path(), {"clone", "-q", option, "file://" + history_.folder(), "clone"});
    cwd_ = scratch_.Path("clone");
  }
};

TEST_F(WorkTreeTest, TheUsersCheckoutAndHooksAreLeftAlone) {
  MakeLine(20, 12);
  Git(cwd_, {"tag", "-a", "-m", "First", "v1", history_.Hash(0)});
  older_ = "v1";
  scratch_.Write("repo/number", "work in progress");
  scratch_.Write("hooks/post-checkout", "#!/bin/sh\ntouch " + cwd_ + "/hooked\n", 0755);
  Git(cwd_, {"config", "core.hooksPath", scratch_.Path("hooks")});
  scratch_.Write(
      "repo/sub folder/try.sh",
      absl::StrCat(
          "#!/bin/sh\ncd .. && test $PWD = $CRASHDB_WORKTREE && git describe || exit 125\n",
          "git config user.name Mine; git tag -f mine\n", repro_,
          "; status=$?\necho fine >state; exit $status\n"),
      0755);
  cwd_ += "/sub folder";
  const std::string before = Snapshot();
  EXPECT_EQ(Culprit({"--", "./try.sh"}), 12);
  EXPECT_EQ(result_["crash_rate"], 1.0);
  EXPECT_EQ(Snapshot(), before);
  EXPECT_FALSE(TreesAreLeft());
}

TEST_F(WorkTreeTest, ATestThatCameLaterIsNotBlamedAndCanBeKept) {
  MakeLine(8, 3);
  history_.Add({.files = {{"check.awk", "/bug/ { exit 1 }"}}});
  history_.Build();
  result_ = Bisect({"--", "awk", "-f", "check.awk", "state"}, 3);
  EXPECT_TRUE(Noted("--keep check.awk"));
  EXPECT_EQ(Culprit({"--", "awk", "-f", cwd_ + "/check.awk", "state"}), 3);
  EXPECT_EQ(Culprit({"--keep", "check.awk", "--", "awk", "-f", "check.awk", "state"}), 3);
  EXPECT_EQ(Culprit({"--in-place", "--keep", "check.awk", "--", "awk", "-f", "check.awk", "state"}),
            3);
}

TEST_F(WorkTreeTest, StaleProductsAreNoticed) {
  MakeLine(20, 12);
  EXPECT_EQ(Culprit({"--build", "mkdir -p out; test -e out/state || cp state out", "--", "sh", "-c",
                     "cd out && " + repro_}),
            12);
  EXPECT_TRUE(Noted("--clean"));
}

// The product is rebuilt only when "source" changes, which is at every eighth commit.
TEST_F(WorkTreeTest, AMissedDependencyBlamesNobodyInnocent) {
  for (int n = 0; n <= 32; ++n) {
    history_.Add({.files = {{"state", n >= 19 ? "bug" : "fine"}, {"source", absl::StrCat(n / 8)}}});
  }
  history_.Build();
  const Words flags = {"--build", "mkdir -p out; cmp -s source out/source || cp source state out",
                       "--",      "sh",
                       "-c",      "cd out && " + repro_};
  for (Words mode : {Words{}, Words{"--deterministic"}, Words{"--jobs", "2"}}) {
    mode.insert(mode.end(), flags.begin(), flags.end());
    EXPECT_EQ(Culprit(mode), 19) << mode[0];
  }
  Words in_place = flags;
  in_place.insert(in_place.begin(), {"--in-place", "--deterministic"});
  EXPECT_EQ(Bisect(in_place, 3)["status"], "range");
}

TEST_F(WorkTreeTest, ASecondAttemptIsResumedAsSuch) {
  MakeLine(20, 12);
  Words flags = {"--deterministic",
                 "--build",
                 "mkdir -p out; test -e out/state || cp state out",
                 "--",
                 "sh",
                 "-c",
                 "cd out && " + repro_};
  Interrupt(flags, SIGINT);
  EXPECT_EQ(Culprit(flags), 12);
  EXPECT_EQ(RunsSoFar(), result_["runs"].get<size_t>() + 1);
}

TEST_F(WorkTreeTest, TheUserMayEditAKeptFileMeanwhile) {
  MakeLine(20, 5);
  scratch_.Write("repo/try.sh", absl::StrCat("echo true >", cwd_, "/try.sh; ", repro_));
  EXPECT_EQ(Culprit({"--keep", "try.sh", "--", "sh", "try.sh"}), 5);
}

TEST_F(WorkTreeTest, ABuildThatInstallsElsewhereDoesNotMislead) {
  MakeLine(20, 12);
  EXPECT_EQ(Culprit({"--build", "cp state $HOME", "--", "sh", "-c", "cd && " + repro_}), 12);
  EXPECT_EQ(Culprit({"--no-checkout", "--build", "git show $CRASHDB_COMMIT:state >$HOME/state",
                     "--", "sh", "-c", "cd && " + repro_}),
            12);
}

TEST_F(WorkTreeTest, ASpareBuildStaysIncremental) {
  history_.Add(
      {.files = {{"state", "fine"},
                 {"constant", ""},
                 {"Makefile", "product: constant\n\techo >>$(HOME)/compiled; touch product\n"}}});
  MakeLine(20, 12);
  EXPECT_EQ(Culprit({"--build", "make"}), 13);
  EXPECT_EQ(*ReadFile(scratch_.Path("home/compiled")), "\n");
}

TEST_F(WorkTreeTest, ShallowBloblessLinkedAndBareRepositories) {
  MakeLine(20, 15);
  older_ = history_.Hash(10);
  for (const char* option : {"--depth=10", "--filter=blob:none", "--filter=tree:0", "--bare"}) {
    Clone(option);
    EXPECT_EQ(Culprit({"--deterministic", "--path", "state"}), 15) << option;
    std::filesystem::remove_all(cwd_);
  }
  cwd_ = scratch_.Path("linked");
  Git(history_.folder(), {"worktree", "add", "-q", "--detach", cwd_});
  EXPECT_EQ(Culprit({"--deterministic"}), 15);

  Clone("--depth=3");
  Git(cwd_, {"fetch", "-q", "--depth=1", "origin", older_});
  const ProcessResult gap = scratch_.Run(Arguments({}), cwd_);
  EXPECT_EQ(gap.exit_status, 1);
  EXPECT_TRUE(Mentions(gap.err, "--unshallow")) << gap.err;
}

TEST_F(WorkTreeTest, SubmodulesFollowWithoutTheirRemote) {
  RepositoryBuilder library(scratch_.Path("library"));
  for (int n = 0; n < 8; ++n) library.Add({.files = {{"state", n >= 5 ? "bug" : "fine"}}});
  library.Build();
  MakeLine(1, 99);
  Git(cwd_, {"submodule", "add", "-q", library.folder(), "lib"});
  for (int n = 0; n < 8; ++n) {
    Git(cwd_ + "/lib", {"checkout", "-q", library.Hash(n)});
    Git(cwd_, {"commit", "-qam", "Update the library"});
  }
  std::filesystem::remove_all(library.folder());
  const std::string before = Snapshot();
  const Words command = {"--", "sh", "-c",
                         "test ! -e .gitmodules || { cd lib && " + repro_ + "; }"};
  EXPECT_EQ(Bisect(command)["first_bad"], Git(cwd_, {"rev-parse", "main~2"}));
  Words in_place = command;
  in_place.insert(in_place.begin(), "--in-place");
  EXPECT_EQ(Bisect(in_place)["first_bad"], Git(cwd_, {"rev-parse", "main~2"}));
  EXPECT_EQ(Snapshot(), before);

  // The user's repository may itself be a submodule.
  older_ = library.Hash(0);
  cwd_ += "/lib";
  EXPECT_EQ(Bisect()["first_bad"], library.Hash(5));
  EXPECT_EQ(Git(cwd_, {"status", "--porcelain"}), "");
}

TEST_F(WorkTreeTest, LfsFilesHaveTheirContent) {
  if (!RunAndCapture({.argv = {"git", "lfs", "version"}}).ok()) GTEST_SKIP() << "needs git-lfs";
  history_.Add({.files = {{".gitattributes", "state filter=lfs -text\n"}}});
  history_.Build();
  Git(cwd_, {"lfs", "install", "--local"});
  for (int n = 0; n < 6; ++n) {
    scratch_.Write("repo/state", n >= 4 ? "bug" : "fine");
    Git(cwd_, {"add", "state"});
    Git(cwd_, {"commit", "-qm", "Change", "--allow-empty"});
  }
  older_ = "main~5";
  EXPECT_EQ(Bisect({"--deterministic"})["first_bad"], Git(cwd_, {"rev-parse", "main~1"}));
}

TEST_F(WorkTreeTest, GoesOnAfterAnInterruptAndThenStartsAfresh) {
  MakeLine(100, 61);
  Interrupt({"--deterministic"}, SIGINT);
  EXPECT_FALSE(TreesAreLeft());
  EXPECT_EQ(Culprit({"--deterministic"}), 61);
  const size_t needed = result_["runs"];
  EXPECT_EQ(RunsSoFar(), needed + 1);
  EXPECT_EQ(Culprit({"--deterministic"}), 61);
  EXPECT_EQ(RunsSoFar(), (2 * needed) + 1);
}

TEST_F(WorkTreeTest, AnEditedReproducerStartsAfreshAndClearsWhatAKillLeft) {
  MakeLine(100, 61);
  Interrupt({"--deterministic"}, SIGKILL);
  scratch_.Write("repro.sh", "#!/bin/sh\ntest $(cat number) -lt 9\n", 0755);
  EXPECT_EQ(Culprit({"--deterministic"}), 9);
  EXPECT_FALSE(TreesAreLeft());
}

TEST_F(WorkTreeTest, ALargerBudgetGoesOn) {
  MakeLine(100, 61);
  EXPECT_EQ(Bisect({"--max-runs", "4"}, 3)["status"], "range");
  EXPECT_EQ(Culprit(), 61);
  EXPECT_EQ(result_["runs"], RunsSoFar());
}

TEST_F(WorkTreeTest, InPlaceIsRestoredAfterAKillWithNoFurtherCommand) {
  MakeLine(100, 61);
  const std::string before = Snapshot();
  Interrupt({"--in-place"}, SIGKILL);
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  while (!ReadFile(cwd_ + "/.git/crashdb-in-place")->empty() && absl::Now() < deadline) {
    absl::SleepFor(absl::Milliseconds(20));
  }
  EXPECT_EQ(Snapshot(), before);

  // As after a loss of power.
  Git(cwd_, {"checkout", "-q", "main~50"});
  scratch_.Write("repo/.git/crashdb-in-place", "main");
  EXPECT_EQ(Culprit({"--in-place"}), 61);
  EXPECT_EQ(Snapshot(), before);
}

TEST_F(WorkTreeTest, InPlaceLosesNoFileOfTheUsers) {
  history_.Add({.files = {{"state", "fine"}, {"settings", "old"}}});
  MakeLine(3, 1);
  Git(cwd_, {"rm", "-q", "settings"});
  Git(cwd_, {"commit", "-qm", "Stop tracking the settings"});
  scratch_.Write("repo/.git/info/exclude", "settings\n");
  const std::string settings = scratch_.Write("repo/settings", "mine");
  EXPECT_EQ(Bisect({"--in-place"}, 3)["status"], "range");
  EXPECT_EQ(*ReadFile(settings), "mine");

  const std::string edited = scratch_.Write("repo/number", "work in progress");
  Bisect({"--in-place"}, 1);
  EXPECT_EQ(*ReadFile(edited), "work in progress");
}

}  // namespace
}  // namespace crashdb
