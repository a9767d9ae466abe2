// Works out what signing every crash again does to the issues. No I/O.
//
// - A signature that is signed as before stays in its issue, so regrouping twice changes nothing.
// - The crashes of a pinned signature stay in its issue, whatever they are signed as now. If the
//   new signature belongs to another pinned issue, they keep their old one.
// - The rest are filed as ingest files them, the oldest first, except that similarity alone does
//   not join issues that people have triaged differently.
// - An id goes with its issue's oldest crash. An id that was merged away comes back when its crash
//   stands apart again, so that undoing a rule undoes its effect.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "schema/grouping.h"
#include "signature/sign.h"

namespace crashdb {

// How the usages of a Grouping are signed now.
struct NewSignings {
  struct Entry {
    Signature hash;
    std::string title;
    Kind kind = Kind::kUnknown;
    Fingerprint fingerprint;
  };
  std::vector<Entry> entries;
  std::vector<size_t> entry_of_usage;
};

// Crashes that go from one issue to another.
struct Transfer {
  enum Reason {
    kMerged,   // `from` now answers as `to`.
    kDivided,  // `from` goes on without them.
    kHeld,     // The rules sign them like `to`, but they stay, since a person set the two apart.
  };
  Reason reason = kDivided;
  IssueId from = 0;
  IssueId to = 0;
  int64_t crashes = 0;
  std::string title;  // Of `to`.
};

struct RegroupPlan {
  GroupingChange change;
  std::vector<Transfer> transfers;
  int64_t crashes = 0;
  int64_t resigned = 0;  // The crashes whose signature changes.
  int64_t issues_before = 0;
  int64_t issues_after = 0;
};

// Calls `working` often, since this can take long.
RegroupPlan PlanRegroup(const Grouping& before, const NewSignings& signings,
                        absl::FunctionRef<void()> working);

}  // namespace crashdb
