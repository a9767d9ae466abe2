#include "schema/embedded_server.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/common/scratch_database.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

constexpr ProcessUser kNobody = {65534, 65534};

pid_t Postmaster(const ScratchDatabase& db) {
  return std::stoi(ReadFile(db.Path("db/server/data/postmaster.pid")).value());
}

pid_t ParentOf(pid_t pid) {
  const std::string stat = ReadFile(absl::StrCat("/proc/", pid, "/stat")).value();
  return std::stoi(stat.substr(stat.rfind(')') + 4));
}

bool IsRunning(const ScratchDatabase& db) { return db.RunJson({"db", "status"})[0]["running"]; }

// Asking a server that is on its way down would start it again.
bool StopsByItself(const ScratchDatabase& db) {
  return Eventually([&] { return !fs::exists(db.Path("db/server/data/postmaster.pid")); });
}

int64_t Ingest(const ScratchDatabase& db, int bug) {
  db.RunJson({"ingest", db.Write("a.log", BugLog(bug))});
  return db.RunJson({"db", "status"})[0]["crashes"];
}

TEST(EmbeddedServer, StaysUpWhileLeasedAndStopsWhenIdle) {
  const ScratchDatabase db;
  {
    EmbeddedServer server = EmbeddedServer::Open(db.location(), absl::Milliseconds(100)).value();
    Connection connection = server.Connect().value();
    absl::SleepFor(absl::Milliseconds(500));
    EXPECT_TRUE(connection.Execute("SELECT").ok());
  }
  EXPECT_TRUE(StopsByItself(db));
}

TEST(EmbeddedServer, StopsOnRequestAndWhenItsFolderIsDeleted) {
  const ScratchDatabase db;
  EXPECT_EQ(db.RunJson({"db", "stop"})[0]["stopped"], false);
  EXPECT_FALSE(IsRunning(db));
  EXPECT_FALSE(fs::exists(db.location()));

  EXPECT_EQ(Ingest(db, 1), 1);
  EXPECT_EQ(db.RunJson({"db", "stop"})[0]["stopped"], true);
  EXPECT_FALSE(IsRunning(db));

  EXPECT_EQ(Ingest(db, 2), 2);
  const pid_t postmaster = Postmaster(db);
  std::error_code ignored;
  fs::remove_all(db.location(), ignored);
  EXPECT_TRUE(Eventually([&] { return kill(postmaster, 0) != 0; }));
}

TEST(EmbeddedServer, SurvivesKillsOfTheServerAndTheSupervisor) {
  ScratchDatabase db;
  EXPECT_EQ(Ingest(db, 1), 1);
  kill(Postmaster(db), SIGKILL);
  EXPECT_EQ(Ingest(db, 2), 2);
  kill(ParentOf(Postmaster(db)), SIGKILL);
  EXPECT_TRUE(StopsByItself(db));
  EXPECT_EQ(Ingest(db, 3), 3);

  // Both at once, and then the old pid turns up as that of a live process.
  const pid_t postmaster = Postmaster(db);
  const pid_t supervisor = ParentOf(postmaster);
  kill(supervisor, SIGSTOP);
  kill(postmaster, SIGKILL);
  db.Write("db/server/data/postmaster.pid", absl::StrCat(getpid(), "\n"));
  kill(supervisor, SIGKILL);
  EXPECT_EQ(Ingest(db, 4), 4);
  db.ExpectConsistent();
}

TEST(EmbeddedServer, SurvivesKillsDuringTheFirstStart) {
  const ScratchDatabase db;
  for (const char* stage : {"db/server", "db/server/new/PG_VERSION", "db/server/data"}) {
    ProcessOptions options = db.Command({"ingest", db.Write("a.log", BugLog(1))});
    std::jthread killer;
    options.on_start = [&](pid_t pid) {
      killer = std::jthread([&, pid] {
        EXPECT_TRUE(Eventually(
            [&] { return fs::exists(db.Path(stage)) || fs::exists(db.Path("db/server/data")); }));
        kill(pid, SIGKILL);
      });
    };
    options.end_leftovers = true;
    options.grace = absl::ZeroDuration();  // Its initdb or server gets SIGKILL too.
    ASSERT_TRUE(RunProcess(options).ok());
  }
  EXPECT_EQ(Ingest(db, 1), 1);
}

TEST(EmbeddedServer, WorksInALongAndOddPath) {
  const ScratchDatabase db;
  const std::string folder = db.Path(std::string(120, 'x') + "/it's a, \"$dir\"\\é");
  db.RunJson({"--db", folder, "ingest", db.Write("a.log", BugLog(1))});
  db.RunJson({"--db", folder, "db", "backup", "saved.dump"});
  EXPECT_EQ(db.RunJson({"--db", folder, "issues"}).size(), 1);
  db.RunJson({"--db", folder, "db", "stop"});
}

TEST(EmbeddedServer, IgnoresSettingsMeantForOtherServersAndHoldsNoPipe) {
  const ScratchDatabase db;
  ProcessOptions options = db.Command({});
  options.argv = {"sh", "-c", "\"$0\" issues 7>&1 2>&1 | cat", CrashdbBinary()};
  options.env.insert({{"PGPORT", "1"},
                      {"PGHOSTADDR", "no address"},
                      {"PGUSER", "other"},
                      {"PGDATA", db.Path("none")},
                      {"PGOPTIONS", "-c nonsense=1"},
                      {"PGSSLMODE", "verify-full"}});
  options.timeout = absl::Seconds(100);
  const ProcessResult result = RunProcess(options).value();
  EXPECT_TRUE(result.ok());
  EXPECT_TRUE(Says(result.out, "made a new database"));
  EXPECT_TRUE(IsRunning(db));
}

TEST(EmbeddedServer, NamesTheProgramsThatItLacks) {
  const ScratchDatabase db;
  ProcessOptions options = db.Command({"issues"});
  options.env["CRASHDB_POSTGRES_BIN"] = db.Path("none");
  const ProcessResult missing = RunProcess(options).value();
  EXPECT_EQ(missing.exit_status, 1);
  EXPECT_TRUE(Says(missing.err, "install the postgresql package"));

  db.Write("db/server/data/PG_VERSION", "99\n");
  const ProcessResult other = db.Run({"issues"});
  EXPECT_EQ(other.exit_status, 1);
  EXPECT_TRUE(Says(other.err, "needs PostgreSQL 99"));
  EXPECT_EQ(ReadFile(db.Path("db/server/data/PG_VERSION")).value(), "99\n");
}

TEST(EmbeddedServer, WarnsThatARunnersDefaultFolderIsThrownAway) {
  const ScratchDatabase db;
  ProcessOptions options = db.Command({"issues"});
  options.env["CI"] = "true";
  EXPECT_FALSE(absl::StrContains(RunProcess(options).value().err, "CI runner"));
  options.env["CRASHDB_DB"] = std::nullopt;
  EXPECT_TRUE(Says(RunProcess(options).value().err, "will go with this CI runner"));
  db.RunJson({"db", "stop", "--db", db.Path("home/.local/share/crashdb/db")});
}

TEST(EmbeddedServer, ServesAnOrdinaryUserAndNoOther) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as two users";
  const ScratchDatabase db;
  EXPECT_EQ(Ingest(db, 1), 1);
  fs::copy_file(CrashdbBinary(), db.Path("crashdb"));
  for (const std::string& folder : {db.path(), db.location()}) chmod(folder.c_str(), 0777);
  const auto as_nobody = [&](const std::string& location, std::vector<std::string> arguments) {
    arguments.push_back("--db=" + location);
    ProcessOptions options = db.Command(arguments);
    options.argv[0] = db.Path("crashdb");
    options.user = kNobody;
    return RunProcess(options).value();
  };
  EXPECT_TRUE(Says(as_nobody(db.location(), {"issues"}).err, "Permission denied"));
  EXPECT_TRUE(
      Says(as_nobody("postgresql://crashdb@/postgres?host=" + db.Path("db/server"), {"issues"}).err,
           "Permission denied"));

  EXPECT_TRUE(Says(as_nobody(db.Path("own"), {"ingest", "a.log"}).out, "1 new issue"));
  EXPECT_TRUE(Says(db.Run({"issues", "--db", db.Path("own")}).err, "belongs to user 65534"));
  EXPECT_TRUE(Says(as_nobody(db.Path("own"), {"db", "stop"}).out, "Stopped"));
}

TEST(EmbeddedServer, LosesNothingToAFullDisk) {
  const ScratchFolder disk;
  // The mount is seen only by this process and its children.
  if (unshare(CLONE_NEWNS) != 0 ||
      mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      mount("none", disk.path().c_str(), "tmpfs", 0, "size=150m") != 0) {
    GTEST_SKIP() << "this user cannot mount a small file system";
  }
  const absl::Cleanup unmount = [&] { umount2(disk.path().c_str(), MNT_DETACH); };
  ScratchDatabase db;
  fs::create_directory_symlink(disk.path(), db.location());
  EXPECT_EQ(Ingest(db, 0), 1);
  for (int n = 1; n <= 500; ++n) db.Write(absl::StrCat("logs/", n, ".log"), BugLog(n));

  EXPECT_FALSE(WriteFile(disk.Path("filler"), std::string(150 << 20, 'x')).ok());
  const ProcessResult full = db.Run({"ingest", "logs"});
  EXPECT_EQ(full.exit_status, 1);
  EXPECT_TRUE(Says(full.err, "No space left on device"));

  fs::remove(disk.Path("filler"));
  db.RunJson({"ingest", "logs"});
  EXPECT_EQ(db.Count("SELECT count(*) FROM issues WHERE count = 1"), 501);
  db.ExpectConsistent();
}

}  // namespace
}  // namespace crashdb
