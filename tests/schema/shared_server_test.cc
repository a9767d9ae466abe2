// A server that is reached by URL, with passwords and the two roles of docs/database.md.
#include <gtest/gtest.h>

#include <filesystem>
#include <future>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "schema/migrate.h"
#include "tests/common/repository_builder.h"
#include "tests/common/scratch_database.h"

namespace crashdb {
namespace {

class SharedServer : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* statement :
         {"CREATE ROLE writer LOGIN PASSWORD 'quill'", "CREATE ROLE reader LOGIN PASSWORD 'lens'",
          "CREATE DATABASE crashes OWNER writer"}) {
      ASSERT_EQ(db_.connection().Execute(statement), absl::OkStatus());
    }
    db_.Write("db/server/data/pg_hba.conf", "local postgres crashdb trust\nlocal all all md5\n",
              0600);
    ASSERT_EQ(db_.connection().Execute("SELECT pg_reload_conf()"), absl::OkStatus());
    ASSERT_TRUE(
        Eventually([&] { return !Database::Open(Url("writer:wrong"), Access::kRaw).ok(); }));
    ASSERT_EQ(AsWriter("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader"),
              absl::OkStatus());
  }

  std::string Url(absl::string_view login) {
    return absl::StrCat("postgresql://", login,
                        "@/crashes?host=", db_.database().address().at("host"));
  }

  absl::Status AsWriter(absl::string_view sql) {
    return Database::Open(Url("writer:quill"), Access::kRaw).value().connection().Execute(sql);
  }

  ProcessResult Run(absl::string_view login, const std::vector<std::string>& arguments,
                    EnvironmentChanges env = {}) {
    ProcessOptions options = db_.Command(arguments);
    env.merge(options.env);
    options.env = env;
    options.env["CRASHDB_DB"] = Url(login);
    return RunProcess(options).value();
  }

  ScratchDatabase db_;
};

TEST_F(SharedServer, TakesLibpqsSettingsAndShowsNoPassword) {
  ASSERT_TRUE(Run("writer:quill", {"ingest", db_.Write("a.log", BugLog(1))}).ok());
  EXPECT_TRUE(Run("reader", {"issues"}, {{"PGPASSWORD", "lens"}}).ok());
  EXPECT_TRUE(Says(Run("reader", {"issues"}).err, "no password supplied"));
  const std::string pgpass = db_.Write("pgpass", "*:*:crashes:reader:lens\n", 0600);
  EXPECT_TRUE(Run("reader", {"issues"}, {{"PGPASSFILE", pgpass}}).ok());
  EXPECT_TRUE(Says(Run("reader:lens", {"issues"}, {{"PGSSLMODE", "odd"}}).err, "sslmode"));

  const ProcessResult refused = Run("writer:hunter2", {"issues"});
  EXPECT_EQ(refused.exit_status, 1);
  EXPECT_TRUE(Says(refused.err, "password authentication failed"));
  EXPECT_FALSE(Says(refused.err, "hunter2"));
  const ProcessResult status = Run("writer:quill", {"db", "status"});
  EXPECT_TRUE(Says(status.out, "1 issue, 1 crash"));
  EXPECT_FALSE(Says(status.out, "quill"));
}

TEST_F(SharedServer, AReadOnlyRoleMayAskEverythingAndChangeNothing) {
  RepositoryBuilder repository(db_.Path("repo"));
  repository.Add();
  repository.Build();
  db_.Write("a.log", BugLog(1));
  EXPECT_TRUE(Says(Run("reader:lens", {"issues"}).err, "run crashdb ingest first"));
  ASSERT_TRUE(Run("writer:quill", {"ingest", "a.log", "--repo=repo", "--commit=HEAD"}).ok());
  repository.Add();
  repository.Build();

  using Commands = std::vector<std::vector<std::string>>;
  for (std::vector<std::string> command : Commands{{"issues"},
                                                   {"show", "1"},
                                                   {"crashes"},
                                                   {"first-seen", "a.log"},
                                                   {"check", "a.log", "--base=HEAD"},
                                                   {"report"},
                                                   {"rules"},
                                                   {"regroup", "--dry-run"},
                                                   {"db", "status"}}) {
    command.emplace_back("--repo=repo");
    const ProcessResult result = Run("reader:lens", command);
    EXPECT_TRUE(result.ok()) << command[0] << ": " << result.err;
  }
  for (const std::vector<std::string>& command : Commands{
           {"ingest", "a.log"}, {"regroup"}, {"ignore", "1"}, {"db", "prune", "--before=1d"}}) {
    EXPECT_TRUE(Says(Run("reader:lens", command).err, "use a role that has this right"));
  }
}

TEST_F(SharedServer, MigratesOnceAndRefusesANewerSchema) {
  const std::string url = Url("writer:quill");
  std::vector<std::future<absl::Status>> openers(8);
  for (auto& opener : openers) {
    opener = std::async(std::launch::async,
                        [&] { return Database::Open(url, Access::kWrite).status(); });
  }
  for (auto& opener : openers) EXPECT_EQ(opener.get(), absl::OkStatus());

  ASSERT_TRUE(AsWriter("UPDATE meta SET schema_version = schema_version + 1").ok());
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"issues"}, {"ingest", db_.Write("a.log", BugLog(1))}}) {
    const ProcessResult result = Run("writer:quill", command);
    EXPECT_EQ(result.exit_status, 1);
    EXPECT_TRUE(Says(result.err, "upgrade crashdb"));
  }
}

TEST_F(SharedServer, RestoresAnEmbeddedBackupButNeverOverData) {
  for (const int n : {1, 2, 3}) db_.Write(absl::StrCat("logs/", n, ".log"), BugLog(n));
  db_.RunJson({"ingest", "logs"});
  db_.RunJson({"link", "2", "https://tracker.invalid/7"});
  db_.RunJson({"db", "backup", "saved.dump"});
  const std::string dump = ReadFile(db_.Path("saved.dump")).value();

  // Into the empty tables that an earlier command left.
  ASSERT_TRUE(Run("writer:quill", {"regroup"}).ok());
  for (const std::string& damaged : {dump.substr(0, dump.size() - 200), BugLog(1)}) {
    EXPECT_EQ(Run("writer:quill", {"db", "restore", db_.Write("bad.dump", damaged)}).exit_status,
              1);
    EXPECT_TRUE(Says(Run("reader:lens", {"db", "status"}).out, "0 issues"));
  }
  EXPECT_TRUE(Says(Run("writer:quill", {"db", "restore", "saved.dump"}).out, "Restored 3 issues"));
  EXPECT_EQ(Run("reader:lens", {"show", "2", "--json"}).out, db_.Run({"show", "2", "--json"}).out);
  EXPECT_TRUE(Says(Run("writer:quill", {"ingest", "logs"}).out, "3 stored already"));
  EXPECT_TRUE(Run("writer:quill", {"link", "1", "https://tracker.invalid/8"}).ok());
  EXPECT_TRUE(Says(Run("writer:quill", {"db", "restore", "saved.dump"}).err, "never overwrites"));

  EXPECT_EQ(db_.Run({"db", "backup", "saved.dump", "--db=mistyped"}).exit_status, 1);
  EXPECT_EQ(ReadFile(db_.Path("saved.dump")).value(), dump);
}

// Each file is a dump of the same small project, made by the release that had that schema.
TEST(Migrations, KeepTheDataOfEveryEarlierSchema) {
  for (int version = 1; version <= LatestSchemaVersion(); ++version) {
    ScratchDatabase db;
    const std::string dump =
        SourcePath(absl::StrCat("tests/schema/dumps/version_", version, ".sql"));
    ASSERT_EQ(Database::Open(db.location(), Access::kRaw)
                  .value()
                  .connection()
                  .Execute(ReadFile(dump).value()),
              absl::OkStatus());
    db.RunJson({"ingest", db.Write("new.log", BugLog(1))});
    db.RunJson({"regroup"});
    const nlohmann::json issue = db.RunJson({"show", "2"})[0];
    EXPECT_EQ(issue["id"], 1);
    EXPECT_EQ(issue["count"], 3);
    EXPECT_EQ(issue["status"], "resolved");
    EXPECT_FALSE(db.RunJson({"first-seen", "1"})[0]["last_clean"].is_null());
    db.ExpectConsistent();
  }
}

}  // namespace
}  // namespace crashdb
