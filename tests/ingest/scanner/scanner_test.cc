#include "ingest/scanner/scanner.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ingest/scanner/formats/formats.h"
#include "support/sieve.h"
#include "tests/ingest/scanner/golden.h"

namespace crashdb {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string Traceback(absl::string_view last_line) {
  return absl::StrCat("Traceback (most recent call last):\n",
                      "  File \"/app/sync.py\", line 9, in upload\n    send()\n", last_line, "\n");
}

std::string Segfault(absl::string_view test, int frames = 1) {
  std::string text = absl::StrCat("[ RUN      ] ", test,
                                  "\n==7==ERROR: AddressSanitizer: SEGV on unknown address 0x0\n");
  for (int i = 0; i < frames; ++i) {
    absl::StrAppend(&text, "    #", i, " 0x4f1a2b in step", i, "() /src/a.cc:1:2\n");
  }
  return text;
}

TEST(Tables, EveryPatternCompilesAndEveryTriggerFitsTheSieve) {
  const auto check = [](const std::vector<std::string>& triggers) {
    for (const std::string& trigger : triggers) {
      EXPECT_TRUE(trigger.size() >= Sieve::kMinLength && trigger.size() <= Sieve::kMaxLength)
          << trigger;
    }
  };
  for (const auto* table : {&TestHeaders(), &CauseHeaders(), &SignalHeaders(), &EchoHeaders(),
                            &LabelHeaders(), &RunHeaders()}) {
    for (const Header& header : *table) {
      EXPECT_EQ(header.pattern.Error(), "") << header.triggers.front();
      check(header.triggers);
    }
  }
  for (const Syntax& syntax : Syntaxes()) check(syntax.triggers);
  for (const Reader& reader : Readers()) check(reader.triggers);
}

TEST(Scanner, TwoTokensInOneMessageGiveOneSignatureAndAreNotKept) {
  const auto scan = [](char letter) {
    return Scan(Traceback("PermissionError: refused ghp_" + std::string(36, letter)));
  };
  const ScanResult result = scan('q');
  ASSERT_EQ(result.crashes.size(), 1);
  EXPECT_EQ(result.crashes[0].trace.message, "refused [redacted]");
  EXPECT_THAT(result.crashes[0].excerpt, Not(HasSubstr("qqq")));
  EXPECT_EQ(Signatures(result), Signatures(scan('z')));
}

TEST(Scanner, ReadsATracebackWhoseLastLineIsNoException) {
  EXPECT_EQ(Scan(Traceback("_")).crashes.at(0).trace.type, "");
}

TEST(Scanner, ReadsTheNoBreakSpacesOfAWebPage) {
  const std::string log = Segfault("Pasted.Stack", 3);
  EXPECT_EQ(Signatures(Scan(absl::StrReplaceAll(log, {{"  ", "\u00A0 "}}))), Signatures(Scan(log)));
}

TEST(Scanner, KeepsTheInnermostFramesOfADeepStack) {
  const ScanResult result = Scan(Segfault("Deep.Stack", 5000));
  ASSERT_EQ(result.crashes.size(), 1);
  EXPECT_EQ(result.crashes[0].trace.frames.size(), kMaxFrames);
  EXPECT_EQ(result.crashes[0].trace.frames[0].function, "step0()");
}

TEST(Scanner, ReadsEachCrashOfADenseLogOnceAndSaysWhenThereAreTooMany) {
  Scanner scanner(Rules::BuiltIn());
  for (const int count : {10'000, 10'001}) {
    for (int i = 0; i < count; ++i) scanner.Feed(Segfault(absl::StrCat("Many.Case", i)));
    const ScanResult result = scanner.Finish();
    ASSERT_EQ(result.crashes.size(), 10'000);
    EXPECT_EQ(result.crashes.back().test, "Many.Case9999");
    EXPECT_EQ(result.crashes.back().line, 3 * 9999 + 2);
    EXPECT_EQ(result.limit_reached.empty(), count == 10'000);
  }
}

TEST(Scanner, SaysWhenAFloodOfFailureLinesStoppedIt) {
  std::string log;
  for (int i = 0; i < 40'000; ++i) log += "FAILED a.py::test_a\n";
  EXPECT_THAT(Scan(log).limit_reached, HasSubstr("30000 failure lines"));
}

TEST(Scanner, FindsACrashAfterAnEndlessLine) {
  const ScanResult result = Scan(std::string(3 << 20, 'x') + "\n" + Segfault("After.Line"));
  ASSERT_EQ(result.crashes.size(), 1);
  EXPECT_EQ(result.crashes[0].line, 3);
}

TEST(Scanner, NamesATestThatStartedLongBeforeItsCrash) {
  std::string log = "[ RUN      ] Slow.Start\n";
  for (int i = 0; i < 20'000; ++i) log += "loading another shard of the data set\n";
  const ScanResult result = Scan(log + Traceback("KeyError: 'shard'"));
  ASSERT_EQ(result.crashes.size(), 1);
  EXPECT_EQ(result.crashes[0].test, "Slow.Start");
}

TEST(Scanner, ReadsAProjectsOwnCrashLine) {
  const Rules rules = Rules::Parse(R"(
    [[crash]]
    trigger = "GEO PANIC: "
    pattern = 'GEO PANIC: (?P<message>.*)'
    kind = "panic")",
                                   "rules")
                          .value();
  const absl::string_view log = "GEO PANIC: the grid is torn\n";
  EXPECT_TRUE(Scan(log).crashes.empty());
  const ScanResult result = ScanText(log, rules);
  ASSERT_EQ(result.crashes.size(), 1);
  EXPECT_EQ(result.crashes[0].trace.kind, Kind::kPanic);
  EXPECT_EQ(result.crashes[0].trace.message, "the grid is torn");
}

TEST(Facts, APullRequestOnGitHub) {
  const std::string head(40, 'a'), base(40, 'b');
  const LogFacts facts =
      Scan(absl::StrCat("2026-03-02T02:10:11.0000000Z Complete job name: linux (gcc)\n",
                        "2026-03-02T02:10:12.0000000Z HEAD is now at 1234abc Merge ", head,
                        " into ", base, "\n"))
          .facts;
  EXPECT_EQ(facts.job, "linux (gcc)");
  EXPECT_EQ(facts.commit, head);
  EXPECT_EQ(facts.base, base);
  EXPECT_EQ(facts.time, absl::FromUnixSeconds(1772417411));
}

TEST(Facts, OnlyAWholeGreenJobHasPassed) {
  const std::string github = "Current runner version: '2.320.0'\n=== 12 passed in 3.1s ===\n";
  const std::string cleanup = "Cleaning up orphan processes\n";
  const std::pair<std::string, Outcome> cases[] = {
      {github + cleanup, Outcome::kPassed},
      {github, Outcome::kUnknown},
      {github + "##[error]Process completed with exit code 2.\n" + cleanup, Outcome::kFailed},
      {github + "##[error]The operation was canceled.\n" + cleanup, Outcome::kUnknown},
      {"Started by timer\nFinished: SUCCESS\n", Outcome::kPassed},
      {"Started by timer\nBUILD SUCCESS\nFinished: UNSTABLE\n", Outcome::kFailed},
      {"Started by timer\nFinished: ABORTED\n", Outcome::kUnknown},
      {"Running with gitlab-runner 17.0\nJob succeeded\n", Outcome::kPassed},
      {"Running with gitlab-runner 17.0\nERROR: Job failed: exit code 1\n", Outcome::kFailed},
      {"Done. Your build exited with 0.\n", Outcome::kPassed},
      {"Done. Your build exited with 1.\n", Outcome::kFailed},
      {"ninja: build stopped: subcommand failed.\n", Outcome::kFailed},
      {"", Outcome::kUnknown},
  };
  for (const auto& [log, outcome] : cases) EXPECT_EQ(Scan(log).facts.outcome, outcome) << log;
}

TEST(Scanner, TellsBareDeathsApartByTheirCommand) {
  const auto title = [](const std::string& log) { return Signatures(Scan(log)).at(0).substr(33); };
  EXPECT_EQ(title("+ DEBUG=1 timeout 60 python -X dev train.py\n+ tee out\nSegmentation fault\n"),
            "segfault in train.py");
  EXPECT_EQ(title("a.sh: line 3:  81 Bus error  python3 -m bench -v\n"), "segfault in bench");
}

TEST(Facts, OneCrashDoesNotExplainARunnersOtherFailures) {
  const std::string crash = Segfault("Sum.Wraps");
  for (const char* rest :
       {"The following tests FAILED:\n\t  3 - parser (Failed)\n",
        "80% tests passed, 2 tests failed out of 10\n", "//app:parser_test     FAILED in 3.2s\n",
        "2/9 parser   FAIL   0.02s   exit status 1\n",
        "Tests:       2 failed, 9 passed, 11 total\n", "  2 failing\n"}) {
    EXPECT_FALSE(Scan(crash + rest).unexplained.empty()) << rest;
  }
  EXPECT_TRUE(
      Scan("FAIL: //app:sum_test (see test.log)\n" + crash + "//app:sum_test  FAILED in 1.0s\n")
          .unexplained.empty());
}

TEST(Facts, AFailedTestBesideACrashIsUnexplained) {
  const ScanResult result = Scan("[ RUN      ] Sum.Adds\n[  FAILED  ] Sum.Adds (0 ms)\n" +
                                 Segfault("Sum.WrapsAtTheLargestValue") +
                                 "[  FAILED  ] Sum.WrapsAtTheLargestValue (0 ms)\n");
  EXPECT_EQ(result.crashes.size(), 1);
  ASSERT_EQ(result.unexplained.size(), 1);
  EXPECT_EQ(result.unexplained[0].title, "Sum.Adds failed");
}

}  // namespace
}  // namespace crashdb
