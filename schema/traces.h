// Traces and test names. Each is stored once, and crashes refer to it by id.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "schema/connection.h"
#include "signature/crash.h"
#include "support/hash.h"

namespace crashdb {

// All that a signature is made from: a stored trace, and the test that was running.
struct Specimen {
  int64_t trace_id = 0;
  int64_t test_id = 0;  // 0 if there was no test.

  friend auto operator<=>(const Specimen&, const Specimen&) = default;
  template <typename State>
  friend State AbslHashValue(State state, const Specimen& specimen) {
    return State::combine(std::move(state), specimen.trace_id, specimen.test_id);
  }
};

struct TraceRow {
  Hash128 digest;  // Of `encoded`.
  std::string encoded;
  std::string excerpt;
};

// These two store what is new, and return an id for each of the given values, which must be
// distinct. They need the write lock.
absl::StatusOr<std::vector<int64_t>> StoreTraces(Connection& db,
                                                 const std::vector<const TraceRow*>& traces);
absl::StatusOr<std::vector<int64_t>> StoreTests(Connection& db,
                                                const std::vector<absl::string_view>& names);

// From a row that starts with a trace, a test's name and an excerpt.
absl::StatusOr<Crash> ReadCrash(Row row);

// The trace, test and excerpt; `line` is not set.
absl::StatusOr<Crash> LoadCrash(Connection& db, Specimen specimen);

absl::StatusOr<absl::flat_hash_map<int64_t, Trace>> LoadTraces(Connection& db,
                                                               const std::vector<int64_t>& ids);
absl::StatusOr<absl::flat_hash_map<int64_t, std::string>> LoadTests(
    Connection& db, const std::vector<int64_t>& ids);

}  // namespace crashdb
