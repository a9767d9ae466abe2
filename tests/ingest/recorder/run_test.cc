#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "tests/common/repository_builder.h"
#include "tests/common/scratch_database.h"

namespace crashdb {
namespace {

using Texts = std::vector<std::string>;

ProcessResult Shell(const ScratchDatabase& db, const std::string& script) {
  ProcessOptions options = db.Command({});
  options.argv = {"sh", "-c", "crashdb() { \"$0\" \"$@\"; }; " + script, CrashdbBinary()};
  return RunProcess(options).value();
}

TEST(Run, PassesEverythingThroughAndRecordsItAtHead) {
  ScratchDatabase db;
  RepositoryBuilder repository(db.Path("repo"));
  repository.Add();
  repository.Build();
  db.Write("crash.txt", BugLog(1));
  for (int again = 0; again < 2; ++again) {
    const ProcessResult result = Shell(db, R"(cd repo; printf 'in\377' |
        crashdb run --job unit -- sh -c 'cat; cat ../crash.txt >&2; echo extra >&7; exit 5' 7> ../7)");
    EXPECT_EQ(result.exit_status, 5);
    EXPECT_EQ(result.out, "in\377");
    EXPECT_TRUE(Says(result.err, BugLog(1)));
  }
  EXPECT_EQ(ReadFile(db.Path("7")).value(), "extra\n");
  EXPECT_TRUE(db.Run({"run", "--", "true", "--token=hunter2hunter2"}, repository.folder()).ok());

  const Rows runs = db.connection()
                        .Query("SELECT concat_ws(' ', job, branch, outcome) FROM runs ORDER BY id")
                        .value();
  EXPECT_EQ(runs.Texts(),
            (Texts{"unit main failed", "unit main failed", "true --token=[redacted] main passed"}));
  const nlohmann::json issue = db.RunJson({"issues"})[0];
  EXPECT_EQ(issue["count"], 2);
  EXPECT_EQ(issue["first_commit"], repository.Hash(0));
  EXPECT_TRUE(std::filesystem::is_empty(db.Path("home/.local/state/crashdb")));
}

TEST(Run, DoesNotBlameHeadForUncommittedChanges) {
  ScratchDatabase db;
  RepositoryBuilder repository(db.Path("repo"));
  repository.Add();
  repository.Build();
  db.Write("repo/number", "edited");
  const std::string log = db.Write("crash.txt", BugLog(1));
  EXPECT_TRUE(Says(db.Run({"run", "--", "cat", log}, repository.folder()).err, "have changed"));
  EXPECT_EQ(db.RunJson({"issues"})[0]["main_runs"], 0);
  db.Run({"run", "--commit", "HEAD", "--", "cat", log}, repository.folder());
  EXPECT_EQ(db.RunJson({"issues"})[0]["main_runs"], 1);
}

TEST(Run, RecordsASilentDeathButNotAnInterruption) {
  ScratchDatabase db;
  EXPECT_EQ(db.Run({"run", "--", "sh", "-c", "ulimit -c 0; kill -SEGV $$"}).exit_status,
            128 + SIGSEGV);
  EXPECT_EQ(db.RunJson({"issues"})[0]["kind"], "segfault");

  ProcessOptions options =
      db.Command({"run", "--", "sh", "-c",
                  "trap 'echo bye; exit 0' TERM; echo up; while :; do sleep 0.05; done"});
  pid_t crashdb = 0;
  std::string out;
  options.on_start = [&](pid_t pid) { crashdb = pid; };
  options.on_output = [&](OutputStream stream, absl::string_view text) {
    if (stream == OutputStream::kStdout) absl::StrAppend(&out, text);
    if (text == "up\n") kill(crashdb, SIGTERM);
  };
  EXPECT_TRUE(RunProcess(options).value().ok());
  EXPECT_EQ(out, "up\nbye\n");
  EXPECT_EQ(db.Count("SELECT count(*) FROM runs WHERE outcome = 'failed'"), 2);
  EXPECT_EQ(db.Count("SELECT count(*) FROM crashes"), 1);
}

TEST(Run, EndsWithItsCommandOrItsReader) {
  const ScratchDatabase db;
  const ProcessResult held = db.Run({"run", "--", "sh", "-c", "sleep 600 & echo $!"});
  EXPECT_TRUE(held.ok());
  EXPECT_EQ(kill(std::stoi(held.out), SIGKILL), 0);

  EXPECT_EQ(Shell(db, "crashdb run -- yes | head -n 1").out, "y\n");
  EXPECT_EQ(db.Run({"run", "--", "./missing"}).exit_status, 127);
}

TEST(Run, KeepsTheLogWhenTheDatabaseIsAway) {
  const ScratchDatabase db;
  db.Write("crash.txt", "DEPLOY_TOKEN=hunter2hunter2\n" + BugLog(1));
  ProcessOptions options = db.Command({"run", "--", "sh", "-c", "cat crash.txt; exit 9"});
  options.env["CRASHDB_DB"] = "postgresql:///crashes?host=" + db.Path("no-server");
  const ProcessResult result = RunProcess(options).value();
  EXPECT_EQ(result.exit_status, 9);

  const std::filesystem::directory_iterator kept(db.Path("home/.local/state/crashdb"));
  EXPECT_TRUE(Says(ReadFile(kept->path()).value(), "DEPLOY_TOKEN=[redacted]"));
  EXPECT_TRUE(
      Says(Shell(db, result.err.substr(result.err.rfind("crashdb ingest"))).out, "1 new issue"));
}

}  // namespace
}  // namespace crashdb
