#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/common/repository_builder.h"
#include "tests/common/scratch_database.h"

namespace crashdb {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

// A repository and a database, driven through the command line.
class ProjectTest : public testing::Test {
 protected:
  static constexpr char kPassed[] = "===== 12 passed in 1.50s =====\n";

  void AddCommits(int count);

  // Queues a run of the job "linux" on main. `keys` overrides those of its manifest line.
  void AddRun(int commit, const std::string& log, const Json& keys = Json::object());
  // Queues a run for each letter from commit 0 on: x crashed with BugLog(1), o passed.
  void AddRuns(absl::string_view letters);
  // Ingests the queued runs, in `checkout` or else in the repository, and returns the summary.
  Json Ingest(const std::string& checkout = "");

  // These run in the repository.
  Json Lines(const Words& arguments, int exit_status = 0);
  Json Only(const Words& arguments) { return Lines(arguments).at(0); }
  Json Column(const Words& arguments, const std::string& key, int exit_status = 0);

  const std::string& Hash(int commit) const { return repository_.Hash(commit); }
  static std::string HoursAgo(int hours);

  ScratchDatabase scratch_;
  RepositoryBuilder repository_{scratch_.Path("repository")};

 private:
  std::string manifest_;
  int runs_ = 0;
};

}  // namespace crashdb
