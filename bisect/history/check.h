// Is a pull request's red job its own fault? Stores nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bisect/history/status.h"
#include "bisect/repository.h"

namespace crashdb {

struct Finding : Judgement {
  std::optional<IssueId> issue;
  std::string title;
  std::string source;
  int64_t line = 0;  // 0 for the log as a whole.
  std::string test;
};

struct CheckResult {
  std::vector<Finding> findings;
  std::vector<absl::Status> unreadable;

  // Whether the base accounts for everything that failed.
  bool Excused() const;
};

// With no `base`, each log's own is used. `repository` may be null; it supplies the commits
// between the stored ones and the base.
absl::StatusOr<CheckResult> CheckLogs(Connection& db, const Repository* repository,
                                      const std::vector<std::string>& paths,
                                      const std::string& base);

}  // namespace crashdb
