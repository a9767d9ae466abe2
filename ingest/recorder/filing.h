// Stores a batch's traces and tests, and files its signatures under issues.
#pragma once

#include <cstdint>
#include <vector>

#include "ingest/recorder/batch.h"
#include "schema/connection.h"
#include "schema/signatures.h"

namespace crashdb {

// The database's ids for what a batch refers to by index.
struct Filing {
  std::vector<int64_t> traces;
  std::vector<int64_t> tests;
  std::vector<Filed> signatures;
  std::vector<IssueId> new_issues;

  Specimen SpecimenOf(const Batch::Occurrence& crash) const {
    return {traces[crash.trace], crash.test == Batch::kNoTest ? 0 : tests[crash.test]};
  }
};

// Files what `crashes` refer to, in their order. The issues do not depend on where one batch ends
// and the next begins. Needs the write lock.
absl::StatusOr<Filing> FileCrashes(Connection& db, const Batch& batch,
                                   const std::vector<Batch::Occurrence>& crashes);

}  // namespace crashdb
