#include "schema/triage.h"

#include "schema/transaction.h"

namespace crashdb {
namespace {

// Another writer may have merged an issue since its id was looked up.
absl::StatusOr<std::vector<IssueId>> CurrentIds(Connection& db, const std::vector<IssueId>& ids) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      db.Query("SELECT DISTINCT coalesce(merged_into, id) FROM issues WHERE id = ANY($1::int[])",
               {ids}));
  return rows.Ints();
}

}  // namespace

absl::string_view StateName(IssueState state) {
  constexpr absl::string_view kNames[] = {"open", "resolved", "ignored"};
  return kNames[static_cast<int>(state)];
}

absl::Status SetState(Connection& db, const std::vector<IssueId>& issues, IssueState state,
                      const std::string& fixed_in) {
  constexpr absl::string_view kEvents[] = {"reopen", "resolve", "ignore"};
  return WithWriteLock(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<IssueId> ids, CurrentIds(db, issues));
    return db.Execute(R"(
        WITH changed AS (
          UPDATE issues SET state = $2,
            resolved_at = CASE WHEN $2 = 'resolved' THEN now() END,
            fixed_in = CASE WHEN $2 = 'resolved' THEN coalesce(
              nullif($3, ''), (SELECT hash FROM commits JOIN meta ON id = main_tip)) END,
            fix_after_run = CASE WHEN $3 = '' THEN (SELECT coalesce(max(id), 0) FROM runs) ELSE 0 END
          WHERE id = ANY($1::int[]) RETURNING id, fixed_in)
        INSERT INTO events (issue_id, type, detail)
        SELECT id, $4, jsonb_strip_nulls(jsonb_build_object('fixed_in', fixed_in)) FROM changed)",
                      {ids, StateName(state), fixed_in, kEvents[static_cast<int>(state)]});
  });
}

absl::Status SetLink(Connection& db, const std::vector<IssueId>& issues, const std::string& url,
                     bool linked) {
  constexpr absl::string_view kAdd = R"(
      INSERT INTO events (issue_id, type, detail)
      SELECT issue, 'link', jsonb_build_object('url', $2::text) FROM unnest($1::int[]) issue
      WHERE NOT EXISTS (
        SELECT FROM events WHERE issue_id = issue AND type = 'link' AND detail->>'url' = $2))";
  constexpr absl::string_view kRemove =
      "DELETE FROM events WHERE issue_id = ANY($1::int[]) AND type = 'link' AND detail->>'url' = "
      "$2";
  return WithWriteLock(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<IssueId> ids, CurrentIds(db, issues));
    return db.Execute(linked ? kAdd : kRemove, {ids, url});
  });
}

absl::Status RecordBisection(Connection& db, IssueId issue, const BisectionRecord& bisection) {
  return WithWriteLock(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<IssueId> ids, CurrentIds(db, {issue}));
    RETURN_IF_ERROR(db.Execute(
        R"(
        INSERT INTO events (issue_id, type, detail)
        SELECT unnest($1::int[]), 'bisection', jsonb_build_object(
          'status', $2::text, 'first_bad', nullif($3, ''), 'candidates', $4::text[],
          'confidence', $5::float8, 'crash_rate', $6::float8, 'runs', $7::bigint,
          'builds', $8::bigint, 'fix', $9::bool))",
        {ids, bisection.status, bisection.first_bad, bisection.candidates, bisection.confidence,
         bisection.crash_rate, bisection.runs, bisection.builds, bisection.fix}));
    if (bisection.fix || (bisection.first_bad.empty() && bisection.status != "range")) {
      return absl::OkStatus();
    }
    return db.Execute(R"(
        UPDATE issues SET culprit = nullif($2, '')
        WHERE id = ANY($1::int[]) AND ($2 <> '' OR culprit <> ALL($3::text[])))",
                      {ids, bisection.first_bad, bisection.candidates});
  });
}

absl::StatusOr<std::vector<Event>> LoadEvents(Connection& db, IssueId issue) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      db.Query("SELECT time, type, detail FROM events WHERE issue_id = $1 ORDER BY id", {issue}));
  std::vector<Event> events;
  for (Row row : rows) events.emplace_back(row.Time(0), row.Text(1), row.Text(2));
  return events;
}

}  // namespace crashdb
