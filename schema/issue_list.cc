#include "schema/issue_list.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"

namespace crashdb {
namespace {

// The conditions on the issue `i`, with their parameters.
class Conditions {
 public:
  // Returns the placeholder for `value`.
  std::string Bind(Param value) {
    params_.push_back(std::move(value));
    return absl::StrCat("$", params_.size());
  }
  // `sql` has "$0" for the value.
  void Add(absl::string_view sql, Param value) {
    Add(absl::Substitute(sql, Bind(std::move(value))));
  }
  void Add(absl::string_view sql) { absl::StrAppend(&sql_, " AND (", sql, ")"); }

  const std::string& sql() const { return sql_; }
  const std::vector<Param>& params() const { return params_; }

 private:
  std::string sql_ = "true";
  std::vector<Param> params_;
};

std::string LikePattern(absl::string_view name) {
  if (name.empty()) return "%";
  return absl::StrReplaceAll(name, {{"\\", "\\\\"}, {"%", "\\%"}, {"_", "\\_"}, {"*", "%"}});
}

// Keeps the issues with a row in `table` whose `column` is one of `ids`. If such rows are few, it
// is quickest to read them all. If they are many, so are the issues, and trying the issues in their
// order reaches the limit early. The planner cannot know this, so the choice is made here.
absl::Status RequireRowIn(Connection& db, absl::string_view table, absl::string_view column,
                          const std::vector<int64_t>& ids, bool limited, Conditions& conditions) {
  constexpr int kFewRows = 20'000;
  ASSIGN_OR_RETURN(
      const int64_t rows,
      db.QueryInt(
          absl::Substitute(
              "SELECT count(*) FROM (SELECT FROM $0 WHERE $1 = ANY($$1::int[]) LIMIT $2) some_rows",
              table, column, kFewRows),
          {ids}));
  const std::string from =
      absl::StrCat(" FROM signatures s JOIN ", table, " t ON signature_id = s.id WHERE t.", column);
  if (limited && rows == kFewRows) {
    // "+ 0" keeps the planner off the column's index, and OFFSET keeps the subquery as written.
    conditions.Add(absl::StrCat("EXISTS (SELECT", from,
                                " + 0 = ANY($0::int[]) AND s.issue_id = i.id OFFSET 0)"),
                   ids);
  } else {
    conditions.Add(absl::StrCat("i.id IN (SELECT s.issue_id", from, " = ANY($0::int[]) OFFSET 0)"),
                   ids);
  }
  return absl::OkStatus();
}

absl::Status AddRunAndTestConditions(Connection& db, const IssueFilter& filter,
                                     Conditions& conditions) {
  const bool limited = filter.limit.has_value();
  if (!filter.job.empty() || !filter.branch.empty()) {
    ASSIGN_OR_RETURN(const Rows runs,
                     db.Query(R"(
        SELECT id FROM runs
        WHERE (pool ILIKE $1 OR job ILIKE $1) AND coalesce(branch, '') ILIKE $2)",
                              {LikePattern(filter.job), LikePattern(filter.branch)}));
    RETURN_IF_ERROR(
        RequireRowIn(db, "signature_sightings", "run_id", runs.Ints(), limited, conditions));
  }
  if (filter.test.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Rows tests, db.Query(R"(
      SELECT id FROM tests WHERE name ILIKE '%' || $1
        AND name ILIKE ANY (ARRAY[$1, '%::' || $1, '%.' || $1, '%/' || $1]))",
                                              {LikePattern(filter.test)}));
  return RequireRowIn(db, "crashes", "test_id", tests.Ints(), limited, conditions);
}

void AddOwnConditions(const IssueFilter& filter, Conditions& conditions) {
  if (filter.ids) conditions.Add("i.id = ANY($0::int[])", *filter.ids);
  if (filter.regressed) {
    Array states;
    for (const IssueState state : filter.states) states.Add(StateName(state));
    conditions.Add(absl::Substitute(
        "CASE WHEN i.id = ANY($0::int[]) THEN $1::bool ELSE i.state = ANY($2::text[]) END",
        conditions.Bind(*filter.regressed), conditions.Bind(filter.list_regressed),
        conditions.Bind(states)));
  }
  if (!filter.kinds.empty()) conditions.Add("i.kind = ANY($0::text[])", filter.kinds);
  if (filter.seen_since) conditions.Add("i.last_time >= $0", *filter.seen_since);
  if (filter.new_since) conditions.Add("i.first_time >= $0", *filter.new_since);
  if (!filter.search.empty()) {
    // A stored trace holds its message and its frames' names as they are.
    conditions.Add(R"(
        strpos(lower(i.title), lower($0)) > 0 OR i.id IN (
          SELECT s.issue_id FROM signatures s JOIN traces t ON t.id = s.trace_id
          WHERE strpos(lower(encode(t.trace, 'escape') COLLATE "C"),
                       (SELECT lower(encode(convert_to($0, 'UTF8'), 'escape')))) > 0))",
                   filter.search);
  }
}

std::vector<std::string> Words(absl::string_view text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

IssueRow ReadIssue(Row row) {
  IssueRow issue{.id = row.Int(0),
                 .title = row.Text(1),
                 .kind = row.Text(2),
                 .count = row.Int(3),
                 .runs = row.Int(4),
                 .main_runs = row.Int(5),
                 .first_time = row.OptionalTime(6),
                 .last_time = row.OptionalTime(7),
                 .resolution = {row.Text(9), row.OptionalInt(10), row.Int(11),
                                row.OptionalTime(12).value_or(absl::InfiniteFuture())},
                 .culprit = row.Text(13),
                 .culprit_commit = row.OptionalInt(14),
                 .signatures = Words(row.View(15)),
                 .links = Words(row.View(16))};
  for (const IssueState state : kIssueStates) {
    if (row.View(8) == StateName(state)) issue.state = state;
  }
  return issue;
}

}  // namespace

absl::StatusOr<std::vector<IssueRow>> ListIssues(Connection& db, const IssueFilter& filter) {
  Conditions conditions;
  AddOwnConditions(filter, conditions);
  RETURN_IF_ERROR(AddRunAndTestConditions(db, filter, conditions));
  const std::string sql =
      absl::Substitute(R"(
      SELECT id, title, kind, count, runs, main_runs, first_time, last_time, state,
        fixed_in, (SELECT id FROM commits WHERE hash = fixed_in) AS fix_id, fix_after_run, resolved_at,
        culprit, (SELECT id FROM commits WHERE hash = culprit) AS culprit_id,
        (SELECT string_agg(hash, ' ' ORDER BY id) FROM signatures WHERE issue_id = i.id),
        (SELECT string_agg(detail->>'url', ' ' ORDER BY id) FROM events
         WHERE issue_id = i.id AND type = 'link')
      FROM (SELECT * FROM issues WHERE count > 0 ORDER BY $0) i
      WHERE $1 ORDER BY $0 LIMIT $2)",
                       filter.order.sql, conditions.sql(), conditions.Bind(filter.limit));
  ASSIGN_OR_RETURN(const Rows rows, db.Query(sql, conditions.params()));
  std::vector<IssueRow> issues;
  for (Row row : rows) issues.push_back(ReadIssue(row));
  return issues;
}

absl::StatusOr<std::optional<IssueId>> CurrentIssueId(Connection& db, IssueId id) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      db.Query("SELECT coalesce(merged_into, id) FROM issues WHERE id = $1::bigint", {id}));
  return rows.empty() ? std::nullopt : rows[0].OptionalInt(0);
}

absl::StatusOr<std::vector<IssueId>> IssuesWithSignature(Connection& db,
                                                         const std::string& prefix) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      db.Query("SELECT DISTINCT issue_id FROM signatures WHERE hash LIKE $1 ORDER BY 1 LIMIT 5",
               {prefix + "%"}));
  return rows.Ints();
}

}  // namespace crashdb
