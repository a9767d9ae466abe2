#include "schema/occurrences.h"

#include "absl/strings/str_cat.h"
#include "schema/traces.h"

namespace crashdb {
namespace {

// The last $2 crashes of the issues $1. Each signature's index gives its own last ones, so this
// does not read the rest of a large issue.
constexpr absl::string_view kLastOfIssues = R"(
    (SELECT c.* FROM signatures s,
       LATERAL (SELECT * FROM crashes WHERE signature_id = s.id ORDER BY log_id DESC LIMIT $2) c
     WHERE s.issue_id = ANY($1::int[]) ORDER BY log_id DESC LIMIT $2))";

constexpr absl::string_view kLastOfAll = R"(
    (SELECT * FROM crashes WHERE cardinality($1::int[]) = 0 ORDER BY log_id DESC LIMIT $2))";

}  // namespace

absl::Status ForEachOccurrence(Connection& db, const std::vector<IssueId>& issues,
                               std::optional<int64_t> limit,
                               absl::FunctionRef<void(const Occurrence&)> each) {
  RETURN_IF_ERROR(db.Execute(absl::StrCat(R"(
      DECLARE occurrences NO SCROLL CURSOR FOR
      SELECT s.issue_id, s.hash, l.source, c.line, t.name, r.name, r.attempt, r.job,
             r.branch, r.commit, r.url, r.time
      FROM )",
                                          issues.empty() ? kLastOfAll : kLastOfIssues, R"( c
        JOIN signatures s ON s.id = c.signature_id
        JOIN logs l ON l.id = c.log_id JOIN runs r ON r.id = l.run_id
        LEFT JOIN tests t ON t.id = c.test_id
      ORDER BY c.log_id DESC, c.line)"),
                             {issues, limit}));
  while (true) {
    ASSIGN_OR_RETURN(const Rows rows, db.Query("FETCH 10000 FROM occurrences"));
    if (rows.empty()) return db.Execute("CLOSE occurrences");
    for (Row row : rows) {
      each({row.Int(0), row.Text(1), row.Text(2), row.Int(3), row.Text(4), row.Text(5), row.Int(6),
            row.Text(7), row.Text(8), row.Text(9), row.Text(10), row.Time(11)});
    }
  }
}

absl::StatusOr<absl::flat_hash_map<IssueId, Crash>> LoadExamples(
    Connection& db, const std::vector<IssueId>& issues) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT trace, tests.name, excerpt, i.id
      FROM issues i JOIN traces ON traces.id = i.trace_id LEFT JOIN tests ON tests.id = i.test_id
      WHERE i.id = ANY($1::int[]))",
                                             {issues}));
  absl::flat_hash_map<IssueId, Crash> examples;
  for (Row row : rows) {
    ASSIGN_OR_RETURN(examples[row.Int(3)], ReadCrash(row));
  }
  return examples;
}

absl::StatusOr<std::vector<Crash>> LoadVariants(Connection& db, IssueId issue) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT trace, tests.name, excerpt
      FROM signatures s JOIN traces ON traces.id = s.trace_id LEFT JOIN tests ON tests.id = s.test_id
      WHERE s.issue_id = $1 ORDER BY s.id)",
                                             {issue}));
  std::vector<Crash> variants;
  for (Row row : rows) {
    ASSIGN_OR_RETURN(variants.emplace_back(), ReadCrash(row));
  }
  return variants;
}

absl::StatusOr<std::vector<NamedCount>> CountByTest(Connection& db, IssueId issue) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(absl::StrCat(R"(
      SELECT (SELECT name FROM tests WHERE id = test_id), count(*) FROM )",
                                                          kLastOfIssues, R"( c
      WHERE test_id IS NOT NULL GROUP BY test_id ORDER BY 2 DESC, 1)"),
                                             {std::vector{issue}, kCrashesCountedByTest}));
  std::vector<NamedCount> counts;
  for (Row row : rows) counts.emplace_back(row.Text(0), row.Int(1));
  return counts;
}

}  // namespace crashdb
