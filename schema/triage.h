// What people and bisections say of an issue. Each change is also kept as an event.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/connection.h"
#include "signature/match.h"
#include "support/status.h"

namespace crashdb {

// The stored part of an issue's status. Whether a resolved issue has regressed is derived.
enum class IssueState { kOpen, kResolved, kIgnored };
inline constexpr IssueState kIssueStates[] = {IssueState::kOpen, IssueState::kResolved,
                                              IssueState::kIgnored};
absl::string_view StateName(IssueState state);

// With kResolved, `fixed_in` is a stored commit. If it is empty, the main line's tip stands for the
// fix, and the runs that are already stored do not count against it.
absl::Status SetState(Connection& db, const std::vector<IssueId>& issues, IssueState state,
                      const std::string& fixed_in = "");

// `url` holds no space. Adding a link again, or removing one that is not there, changes nothing.
absl::Status SetLink(Connection& db, const std::vector<IssueId>& issues, const std::string& url,
                     bool linked);

struct BisectionRecord {
  std::string status;     // As in the JSON of `bisect`.
  std::string first_bad;  // Empty unless one commit was found.
  std::vector<std::string> candidates;
  double confidence = 0;
  std::optional<double> crash_rate;
  int64_t runs = 0;
  int64_t builds = 0;
  bool fix = false;  // It looked for the commit that ended the crash, which is no culprit.
};

// A commit that was found replaces the issue's culprit. A range that leaves the culprit out
// withdraws it.
absl::Status RecordBisection(Connection& db, IssueId issue, const BisectionRecord& bisection);

struct Event {
  absl::Time time;
  std::string type;    // "resolve", "ignore", "reopen", "link" or "bisection".
  std::string detail;  // A JSON object.
};

// Oldest first.
absl::StatusOr<std::vector<Event>> LoadEvents(Connection& db, IssueId issue);

}  // namespace crashdb
