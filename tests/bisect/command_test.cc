// What `crashdb bisect` concludes.

#include "tests/bisect/bisect_fixture.h"

namespace crashdb {
namespace {

TEST_F(BisectTest, ReportsTheCulpritWithItsEvidenceAndOtherCrashes) {
  for (int n = 0; n < 60; ++n) {
    TestCommit commit{.files = {{"state", n >= 50 ? "bug" : n >= 10 && n < 45 ? "other" : "fine"}}};
    if (n == 50) commit.message = "Reland the \x1b[31mpool";
    if (n == 30 || n == 50) commit.files["l_pool.cc"] = absl::StrCat(n);
    history_.Add(commit);
  }
  history_.Build();
  EXPECT_EQ(Culprit(), 50);
  EXPECT_EQ(result_["files_on_stack"], nlohmann::json({"l_pool.cc"}));
  EXPECT_EQ(result_["other_crashes"].size(), 1);
  EXPECT_EQ(result_["runs"], RunsSoFar());
  EXPECT_EQ(result_["crash_rate"], 1.0);
  EXPECT_TRUE(Noted("reland"));
  const std::string text = scratch_.Run(Arguments({}), cwd_).out;
  EXPECT_TRUE(Mentions(text, "The first bad commit is " + history_.Hash(50))) << text;
  EXPECT_FALSE(Mentions(text, "\x1b"));
}

TEST_F(BisectTest, AFlakyCrashIsFoundWithOneBuildPerCommit) {
  MakeLine(64, 41);
  const std::string every_other =
      absl::StrCat("echo >>count; test $(($(wc -l <count) % 2)) = 0 || exit 0; ",
                   "test $(cat built) = $CRASHDB_COMMIT || exit 125; ", repro_);
  EXPECT_EQ(Culprit({"--build", "rm -f count; sleep 0.3; echo $CRASHDB_COMMIT >built", "--", "sh",
                     "-c", every_other}),
            41);
  EXPECT_LT(result_["builds"], result_["runs"].get<int>() / 2);
  EXPECT_LT(result_["crash_rate"], 0.7);
}

TEST_F(BisectTest, EndsThatDoNotDifferBlameNobody) {
  MakeLine(8, 0);
  EXPECT_EQ(Bisect({}, 3)["status"], "good-is-bad");
  EXPECT_EQ(Bisect({"--max-runs", "5", "--", "true"}, 3)["status"], "not-reproduced");
  result_ = Bisect({"--build", "echo no compiler; false"}, 3);
  EXPECT_TRUE(Noted("no compiler"));
}

TEST_F(BisectTest, UnbuildableCommitsAroundTheCulpritGiveARange) {
  MakeLine(30, [](int n) { return n >= 15 ? "bug" : n >= 13 ? "broken" : "fine"; });
  result_ = Bisect({"--build", "! grep -q broken state"}, 3);
  EXPECT_EQ(result_["candidates"],
            nlohmann::json({history_.Hash(13), history_.Hash(14), history_.Hash(15)}));
  EXPECT_TRUE(result_["first_bad"].is_null());
}

TEST_F(BisectTest, AnUntestableGoodEndLeavesNoConfidenceInTheRange) {
  MakeLine(10, [](int n) { return n >= 2 ? "bug" : "broken"; });
  result_ = Bisect({"--build", "! grep -q broken state"}, 3);
  EXPECT_EQ(result_["candidates"], nlohmann::json({history_.Hash(1), history_.Hash(2)}));
  EXPECT_TRUE(result_["confidence"].is_null());
  EXPECT_TRUE(Noted("outside the range"));
}

TEST_F(BisectTest, QuotesPassesThatWereNotSuccesses) {
  MakeLine(20, [](int n) { return n >= 7 ? "signal" : "refuses"; });
  EXPECT_EQ(Culprit(), 7);
  EXPECT_TRUE(Noted("not a valid file"));
}

TEST_F(BisectTest, SaysThatTheCulpritChangedTheTestOrFailsInOtherWords) {
  history_.Add({.files = {{"check", "true"}}});
  const int culprit = history_.Add({.files = {{"check", "echo no module; false"}}});
  history_.Add({.files = {{"check", "echo wrong sum; false"}}});
  history_.Build();
  EXPECT_EQ(Culprit({"--", "sh", "check"}), culprit);
  EXPECT_TRUE(Noted("--keep check"));
  EXPECT_TRUE(Noted("no module"));
}

TEST_F(BisectTest, FindsAFix) {
  MakeLine(20, [](int n) { return n >= 13 ? "fine" : "bug"; });
  EXPECT_EQ(Culprit({"--fix", "--jobs", "3"}), 13);
}

TEST_F(BisectTest, ACrashThatWasRevertedAndCameBackIsBlamedOnItsReturn) {
  MakeLine(28, 5);
  history_.Add(
      {.files = {{"state", "fine"}}, .message = "Undo\n\nThis reverts commit " + history_.Hash(5)});
  history_.Add();
  const int back = history_.Add({.files = {{"state", "bug"}}});
  history_.Add();
  history_.Build();
  EXPECT_EQ(Culprit(), back);
  EXPECT_TRUE(Noted("also came earlier"));
}

TEST_F(BisectTest, ACrashThatWentAwayUnannouncedIsBlamedOnItsReturn) {
  MakeLine(40, [](int n) { return (n >= 3 && n < 15) || n >= 35 ? "bug" : "fine"; });
  EXPECT_EQ(Culprit({"--deterministic", "--jobs", "4"}), 35);
  EXPECT_TRUE(Noted("also came earlier"));
}

TEST_F(BisectTest, ABranchThatBeganWithAnOlderBugIsNotBlamed) {
  history_.Add({.files = {{"state", "bug"}}});
  const int good = history_.Add({.files = {{"state", "fine"}}});
  int topic = 0;
  for (int n = 0; n < 12; ++n) topic = history_.Add({.parents = {{topic}}, .branch = "topic"});
  history_.Add({.parents = {{good, topic}}});
  const int culprit = history_.Add({.files = {{"state", "bug"}}});
  history_.Build();
  older_ = history_.Hash(good);
  EXPECT_EQ(Culprit(), culprit);
  EXPECT_EQ(Culprit({"--deterministic"}), culprit);
}

TEST_F(BisectTest, MergesAndAGoodOnAnotherBranch) {
  MakeLine(4, 99);
  const int release = history_.Add({.parents = {{1}}, .branch = "release"});
  const int culprit =
      history_.Add({.files = {{"state", "bug"}}, .parents = {{2}}, .branch = "topic"});
  const int merge = history_.Add({.files = {{"state", "bug"}}, .parents = {{3, culprit}}});
  history_.Add();
  history_.Build();
  older_ = history_.Hash(release);
  EXPECT_EQ(Culprit(), culprit);
  EXPECT_EQ(Culprit({"--first-parent"}), merge);
}

TEST_F(BisectTest, APathSavesProbesAndAWrongOneDoesNotMislead) {
  for (int n = 0; n < 100; ++n) {
    history_.Add({.files = {{"state", n >= 70 ? "bug" : "fine"},
                            {n % 70 == 0 ? "lib/a"
                             : n == 20   ? "docs/a"
                                         : "b",
                             absl::StrCat(n)}}});
  }
  history_.Build();
  EXPECT_EQ(Culprit({"--deterministic", "--path", "lib/"}), 70);
  EXPECT_EQ(result_["runs"], 4);
  EXPECT_EQ(Culprit({"--path", "docs"}), 70);
  Bisect({"--path", "absent"}, 2);
}

TEST_F(BisectTest, AnIssueGivesTheEndsAndGetsTheResult) {
  MakeLine(40, [](int n) { return n >= 36 ? "other" : n >= 22 ? "bug" : "fine"; });
  const std::string passed = scratch_.Write("passed.log", "all tests passed\n");
  for (int n = 0; n < 36; n += 4) {
    scratch_.RunJson(
        {"ingest", n >= 22 ? scratch_.Path("bug.log") : passed, "--commit", history_.Hash(n),
         "--job", "linux", "--outcome", n >= 22 ? "failed" : "passed"},
        cwd_);
  }
  result_ = scratch_.RunJson({"bisect", "--issue", "1", "--", repro_}, cwd_)[0];
  EXPECT_EQ(result_["first_bad"], history_.Hash(22));
  EXPECT_EQ(
      scratch_.Count("SELECT count(*) FROM issues WHERE culprit = '" + history_.Hash(22) + "'"), 1);

  const ProcessResult otherwise = scratch_.Run(Arguments({"--issue", "1"}), cwd_);
  EXPECT_EQ(otherwise.exit_status, 3);
  EXPECT_TRUE(Mentions(otherwise.out, "l_pool::take_l") &&
              Mentions(otherwise.out, "m_pool::take_m"))
      << otherwise.out;
}

TEST_F(BisectTest, ALaunchersOwnFailureIsNoEvidence) {
  MakeLine(20, [](int n) { return n >= 7 ? "refuses" : "fine"; });
  const std::string launcher =
      scratch_.Write("launch.sh",
                     "#!/bin/sh\nmkdir $0.busy 2>/dev/null && exit 1\nrmdir $0.busy\ncd /\nexec "
                     "env -i PATH=$PATH \"$@\"\n",
                     0755);
  EXPECT_EQ(Culprit({"--deterministic", "--launcher", launcher, "--build",
                     "test -n \"$CRASHDB_COMMIT\""}),
            7);
}

TEST_F(BisectTest, MistakesGetTheirExitStatus) {
  MakeLine(4, 2);
  for (const Words& flags : std::vector<Words>{{"--confidence", "1"},
                                               {"--timeout", "soon"},
                                               {"--jobs", "0"},
                                               {"--in-place", "--clean"},
                                               {"--keep", "../repro.sh"}}) {
    Bisect(flags, 2);
  }
  EXPECT_EQ(scratch_.Run({"bisect", "main", "main~2", "--", "true"}, cwd_).exit_status, 2);
  EXPECT_EQ(scratch_.Run({"bisect", "nowhere", "main", "--", "true"}, cwd_).exit_status, 1);
  EXPECT_EQ(RunsSoFar(), 0);
}

}  // namespace
}  // namespace crashdb
