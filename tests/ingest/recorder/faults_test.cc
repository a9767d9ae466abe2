// Ingesters that are killed, paused, cut off or crowded. Nothing may be lost or counted twice.
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "schema/transaction.h"
#include "tests/common/scratch_database.h"

namespace crashdb {
namespace {

constexpr int kBugs = 20;

// Stands between a client and the server's socket, and cuts the first connection whose client sends
// `marker`, just after passing that on.
class CuttingRelay {
 public:
  CuttingRelay(const std::string& folder, std::string server, std::string marker)
      : server_(std::move(server)), marker_(std::move(marker)) {
    const sockaddr_un address = SocketIn(folder);
    EXPECT_EQ(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
    listen(listener_.get(), 4);
    thread_ = std::jthread([this] {
      for (int client = 0;
           (client = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        Serve(Descriptor(client));
      }
    });
  }
  ~CuttingRelay() { shutdown(listener_.get(), SHUT_RDWR); }

  bool has_cut() const { return has_cut_; }

 private:
  static sockaddr_un SocketIn(const std::string& folder) {
    sockaddr_un address = {.sun_family = AF_UNIX};
    (folder + "/.s.PGSQL.5432").copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
  }

  void Serve(const Descriptor& client) {
    const Descriptor server(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_un address = SocketIn(server_);
    ASSERT_EQ(connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
    std::array<pollfd, 2> ends = {{{client.get(), POLLIN, 0}, {server.get(), POLLIN, 0}}};
    bool wrote_crashes = false;
    for (std::string buffer(1 << 16, '\0'); poll(ends.data(), 2, -1) > 0;) {
      const int from = ends[0].revents != 0 ? 0 : 1;
      const ssize_t size = read(ends[from].fd, buffer.data(), buffer.size());
      if (size <= 0 || send(ends[1 - from].fd, buffer.data(), size, MSG_NOSIGNAL) != size) return;
      const absl::string_view piece(buffer.data(), size);
      wrote_crashes |= absl::StrContains(piece, "INSERT INTO crashes");
      if (from == 0 && wrote_crashes && absl::StrContains(piece, marker_) &&
          !has_cut_.exchange(true)) {
        return;
      }
    }
  }

  std::string server_;
  std::string marker_;
  std::atomic<bool> has_cut_ = false;
  Descriptor listener_{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::jthread thread_;
};

class Faults : public testing::Test {
 protected:
  struct Ingester {
    pid_t pid;
    std::future<ProcessResult> result;
  };

  void SetUp() override {
    for (int n = 0; n < 10 * kBugs; ++n)
      db_.Write(absl::StrCat("logs/", n, ".log"), BugLog(n % kBugs));
  }

  Ingester Start(const std::vector<std::string>& arguments) {
    const auto pid = std::make_shared<std::promise<pid_t>>();
    std::future<pid_t> started = pid->get_future();
    ProcessOptions options = db_.Command(arguments);
    options.on_start = [pid](pid_t id) { pid->set_value(id); };
    auto result = std::async(std::launch::async, [options] { return RunProcess(options).value(); });
    return {started.get(), std::move(result)};
  }

  // Starts an ingester, and calls `fault` when it has written its logs but not yet their crashes.
  Ingester InterruptBatch(const std::function<void(pid_t)>& fault,
                          const std::string& location = "") {
    Database blocker = Database::Open(db_.location(), Access::kWrite).value();
    EXPECT_TRUE(blocker.connection().Execute("BEGIN; LOCK crashes IN SHARE MODE").ok());
    Ingester ingester = Start({"ingest", "logs", "--run=1", "--json", "--db",
                               location.empty() ? db_.location() : location});
    EXPECT_TRUE(Eventually([&] {
      return blocker.connection()
                 .QueryInt("SELECT count(*) FROM pg_locks WHERE NOT granted")
                 .value() > 0;
    }));
    fault(ingester.pid);
    return ingester;
  }

  void ExpectEachBug(int times) {
    EXPECT_EQ(db_.Count("SELECT count(*) FROM issues"), kBugs);
    EXPECT_EQ(db_.Count(absl::StrCat("SELECT count(*) FROM issues WHERE count = ", times)), kBugs);
    EXPECT_EQ(db_.Count("SELECT count(*) FROM crashes"), times * kBugs);
    db_.ExpectConsistent();
  }

  static void ExpectAllNew(const ProcessResult& result) {
    ASSERT_TRUE(result.ok()) << result.err;
    const nlohmann::json summary = nlohmann::json::parse(result.out);
    EXPECT_EQ(summary["logs"], 10 * kBugs);
    EXPECT_EQ(summary["new_issues"].size(), kBugs);
  }

  ScratchDatabase db_;
};

TEST_F(Faults, AKilledIngesterLeavesNoHalfLog) {
  EXPECT_EQ(InterruptBatch([](pid_t pid) { kill(pid, SIGKILL); }).result.get().signal, SIGKILL);
  EXPECT_EQ(db_.Count("SELECT count(*) FROM logs"), 0);
  ExpectAllNew(db_.Run({"ingest", "logs", "--run=1", "--json"}));
  ExpectEachBug(10);
}

TEST_F(Faults, AnIngesterRestartsAKilledServer) {
  const auto kill_server = [&](pid_t /*ingester*/) {
    const int postmaster = std::stoi(ReadFile(db_.Path("db/server/data/postmaster.pid")).value());
    kill(postmaster, SIGKILL);
  };
  ExpectAllNew(InterruptBatch(kill_server).result.get());
  ExpectEachBug(10);
}

TEST_F(Faults, AnIngesterWaitsOutTheRestartOfASharedServer) {
  const EmbeddedServer server = EmbeddedServer::Open(db_.location()).value();
  const std::string url = "postgresql://crashdb@/postgres?host=" + server.address().at("host");
  const auto restart = [&](pid_t /*ingester*/) {
    db_.RunJson({"db", "stop"});
    db_.RunJson({"issues"});
  };
  ExpectAllNew(InterruptBatch(restart, url).result.get());
  ExpectEachBug(10);
}

class CutConnection : public Faults, public testing::WithParamInterface<const char*> {};

TEST_P(CutConnection, ChangesNeitherTheDataNorTheSummary) {
  const Descriptor folder = OpenFile(db_.path(), 0).value();
  const std::string short_path = absl::StrCat("/proc/", getpid(), "/fd/", folder.get());
  const CuttingRelay relay(short_path, db_.database().address().at("host"), GetParam());
  ExpectAllNew(db_.Run(
      {"ingest", "logs", "--json", "--db=postgresql://crashdb@/postgres?host=" + short_path}));
  EXPECT_TRUE(relay.has_cut());
  ExpectEachBug(10);
}

INSTANTIATE_TEST_SUITE_P(After, CutConnection, testing::Values("INSERT", "COMMIT"));

TEST_F(Faults, APausedIngesterIsPassedAndThenCatchesUp) {
  Ingester paused = InterruptBatch([](pid_t pid) { kill(pid, SIGSTOP); });
  const ProcessResult other = db_.Run({"ingest", "logs", "--run=2", "--json"});
  kill(paused.pid, SIGCONT);
  ExpectAllNew(other);
  EXPECT_TRUE(paused.result.get().ok());
  ExpectEachBug(20);
}

TEST_F(Faults, AnOlderIngesterStopsWhenTheSchemaMovesOn) {
  Ingester ingester;
  EXPECT_TRUE(WithWriteLock(db_.connection(), [&] {
                ingester = Start({"ingest", "logs"});
                Eventually([&] {
                  return db_.Count("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0;
                });
                return db_.connection().Execute("UPDATE meta SET schema_version = 1000");
              }).ok());
  EXPECT_TRUE(Says(ingester.result.get().err, "upgrade crashdb"));
  EXPECT_EQ(db_.Count("SELECT count(*) FROM logs"), 0);
}

TEST_F(Faults, AnIngesterSignsByRulesThatChangedWhileItScanned) {
  db_.Write("logs/0.log", SanitizerLog({"lib::wrapper", "app::parse", "app::load"}));
  Ingester ingester;
  EXPECT_TRUE(WithWriteLock(db_.connection(), [&] {
                ingester = Start({"ingest", "logs/0.log"});
                Eventually([&] {
                  return db_.Count("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0;
                });
                return db_.connection().Execute(
                    "UPDATE meta SET project_rules = $1",
                    {"[[frame]]\naction = 'skip'\nfunction = 'lib::*'\n"});
              }).ok());
  EXPECT_TRUE(Says(ingester.result.get().out, "in app::parse"));
  EXPECT_EQ(db_.RunJson({"regroup"})[0]["resigned"], 0);
}

// From a cold start, each ingester brings every bug through a caller of its own.
TEST_F(Faults, SixteenIngestersBesideRegroupMergeAndPrune) {
  std::vector<Ingester> ingesters;
  for (char caller = 'a'; caller < 'a' + 16; ++caller) {
    const std::string name(1, caller);
    std::string log;
    for (char bug = 'a'; bug < 'a' + kBugs; ++bug) {
      const std::string space = absl::StrCat("unit_", std::string(1, bug));
      log += SanitizerLog({space + "::evict", space + "::reserve", "client::call_" + name});
    }
    ingesters.push_back(
        Start({"ingest", db_.Write(name, log), "--run", name, "--time", caller % 2 ? "9d" : "1d"}));
  }
  ingesters[0].result.wait();
  const std::string rules =
      db_.Write("rules.toml", "[[frame]]\naction = 'skip'\nfunction = 'client::*'\n");
  std::array<Ingester, 3> others = {Start({"regroup", "--rules", rules}),
                                    Start({"merge", "1", "2"}),
                                    Start({"db", "prune", "--before=5d"})};
  for (const auto group : {absl::MakeSpan(ingesters), absl::MakeSpan(others)}) {
    for (Ingester& process : group) {
      const ProcessResult result = process.result.get();
      EXPECT_TRUE(result.ok()) << result.err;
    }
  }
  EXPECT_EQ(db_.Count("SELECT count(*) FROM issues"), kBugs);
  EXPECT_EQ(db_.Count("SELECT count(*) FROM issues WHERE count = 16 AND runs = 16"), kBugs - 2);
  EXPECT_EQ(db_.Count("SELECT count FROM issues WHERE id = 1"), 32);
  db_.ExpectConsistent();
}

}  // namespace
}  // namespace crashdb
