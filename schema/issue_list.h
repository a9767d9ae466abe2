// Choosing and ordering issues.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/connection.h"
#include "schema/triage.h"
#include "signature/match.h"
#include "support/status.h"

namespace crashdb {

struct Resolution {
  std::string fixed_in;           // Empty if no main line was known.
  std::optional<int32_t> commit;  // Its place in the commit graph.
  int64_t after_run = 0;          // Runs up to this id say nothing against the fix.
  absl::Time time;
};

struct IssueRow {
  IssueId id = 0;
  std::string title;
  std::string kind;
  int64_t count = 0;
  int64_t runs = 0;
  int64_t main_runs = 0;
  std::optional<absl::Time> first_time;
  std::optional<absl::Time> last_time;
  IssueState state = IssueState::kOpen;
  Resolution resolution;  // Only with kResolved.
  std::string culprit;    // From a bisection.
  std::optional<int32_t> culprit_commit;
  std::vector<std::string> signatures;  // The founder's first.
  std::vector<std::string> links;
};

struct IssueOrder {
  absl::string_view name;
  absl::string_view sql;
};

// The first is the default.
inline constexpr IssueOrder kIssueOrders[] = {
    {"main-runs", "main_runs DESC, runs DESC, count DESC, id"},
    {"runs", "runs DESC, count DESC, id"},
    {"count", "count DESC, id"},
    {"last-seen", "last_time DESC NULLS LAST, id DESC"},
    {"first-seen", "first_time DESC NULLS LAST, id DESC"},
    {"id", "id"},
};

// What is empty does not narrow the list.
struct IssueFilter {
  std::optional<std::vector<IssueId>> ids;
  // With `states`, the regressed issues, and whether to list them.
  std::vector<IssueState> states;
  std::optional<std::vector<IssueId>> regressed;
  bool list_regressed = false;
  std::vector<std::string> kinds;
  // Whole names in any letter case, where '*' stands for any text. A test's name may also lack
  // its file, class or suite.
  std::string job;
  std::string branch;
  std::string test;
  std::string search;  // In the title, the stack or the message.
  std::optional<absl::Time> seen_since;
  std::optional<absl::Time> new_since;
  IssueOrder order = kIssueOrders[0];
  std::optional<int64_t> limit;
};

// Never lists an id that was merged into another.
absl::StatusOr<std::vector<IssueRow>> ListIssues(Connection& db, const IssueFilter& filter);

// The issue that answers for `id`, if there is one.
absl::StatusOr<std::optional<IssueId>> CurrentIssueId(Connection& db, IssueId id);

// A few of the issues that have a signature with this hexadecimal `prefix`.
absl::StatusOr<std::vector<IssueId>> IssuesWithSignature(Connection& db, const std::string& prefix);

}  // namespace crashdb
