#include "ingest/recorder/regroup.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "absl/strings/str_cat.h"
#include "ingest/recorder/ingest.h"
#include "schema/maintenance.h"
#include "tests/common/scratch_database.h"

namespace crashdb {
namespace {

using Json = nlohmann::json;
using Texts = std::vector<std::string>;

constexpr char kSkipWrappers[] = "[[frame]]\naction = 'skip'\nfunction = 'wrapper::*'\n";
constexpr char kSignTests[] = "[[test]]\nkind = 'use-after-free'\n";

// One bug, if the wrappers are skipped.
std::string Wrapped(const std::string& wrapper) {
  return SanitizerLog(
      {"wrapper::" + wrapper, "wrapper::outer_" + wrapper, "disk::flush", "disk::sync"});
}

std::string InTest(const std::string& test, const std::string& log) {
  return absl::StrCat("[ RUN      ] Suite.", test, "\n", log);
}

class RegroupTest : public testing::Test {
 protected:
  void Ingest(const std::string& log, int day = 10) {
    const Given given = {.run = absl::StrCat(++runs_),
                         .job = "test 1/4",
                         .time = absl::FromUnixSeconds(day * 86400)};
    ASSERT_EQ(crashdb::Ingest(db_.database(), {{db_.Write("a.log", log), given}}, {}).status(),
              absl::OkStatus());
  }
  Json Regroup(const std::string& rules, const std::string& flag = "--db=db") {
    Json plan = db_.RunJson({"regroup", "--rules", db_.Write("rules.toml", rules), flag})[0];
    db_.ExpectConsistent();
    return plan;
  }
  Texts Column(absl::string_view sql) { return db_.connection().Query(sql).value().Texts(); }
  // Each id's count, or ">N" if it answers as N.
  Texts Issues() {
    return Column("SELECT coalesce('>' || merged_into, count::text) FROM issues ORDER BY id");
  }
  std::string Signature(int id) {
    return Column(absl::StrCat("SELECT hash FROM signatures WHERE id = ", id))[0];
  }
  void TearDown() override { db_.ExpectConsistent(); }

  ScratchDatabase db_;
  int runs_ = 0;
};

TEST_F(RegroupTest, ARuleMergesIssuesAndItsRemovalBringsThemBack) {
  for (const char* wrapper : {"left", "right", "right"}) Ingest(Wrapped(wrapper));
  db_.RunJson({"link", "2", "https://tracker.invalid/2"});
  db_.RunJson({"ignore", "2"});

  const Json plan = Regroup(kSkipWrappers, "--dry-run");
  EXPECT_EQ(plan["merged"][0]["from"], 2);
  EXPECT_EQ(plan["merged"][0]["crashes"], 2);
  EXPECT_EQ(Issues(), (Texts{"1", "2"}));
  EXPECT_EQ(Column("SELECT project_rules FROM meta"), Texts{""});

  EXPECT_EQ(Regroup(kSkipWrappers)["merged"], plan["merged"]);
  Ingest(Wrapped("left"));
  EXPECT_EQ(Issues(), (Texts{"4", ">1"}));
  const Json merged = db_.RunJson({"show", "2"})[0];
  EXPECT_EQ(merged["title"], "use-after-free in disk::flush");
  EXPECT_EQ(merged["status"], "open");
  EXPECT_TRUE(Says(merged.dump(), "tracker.invalid/2"));

  Regroup("");
  EXPECT_EQ(Issues(), (Texts{"2", "2"}));
  EXPECT_EQ(db_.RunJson({"show", "2"})[0]["status"], "ignored");
}

TEST_F(RegroupTest, TheOldestCrashKeepsTheIdOfADividedIssue) {
  Ingest(InTest("Newer", BugLog(1)) + InTest("Newer", InAnotherProcess(BugLog(1))), 20);
  Ingest(InTest("Older", BugLog(1)), 10);
  db_.RunJson({"ignore", "1"});
  EXPECT_EQ(Regroup(kSignTests)["divided"][0]["crashes"], 2);
  EXPECT_EQ(db_.RunJson({"crashes", "--issue=1"})[0]["test"], "Suite.Older");
  EXPECT_EQ(Column("SELECT state FROM issues ORDER BY id"), (Texts{"ignored", "open"}));
}

TEST_F(RegroupTest, PrunedCrashesFollowTheirSignature) {
  for (const char* wrapper : {"left", "right", "right"}) Ingest(Wrapped(wrapper), 10);
  Ingest(Wrapped("right"), 30);
  ASSERT_EQ(Prune(db_.connection(), absl::FromUnixSeconds(20 * 86400)).value().crashes, 3);
  EXPECT_EQ(Regroup(kSkipWrappers)["resigned"], 4);
  EXPECT_EQ(Issues(), (Texts{"4", ">1"}));
}

TEST_F(RegroupTest, ASplitUndoesAMergeOrOpensAnIssue) {
  for (const int bug : {1, 2, 3}) Ingest(BugLog(bug));
  Ingest(SanitizerLog({"l_pool::take_l", "l_pool::refill", "other::caller"}));
  db_.RunJson({"ignore", "3"});
  db_.RunJson({"merge", "2", "3"});
  EXPECT_EQ(db_.RunJson({"merge", "1", "3", "2", "1"})[0]["merged"], Json({2}));
  EXPECT_EQ(Issues(), (Texts{"4", ">1", ">1"}));

  EXPECT_EQ(db_.RunJson({"split", "2", Signature(3).substr(0, 8)})[0]["issue"], 3);
  EXPECT_EQ(db_.RunJson({"show", "3"})[0]["status"], "ignored");
  EXPECT_EQ(db_.RunJson({"split", "1", Signature(4)})[0]["issue"], 4);
  EXPECT_EQ(Issues(), (Texts{"2", ">1", "1", "1"}));

  EXPECT_TRUE(Says(db_.Run({"split", "1", Signature(4)}).err, "has no signature that starts"));
  EXPECT_TRUE(Says(db_.Run({"split", "4", Signature(4)}).err, "would leave issue 4 with no"));
  EXPECT_EQ(db_.Run({"merge", "1", "99"}).exit_status, 1);
  Regroup(kSignTests);
  EXPECT_EQ(Issues(), (Texts{"2", ">1", "1", "1"}));
}

TEST_F(RegroupTest, ASplitOutlastsRulesThatSignBothSidesAlike) {
  for (const char* wrapper : {"left", "right"}) Ingest(Wrapped(wrapper));
  db_.RunJson({"merge", "1", "2"});
  db_.RunJson({"split", "1", Signature(2)});
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(Regroup(kSkipWrappers)["held_apart"].size(), 1);
    EXPECT_EQ(Issues(), (Texts{"1", "1"}));
  }
}

TEST_F(RegroupTest, ANewReleaseSignsAgainAndKeepsWhatPeopleDid) {
  for (const int bug : {1, 2, 3}) Ingest(BugLog(bug));
  Ingest(SanitizerLog({"n_pool::take_n", "n_pool::refill", "other::caller"}));
  db_.RunJson({"merge", "1", "2"});
  db_.RunJson({"split", "3", Signature(4)});
  db_.RunJson({"ignore", "4"});
  const std::string signature = Signature(2);
  ASSERT_TRUE(
      db_.connection()
          .Execute("UPDATE signatures SET hash = md5(hash), fingerprint = 'old';"
                   "UPDATE signature_keys SET key = ~key; UPDATE meta SET signer_version = 0")
          .ok());
  EXPECT_TRUE(Says(db_.Run({"first-seen", "a.log"}).err, "run crashdb regroup"));

  Ingest(BugLog(2));
  EXPECT_EQ(Signature(2), signature);
  EXPECT_EQ(Issues(), (Texts{"3", ">1", "1", "1"}));
  EXPECT_EQ(db_.RunJson({"show", "4"})[0]["status"], "ignored");

  ASSERT_TRUE(db_.connection().Execute("UPDATE meta SET signer_version = 1000").ok());
  EXPECT_TRUE(Says(db_.Run({"ingest", "a.log"}).err, "upgrade crashdb"));
  EXPECT_TRUE(Says(db_.Run({"regroup"}).err, "upgrade crashdb"));
}

TEST_F(RegroupTest, PoolsJobsAndRefusesBadRules) {
  Ingest(BugLog(1));
  Regroup("[[job]]\npattern = ' \\d+/\\d+$'\nreplace = ''\n");
  Ingest(BugLog(1));
  EXPECT_EQ(Column("SELECT pool FROM runs"), (Texts{"test", "test"}));
  const ProcessResult bad = db_.Run({"regroup", "--rules", db_.Write("bad.toml", "\n[[frame]\n")});
  EXPECT_TRUE(Says(bad.err, "bad.toml:2"));
  EXPECT_TRUE(Says(Column("SELECT project_rules FROM meta")[0], "[[job]]"));
}

TEST_F(RegroupTest, AnyOrderOfChangesKeepsTheCountsAndSettles) {
  std::mt19937 random(11);
  const auto pick = [&](const Texts& from) { return from[random() % from.size()]; };
  const auto any_issue = [&] {
    return std::stoi(pick(Column("SELECT id FROM issues ORDER BY id")));
  };
  Connection& db = db_.connection();
  Ingest(BugLog(0));
  for (int step = 0; step < 150 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const int choice = static_cast<int>(random() % 30);
    if (choice < 17) {
      Texts frames = {"wrapper::" + pick({"left", "right"}),
                      "disk::" + pick({"read", "write", "seek"}),
                      "file::" + pick({"open", "close"}), "app::" + pick({"one", "two", "three"})};
      Ingest(InTest(pick({"Red", "Green"}), SanitizerLog(frames)), static_cast<int>(random() % 30));
    } else if (choice == 17) {
      ASSERT_TRUE(MergeIssues(db, any_issue(), {any_issue()}).ok());
    } else if (choice < 20) {
      const Texts both = {pick(Column("SELECT hash || issue_id FROM signatures ORDER BY id"))};
      const auto split = SplitIssue(db, std::stoi(both[0].substr(32)), {both[0].substr(0, 32)});
      ASSERT_TRUE(split.ok() || absl::IsFailedPrecondition(split.status())) << split.status();
    } else if (choice == 20) {
      ASSERT_TRUE(Prune(db, absl::FromUnixSeconds(static_cast<int>(random() % 20) * 86400)).ok());
    } else {
      const Rules rules =
          Rules::Parse(pick({"", kSkipWrappers}) + pick({"", kSignTests}), "").value();
      ASSERT_EQ(crashdb::Regroup(db, {.rules = rules}).status(), absl::OkStatus());
      const RegroupPlan again = crashdb::Regroup(db, {.dry_run = true}).value();
      EXPECT_EQ(again.resigned, 0);
      EXPECT_TRUE(again.change.recount.empty() && again.change.mergers.empty());
    }
    db_.ExpectConsistent();
  }
}

}  // namespace
}  // namespace crashdb
