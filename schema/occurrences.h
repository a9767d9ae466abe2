// The stored crashes, as users list them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "schema/connection.h"
#include "signature/crash.h"
#include "signature/match.h"
#include "support/status.h"

namespace crashdb {

// Text is empty where it is not known.
struct Occurrence {
  IssueId issue = 0;
  std::string signature;
  std::string source;
  int64_t line = 0;
  std::string test;
  std::string run;
  int64_t attempt = 1;
  std::string job;
  std::string branch;
  std::string commit;
  std::string url;
  absl::Time time;
};

// Calls `each` for the crashes of `issues`, or of all if that is empty, the last stored log first.
// Needs a transaction. Memory does not grow with their number.
absl::Status ForEachOccurrence(Connection& db, const std::vector<IssueId>& issues,
                               std::optional<int64_t> limit,
                               absl::FunctionRef<void(const Occurrence&)> each);

// The crash that each issue stands for. Its excerpt is empty once pruned.
absl::StatusOr<absl::flat_hash_map<IssueId, Crash>> LoadExamples(
    Connection& db, const std::vector<IssueId>& issues);

// The first crash of each of an issue's signatures, in the order of filing.
absl::StatusOr<std::vector<Crash>> LoadVariants(Connection& db, IssueId issue);

struct NamedCount {
  std::string name;
  int64_t count = 0;
};

// Tests are counted in only this many of an issue's crashes, the last stored.
inline constexpr int kCrashesCountedByTest = 10'000;

// The commonest first.
absl::StatusOr<std::vector<NamedCount>> CountByTest(Connection& db, IssueId issue);

}  // namespace crashdb
