#include "tests/common/scratch_database.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

namespace crashdb {
namespace {

// GoogleTest turns the exception into a failure, and the destructors still clean up.
template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

}  // namespace

ScratchDatabase::~ScratchDatabase() {
  database_.reset();
  if (!EmbeddedServer::Exists(location())) return;
  absl::StatusOr<EmbeddedServer> server = EmbeddedServer::Open(location());
  EXPECT_EQ(server.ok() ? server->Stop() : server.status(), absl::OkStatus());
}

Database& ScratchDatabase::database() {
  if (!database_) database_ = ValueOrThrow(Database::Open(location(), Access::kWrite));
  return *database_;
}

int64_t ScratchDatabase::Count(absl::string_view sql) {
  return ValueOrThrow(connection().QueryInt(sql));
}

void ScratchDatabase::ExpectConsistent() {
  for (const char* faults : {
           R"sql(issues i WHERE (count, runs, main_runs, first_time, last_time) IS DISTINCT FROM (
                   SELECT (coalesce(sum(crashes), 0), count(*)::int,
                           (count(*) FILTER (WHERE main_line AND base IS NULL))::int,
                           min(time), max(time))
                   FROM sightings JOIN runs r ON r.id = run_id LEFT JOIN commits ON hash = commit
                   WHERE issue_id = i.id))sql",
           R"sql((SELECT signature_id, run_id, count(*) FROM crashes JOIN logs ON id = log_id
                  GROUP BY 1, 2) c LEFT JOIN signature_sightings g USING (signature_id, run_id)
                 WHERE c.count > coalesce(g.crashes, 0))sql",
           "runs WHERE place IS DISTINCT FROM (SELECT id FROM commits WHERE hash = commit)",
           "meta WHERE (SELECT sum(crashes) FROM logs) <> (SELECT sum(count) FROM issues)",
           "signature_sightings WHERE crashes < 1",
           "signature_sightings WHERE signature_id NOT IN (SELECT id FROM signatures)",
           "signatures WHERE id NOT IN (SELECT signature_id FROM signature_sightings)",
           "signatures WHERE issue_id NOT IN (SELECT id FROM issues WHERE merged_into IS NULL)",
           "signature_keys WHERE signature_id NOT IN (SELECT id FROM signatures)",
           "issues WHERE merged_into NOT IN (SELECT id FROM issues WHERE merged_into IS NULL)",
           R"sql((SELECT trace_id FROM crashes UNION SELECT trace_id FROM signatures
                  UNION SELECT trace_id FROM issues EXCEPT SELECT id FROM traces) missing)sql",
       }) {
    EXPECT_EQ(Count(absl::StrCat("SELECT count(*) FROM ", faults)), 0) << faults;
  }
}

ProcessOptions ScratchDatabase::Command(const std::vector<std::string>& arguments,
                                        const std::string& cwd) const {
  ProcessOptions options = {.argv = {CrashdbBinary()}, .cwd = cwd.empty() ? path() : cwd};
  options.argv.insert(options.argv.end(), arguments.begin(), arguments.end());
  options.env = {{"CRASHDB_DB", location()},
                 {"HOME", Path("home")},
                 {"XDG_CACHE_HOME", std::nullopt},
                 {"XDG_DATA_HOME", std::nullopt},
                 {"XDG_STATE_HOME", std::nullopt}};
  return options;
}

ProcessResult ScratchDatabase::Run(const std::vector<std::string>& arguments,
                                   const std::string& cwd) const {
  return ValueOrThrow(RunProcess(Command(arguments, cwd)));
}

nlohmann::json ScratchDatabase::RunJson(std::vector<std::string> arguments, const std::string& cwd,
                                        int exit_status) const {
  arguments.insert(arguments.begin(), "--json");
  const ProcessResult result = Run(arguments, cwd);
  EXPECT_EQ(result.exit_status, exit_status) << ShellJoin(arguments) << "\n" << result.err;
  nlohmann::json lines = nlohmann::json::array();
  for (const absl::string_view line : absl::StrSplit(result.out, '\n', absl::SkipEmpty())) {
    lines.push_back(nlohmann::json::parse(line.begin(), line.end()));
  }
  return lines;
}

testing::AssertionResult Says(absl::string_view text, absl::string_view part) {
  if (absl::StrContains(text, part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it says: " << text;
}

bool Eventually(const std::function<bool()>& condition) {
  const absl::Time deadline = absl::Now() + absl::Minutes(2);
  while (!condition()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return true;
}

std::string SanitizerLog(const std::vector<std::string>& functions) {
  std::string log =
      "==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010\n"
      "READ of size 4 at 0x602000000010 thread T0\n";
  for (size_t i = 0; i < functions.size(); ++i) {
    const std::string file = functions[i].substr(0, functions[i].find(':'));
    absl::StrAppend(&log, "    #", i, " 0x55d0c0de", 1000 + i, " in ", functions[i], "() /src/",
                    file, ".cc:", 10 + i, "\n");
  }
  return log + "\nSUMMARY: AddressSanitizer: heap-use-after-free\n==41==ABORTING\n";
}

std::string InAnotherProcess(const std::string& log) {
  return absl::StrReplaceAll(log, {{"==41==", "==42=="}});
}

std::string BugLog(int n) {
  std::string name = std::to_string(n);
  for (char& digit : name) digit += 'k' - '0';  // Signatures may mask digits.
  return SanitizerLog({absl::StrCat(name, "_pool::take_", name),
                       absl::StrCat(name, "_pool::refill"), absl::StrCat(name, "_worker::step"),
                       absl::StrCat(name, "_worker::loop")});
}

}  // namespace crashdb
