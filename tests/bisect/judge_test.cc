#include "bisect/lab/judge.h"

#include <gtest/gtest.h>

namespace crashdb {
namespace {

using enum RunVerdict;

SeenCrash CrashIn(const std::vector<std::string>& functions) {
  Crash crash{.trace = {.kind = Kind::kSegfault}};
  for (const std::string& function : functions) {
    crash.trace.frames.push_back({.function = function});
  }
  return {crash, Sign(crash.trace, "", Rules::BuiltIn())};
}

SeenCrash Target() { return CrashIn({"cache::evict", "cache::insert", "server::handle", "serve"}); }
SeenCrash Other() { return CrashIn({"parser::next", "parser::read", "config::load", "start"}); }

RunRecord Ended(int exit_status, std::vector<SeenCrash> crashes = {}) {
  return {.exit_status = exit_status, .crashes = std::move(crashes)};
}

RunRecord TimedOut() { return {.exit_status = 143, .timed_out = true}; }

Judge Between(RunRecord good, RunRecord bad, Hunt hunt = {}) {
  hunt.passing_end = good.commit = "good";
  hunt.failing_end = bad.commit = "bad";
  return {hunt, {&bad, &good}};
}

TEST(Judge, ACrashIsMatchedAsAnIssueWhateverTheExitStatus) {
  const Judge judge = Between(Ended(0), Ended(139, {Target()}));
  EXPECT_EQ(judge.Weigh(Ended(0, {Other(), Target()})), kCrash);
  EXPECT_EQ(
      judge.Weigh(Ended(1, {CrashIn({"cache::evict", "cache::insert", "server::retry", "serve"})})),
      kCrash);
  EXPECT_EQ(judge.Weigh(Ended(0)), kPass);
  EXPECT_EQ(judge.Weigh(Ended(139, {Other()})), kNoEvidence);
  EXPECT_EQ(judge.Weigh(Ended(1)), kNoEvidence);
  EXPECT_EQ(judge.Weigh(TimedOut()), kNoEvidence);
  for (const int status : {125, 126, 127}) EXPECT_EQ(judge.Weigh(Ended(status)), kUntestable);
  EXPECT_EQ(judge.Weigh({.stage = RunRecord::kBuildFailed}), kUntestable);
}

TEST(Judge, EndingAsTheGoodEndDoesIsAPass) {
  const Judge judge = Between(Ended(1), Ended(139));
  EXPECT_EQ(judge.Weigh(Ended(1)), kPass);
  EXPECT_EQ(judge.Weigh(Ended(139)), kCrash);
  EXPECT_EQ(judge.Weigh(Ended(134)), kNoEvidence);
  EXPECT_EQ(judge.Weigh(Ended(1, {Other()})), kNoEvidence);
  EXPECT_EQ(Between(Ended(127), Ended(139)).Weigh(Ended(127)), kUntestable);
}

TEST(Judge, APlainFailureIsNotASignalOrACrash) {
  const Judge judge = Between(Ended(0), Ended(1));
  EXPECT_EQ(judge.Weigh(Ended(2)), kCrash);
  EXPECT_EQ(judge.Weigh(Ended(139)), kNoEvidence);
  EXPECT_EQ(judge.Weigh(Ended(1, {Other()})), kNoEvidence);
  EXPECT_EQ(Between(Ended(2), Ended(1)).Weigh(Ended(2)), kPass);
  EXPECT_EQ(Between(Ended(1), Ended(1)).Weigh(Ended(1)), kCrash);
}

TEST(Judge, AHangIsATarget) {
  const Judge judge = Between(Ended(0), TimedOut());
  EXPECT_EQ(judge.Weigh(TimedOut()), kCrash);
  EXPECT_EQ(judge.Weigh(Ended(143)), kNoEvidence);
}

TEST(Judge, AReportThatBothEndsPrintIsNotTheTarget) {
  const RunRecord good = Ended(0, {Other()});
  EXPECT_EQ(Between(good, Ended(1, {Other(), Target()})).Weigh(good), kPass);
  const Judge silent = Between(good, Ended(139, {Other()}));
  EXPECT_EQ(silent.Weigh(good), kPass);
  EXPECT_EQ(silent.Weigh(Ended(139, {Other()})), kCrash);
}

TEST(Judge, AWarningOnTheWayIsNotTheTarget) {
  SeenCrash warning = Other();
  warning.crash.trace.kind = Kind::kUndefinedBehavior;
  for (const RunRecord& bad : {Ended(1, {warning, Target()}), Ended(139, {warning})}) {
    const Judge judge = Between(Ended(0), bad);
    EXPECT_EQ(judge.Weigh(bad), kCrash);
    EXPECT_EQ(judge.Weigh(Ended(0, {warning})), kPass);
  }
  EXPECT_EQ(Between(Ended(0), Ended(0, {warning})).Weigh(Ended(0, {warning})), kCrash);
}

TEST(Judge, AnIssueIsTheTargetWhateverTheBadEndDoes) {
  const Judge judge = Between(Ended(0), Ended(1, {Other()}), {.issue = {Target()}});
  EXPECT_EQ(judge.Weigh(Ended(1, {Other()})), kNoEvidence);
  EXPECT_EQ(judge.Weigh(Ended(1, {Target()})), kCrash);
}

TEST(Judge, AnyFailureLooksOnlyAtTheExitStatus) {
  const Judge judge = Between(Ended(0), Ended(1, {Target()}), {.any_failure = true});
  EXPECT_EQ(judge.Weigh(Ended(139, {Other()})), kCrash);
  EXPECT_EQ(judge.Weigh(Ended(0, {Target()})), kPass);
  EXPECT_EQ(judge.Weigh(Ended(125)), kUntestable);
}

}  // namespace
}  // namespace crashdb
