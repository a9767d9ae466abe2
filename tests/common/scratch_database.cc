#include "tests/common/scratch_database.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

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

std::string BugLog(int n) {
  std::string name = std::to_string(n);
  for (char& digit : name) digit += 'k' - '0';  // Signatures may mask digits.
  return SanitizerLog({absl::StrCat(name, "_pool::take_", name),
                       absl::StrCat(name, "_pool::refill"), absl::StrCat(name, "_worker::step"),
                       absl::StrCat(name, "_worker::loop")});
}

}  // namespace crashdb
