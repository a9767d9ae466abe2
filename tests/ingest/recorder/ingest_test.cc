#include "ingest/recorder/ingest.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/common/repository_builder.h"
#include "tests/common/scratch_database.h"

namespace crashdb {
namespace {

using Json = nlohmann::json;
using Texts = std::vector<std::string>;

constexpr char kPassing[] = "===== 7 passed in 0.52s =====\n";

class IngestTest : public testing::Test {
 protected:
  Json Ingest(Texts arguments, int exit_status = 0) {
    arguments.insert(arguments.begin(), "ingest");
    return db_.RunJson(arguments, "", exit_status)[0];
  }
  Texts Column(absl::string_view sql) { return db_.connection().Query(sql).value().Texts(); }
  Texts Counts() { return Column("SELECT count FROM issues WHERE count > 0 ORDER BY id"); }
  void Shell(const std::string& script) {
    ASSERT_TRUE(RunAndCapture({.argv = {"sh", "-ec", script}, .cwd = db_.path()}).ok());
  }
  void TearDown() override { db_.ExpectConsistent(); }

  ScratchDatabase db_;
};

TEST_F(IngestTest, KnowsALogByItsRunNameAndContent) {
  db_.Write("logs/a/test.log", BugLog(1));
  db_.Write("logs/b/test.log", BugLog(1));
  const Json first = Ingest({"logs", "--run=1"});
  EXPECT_EQ(first["logs"], 2);
  EXPECT_EQ(first["new_issues"], Json({1}));

  Shell("tar czf logs.tar.gz -C logs . && cp -r logs packed && gzip packed/*/test.log");
  for (const char* again : {"logs", "./logs/", "logs.tar.gz", "packed"}) {
    EXPECT_EQ(Ingest({again, "--run=1"})["skipped"], 2) << again;
  }
  for (const std::string& other :
       Texts{"--attempt=2", "--job=arm", "--commit=" + std::string(40, 'A')}) {
    EXPECT_EQ(Ingest({"logs", "logs", "--run=1", other})["logs"], 2) << other;
  }
  EXPECT_EQ(Column("SELECT count || ' in ' || runs FROM issues"), Texts{"8 in 4"});
}

TEST_F(IngestTest, AGrownLogReplacesItsStartWhereverItWasCut) {
  const std::string whole = BugLog(1) + BugLog(2) + InAnotherProcess(BugLog(1)) + BugLog(3);
  std::mt19937 random(7);
  for (const char* run : {"named", ""}) {
    const auto ingest = [&](size_t size) {
      const Input input = {db_.Write("job.log", whole.substr(0, size)), {.run = run}};
      return crashdb::Ingest(db_.database(), {input}, {}).value().recorded;
    };
    ingest(0);
    for (size_t size = 30; size < whole.size(); size += 1 + random() % 90) {
      EXPECT_EQ(ingest(size).grown, 1);
      db_.ExpectConsistent();
    }
    ingest(whole.size());
    EXPECT_EQ(ingest(30).skipped, 1);
  }
  EXPECT_EQ(Counts(), (Texts{"4", "2", "2"}));
  EXPECT_EQ(db_.Count("SELECT count(*) FROM signatures"), 3);
  EXPECT_EQ(db_.Count("SELECT count(*) FROM runs"), 2);

  // Other content under the same name is another log.
  EXPECT_EQ(Ingest({db_.Write("job.log", "again\n" + whole), "--run=named"})["grown"], 0);
  EXPECT_EQ(Counts(), (Texts{"6", "3", "3"}));
}

TEST_F(IngestTest, PruningKeepsCountsAndIdentities) {
  Ingest({db_.Write("old.log", BugLog(1) + BugLog(2)), "--run=1", "--time=2026-01-01"});
  Ingest({db_.Write("new.log", BugLog(2)), "--run=2", "--time=2026-03-01"});
  EXPECT_EQ(db_.RunJson({"db", "prune", "--before=2026-02-01"})[0]["crashes"], 2);
  EXPECT_EQ(db_.RunJson({"crashes"}).size(), 1);
  EXPECT_EQ(Column("SELECT count(excerpt) FROM traces"), Texts{"1"});
  EXPECT_EQ(db_.RunJson({"show", "1"})[0]["count"], 1);

  EXPECT_EQ(Ingest({"old.log", "--run=1"})["skipped"], 1);
  db_.Write("old.log", BugLog(1) + BugLog(2) + InAnotherProcess(BugLog(1)));
  EXPECT_EQ(Ingest({"old.log", "--run=1"})["grown"], 1);
  EXPECT_EQ(Counts(), (Texts{"2", "2"}));
  EXPECT_EQ(Column("SELECT count(excerpt) FROM traces"), Texts{"2"});
}

TEST_F(IngestTest, ARunWithADamagedLogIsNotCleanUntilThatIsRead) {
  db_.Write("logs/a.log", kPassing);
  db_.Write("b.log", kPassing);
  Shell("gzip -k b.log && head -c 25 b.log.gz > logs/b.log.gz");
  const ProcessResult damaged = db_.Run({"ingest", "logs", "--run=1", "--outcome=passed"});
  EXPECT_EQ(damaged.exit_status, 1);
  EXPECT_TRUE(Says(damaged.err, "logs/b.log.gz"));
  EXPECT_TRUE(Says(damaged.out, "Stored 1 log with 0 crashes; 1 could not be read"));
  EXPECT_EQ(Column("SELECT outcome FROM runs"), Texts{""});

  Shell("cp b.log.gz logs");
  EXPECT_EQ(Ingest({"logs", "--run=1", "--outcome=passed"})["logs"], 1);
  EXPECT_EQ(Column("SELECT outcome FROM runs"), Texts{"passed"});
  Ingest({db_.Write("c.log", "nothing\n"), "--run=1"});
  EXPECT_EQ(Column("SELECT outcome FROM runs"), Texts{""});
  Ingest({"c.log", "--run=1", "--outcome=failed"});
  EXPECT_EQ(Column("SELECT outcome FROM runs"), Texts{"failed"});
}

TEST_F(IngestTest, ABadManifestLineSparesTheOthers) {
  db_.Write("in/a.log", BugLog(1));
  db_.Write("in/runs.jsonl",
            "\xEF\xBB\xBF"
            R"({"path": "a.log", "run": 17.0, "attempt": "2", "Outcome": "FAILED", "url": null})"
            "\r\n\r\n{\"path\": \n"
            R"({"path": "a.log", "comit": "abc"}
               {"path": "a.log", "time": "01/02/2026"}
               {"run": 18}
               {"path": "missing.log"}
               {"path": "a.log", "job": "arm", "url": "https://ci:hunter2@ci.invalid/1"})");
  const ProcessResult result = db_.Run({"ingest", "--manifest=in/runs.jsonl", "--job=linux"});
  EXPECT_EQ(result.exit_status, 1);
  for (const char* complaint : {"jsonl:3:", "jsonl:4:", "jsonl:5:", "jsonl:6:", "in/missing.log"}) {
    EXPECT_TRUE(Says(result.err, complaint));
  }
  EXPECT_EQ(Column("SELECT concat_ws(' ', name, attempt, job, url) FROM runs ORDER BY id"),
            (Texts{"17 2 linux", "1 arm https://[redacted]@ci.invalid/1"}));

  db_.Write("in/runs.json", "[\n  {\"path\": \"a.log\"}\n]\n");
  EXPECT_TRUE(Says(db_.Run({"ingest", "--manifest=in/runs.json"}).err, "is a JSON array"));
}

TEST_F(IngestTest, RefusesWrongFlagsBeforeMakingADatabase) {
  const std::string log = db_.Write("a.log", BugLog(1));
  EXPECT_EQ(db_.Run({"ingest"}).exit_status, 2);
  for (const char* flag : {"--attempt=0", "--outcome=maybe", "--time=soon", "--fail-on=old"}) {
    EXPECT_EQ(db_.Run({"ingest", log, flag}).exit_status, 2) << flag;
  }
  EXPECT_TRUE(Says(db_.Run({"ingest", log, "--commit=abc1234"}).err, "give the full hash"));
  EXPECT_FALSE(std::filesystem::exists(db_.location()));
}

TEST_F(IngestTest, GatesOnNewAndRegressedIssues) {
  RepositoryBuilder repository(db_.Path("repo"));
  for (int n = 0; n < 4; ++n) repository.Add();
  repository.Build();
  db_.Write("a.log", BugLog(1));
  const auto at = [&](const std::string& revision, const std::string& gate, int exit_status) {
    return Ingest({"a.log", "--repo=repo", "--commit", revision, "--fail-on", gate}, exit_status);
  };
  at("main~3", "new", 3);
  db_.RunJson({"resolve", "1", "--repo=repo", "--fixed-in=main~1"});
  at("main~2", "new,regressed", 0);
  EXPECT_EQ(at("main~1", "new", 0)["regressed_issues"], Json({1}));
  at("main", "regressed", 3);
  EXPECT_EQ(Column("SELECT main_runs FROM issues"), Texts{"4"});

  std::filesystem::create_directory(db_.Path("empty"));
  EXPECT_EQ(db_.Run({"ingest", "empty", "--fail-on=new"}).exit_status, 1);
}

TEST_F(IngestTest, CompletesAShortHashWhenItsHistoryArrives) {
  RepositoryBuilder repository(db_.Path("repo"));
  repository.Add();
  repository.Build();
  db_.Write("a.log", absl::StrCat("Checking out ", repository.Hash(0).substr(0, 8),
                                  " as detached HEAD (ref is main)...\n", BugLog(1)));
  EXPECT_EQ(Ingest({"a.log"})["unplaced_runs"], 1);
  EXPECT_EQ(Ingest({"a.log", "--repo=repo"})["skipped"], 1);
  EXPECT_EQ(Column("SELECT commit FROM runs"), Texts{repository.Hash(0)});
}

TEST_F(IngestTest, KeepsTheJobsOfTwoWorkflowsApart) {
  const std::string log = absl::StrCat("2026-03-02T02:10:11.1234567Z ", kPassing);
  db_.Write("run/0_build.txt", log);
  db_.Write("run/build/1_Test.txt", log);
  EXPECT_EQ(Ingest({"run", "--run=1", "--workflow=nightly"})["logs"], 1);
  EXPECT_EQ(Column("SELECT job || ' ' || time::date FROM runs"),
            Texts{"nightly / build 2026-03-02"});
}

// Stacks that share frames in many ways, so that the order of filing matters.
TEST(Filing, GivesTheSameIssuesInAnyBatchesAndOnAnyThreads) {
  const ScratchFolder folder;
  std::mt19937 random(3);
  std::vector<Input> inputs;
  for (int n = 0; n < 400; ++n) {
    Texts frames;
    for (const char* layer : {"page", "tree", "table", "query", "server", "app"}) {
      frames.push_back(
          absl::StrCat(layer, "::step_", std::string(1, 'a' + random() % (frames.size() + 3))));
    }
    inputs.push_back({folder.Write(absl::StrCat(n, ".log"), SanitizerLog(frames))});
  }
  const auto issues = [&](size_t per_call, int threads) {
    ScratchDatabase db;
    for (auto start = inputs.begin(); start != inputs.end(); start += per_call) {
      EXPECT_TRUE(Ingest(db.database(), {start, start + per_call}, {.threads = threads}).ok());
    }
    EXPECT_GT(db.Count("SELECT count(*) - count(DISTINCT issue_id) FROM signatures"), 0);
    return db.connection().Query("SELECT hash || issue_id FROM signatures ORDER BY id")->Texts();
  };
  EXPECT_EQ(issues(400, 8), issues(5, 1));
}

}  // namespace
}  // namespace crashdb
