#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "schema/database.h"
#include "support/process.h"
#include "tests/common/paths.h"

namespace crashdb {

// A scratch folder with an embedded database in it, which is made on first use, and stopped and
// removed on destruction.
class ScratchDatabase : public ScratchFolder {
 public:
  ScratchDatabase() = default;
  ~ScratchDatabase();

  std::string location() const { return Path("db"); }
  Database& database();
  Connection& connection() { return database().connection(); }

  // The number that `sql` returns.
  int64_t Count(absl::string_view sql);

  // Expects the counts and the references between tables to agree with the rows they stand for.
  void ExpectConsistent();

  // How to run crashdb on this database, in `cwd` or else in the scratch folder.
  ProcessOptions Command(const std::vector<std::string>& arguments,
                         const std::string& cwd = "") const;
  ProcessResult Run(const std::vector<std::string>& arguments, const std::string& cwd = "") const;

  // Runs crashdb with --json, expects `exit_status`, and returns an array of the lines it printed.
  nlohmann::json RunJson(std::vector<std::string> arguments, const std::string& cwd = "",
                         int exit_status = 0) const;

 private:
  std::optional<Database> database_;
};

// Whether `text` contains `part`. A failure shows all of `text`.
testing::AssertionResult Says(absl::string_view text, absl::string_view part);

// Waits until `condition` holds, and returns false if it has not after two minutes.
bool Eventually(const std::function<bool()>& condition);

// A sanitizer report with these frames, innermost first.
std::string SanitizerLog(const std::vector<std::string>& functions);

// The report of the n-th of any number of unrelated bugs.
std::string BugLog(int n);

// One process's equal reports are one crash. This makes one of the above a second crash.
std::string InAnotherProcess(const std::string& log);

}  // namespace crashdb
