// What a bisection draws from the database, and what it leaves there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/connection.h"
#include "schema/triage.h"
#include "signature/crash.h"
#include "signature/match.h"
#include "support/status.h"

namespace crashdb {

struct IssueTarget {
  struct Runs {
    std::string commit;
    int crashed = 0;
    int clean = 0;
  };

  std::string title;
  // One crash for each signature, the founder first. Sign them with the rules in force.
  std::vector<Crash> crashes;
  // Where to bisect the latest episode. Each is empty if CI history does not tell. `good` is the
  // oldest clean commit if none is safe.
  std::string good;
  std::string bad;
  // The latest episode's runs and the clean ones before it, for WeighCulprits.
  std::vector<Runs> runs;
};

// A bisection's result goes back through RecordBisection, in schema/triage.h.
absl::StatusOr<IssueTarget> LoadIssueTarget(Connection& db, IssueId id);

}  // namespace crashdb
