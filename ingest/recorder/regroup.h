// Signs every stored crash again, and refiles those whose signatures change.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "ingest/recorder/regroup_plan.h"
#include "schema/connection.h"
#include "signature/rules.h"

namespace crashdb {

struct RegroupOptions {
  std::optional<Rules> rules = {};  // To store in place of the project's rules.
  bool dry_run = false;             // Only plans, which a read-only role may do.
  std::function<void(uint64_t done, uint64_t total)> progress = {};  // In crashes.
};

// One transaction. Ingesters wait for it, and then sign by its rules; queries do not wait.
absl::StatusOr<RegroupPlan> Regroup(Connection& db, const RegroupOptions& options);

}  // namespace crashdb
