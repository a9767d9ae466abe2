#include "schema/evidence.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/str_split.h"

namespace crashdb {
namespace {

// One for each of `ids`, which ascend.
absl::StatusOr<std::vector<std::shared_ptr<const SeenRun>>> LoadRuns(
    Connection& db, const std::vector<int64_t>& ids) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT id, place, CASE WHEN place IS NULL THEN commit END, base IS NOT NULL,
             outcome = 'passed', pool, branch, date_part('epoch', time)::bigint
      FROM runs WHERE id = ANY($1::int[]) ORDER BY id)",
                                             {ids}));
  if (rows.size() != std::ssize(ids))
    return absl::DataLossError("a run is missing; restore a backup");
  std::vector<std::shared_ptr<const SeenRun>> runs;
  runs.reserve(ids.size());
  for (Row row : rows) {
    runs.push_back(std::make_shared<const SeenRun>(
        SeenRun{row.Int(0), row.OptionalInt(1), row.Text(2), row.Bool(3), row.Bool(4), row.Text(5),
                row.Text(6), absl::FromUnixSeconds(row.Int(7))}));
  }
  return runs;
}

}  // namespace

absl::StatusOr<absl::flat_hash_map<IssueId, std::vector<Sighting>>> LoadSightings(
    Connection& db, const std::vector<IssueId>& issues) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT s.issue_id, g.run_id, g.crashes
      FROM signatures s JOIN signature_sightings g ON g.signature_id = s.id
      WHERE s.issue_id = ANY($1::int[]))",
                                             {issues}));
  struct Entry {
    int64_t run;
    IssueId issue;
    int crashes;
  };
  std::vector<Entry> entries;
  entries.reserve(rows.size());
  for (Row row : rows) entries.emplace_back(row.Int(1), row.Int(0), row.Int(2));
  std::ranges::sort(entries, {}, &Entry::run);
  std::vector<int64_t> ids;
  for (const Entry& entry : entries) {
    if (ids.empty() || ids.back() != entry.run) ids.push_back(entry.run);
  }
  ASSIGN_OR_RETURN(const std::vector<std::shared_ptr<const SeenRun>> runs, LoadRuns(db, ids));

  absl::flat_hash_map<IssueId, std::vector<Sighting>> by_issue;
  auto run = runs.begin();
  for (const Entry& entry : entries) {
    if ((*run)->id != entry.run) ++run;
    std::vector<Sighting>& sightings = by_issue[entry.issue];
    // One run may show several of the issue's signatures.
    if (sightings.empty() || sightings.back().run != *run) sightings.push_back({*run});
    sightings.back().crashes += entry.crashes;
  }
  return by_issue;
}

absl::StatusOr<std::vector<int32_t>> LoadPasses(Connection& db, const std::string& pool) {
  // One row, since there may be a great many, and an array's text is the quickest to make.
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT ARRAY(SELECT place FROM runs
                   WHERE outcome = 'passed' AND base IS NULL AND pool = $1 AND place IS NOT NULL
                   ORDER BY place))",
                                             {pool}));
  std::vector<int32_t> commits;
  for (const absl::string_view digits :
       absl::StrSplit(rows[0].View(0), absl::ByAnyChar("{,}"), absl::SkipEmpty())) {
    std::from_chars(digits.begin(), digits.end(), commits.emplace_back());
  }
  return commits;
}

absl::StatusOr<std::vector<IssueId>> MaybeRegressed(Connection& db) {
  // A descendant has a higher id than its ancestor.
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT DISTINCT i.id FROM issues i
        LEFT JOIN commits fix ON fix.hash = i.fixed_in AND fix.main_line
        JOIN signatures s ON s.issue_id = i.id
        JOIN signature_sightings g ON g.signature_id = s.id AND g.run_id > i.fix_after_run
        JOIN runs r ON r.id = g.run_id AND r.base IS NULL
      WHERE i.state = 'resolved' AND i.merged_into IS NULL
        AND CASE WHEN fix.id IS NULL THEN r.time > i.resolved_at ELSE r.place >= fix.id END)"));
  return rows.Ints();
}

absl::StatusOr<std::vector<IssueId>> ResolvedButUnplaced(Connection& db,
                                                         const std::vector<int64_t>& runs) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT DISTINCT i.id FROM issues i
        JOIN signatures s ON s.issue_id = i.id
        JOIN signature_sightings g ON g.signature_id = s.id AND g.run_id = ANY($1::int[])
        JOIN runs r ON r.id = g.run_id AND r.base IS NULL
        JOIN meta ON main_tip IS NOT NULL AND coalesce(r.branch, main_branch) = main_branch
      WHERE i.state = 'resolved' AND r.place IS NULL
      ORDER BY 1)",
                                             {runs}));
  return rows.Ints();
}

absl::StatusOr<std::vector<IssueId>> NewOnMainLine(Connection& db,
                                                   const std::vector<int64_t>& runs) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT i.id FROM issues i
        JOIN signatures s ON s.issue_id = i.id
        JOIN signature_sightings g ON g.signature_id = s.id AND g.run_id = ANY($1::int[])
        JOIN runs r ON r.id = g.run_id AND r.base IS NULL
        JOIN commits c ON c.id = r.place AND c.main_line
      WHERE i.state = 'open' AND i.runs > i.main_runs
      GROUP BY i.id HAVING count(DISTINCT r.id) = i.main_runs ORDER BY 1)",
                                             {runs}));
  return rows.Ints();
}

absl::StatusOr<absl::flat_hash_map<std::string, int64_t>> CountRuns(Connection& db, absl::Time from,
                                                                    std::optional<absl::Time> to) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      db.Query("SELECT pool, count(*) FROM runs WHERE time >= $1 AND (time < $2) IS NOT FALSE "
               "GROUP BY pool",
               {from, to}));
  absl::flat_hash_map<std::string, int64_t> counts;
  for (Row row : rows) counts.emplace(row.Text(0), row.Int(1));
  return counts;
}

absl::StatusOr<std::string> LoadRunUrl(Connection& db, int64_t run) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query("SELECT url FROM runs WHERE id = $1", {run}));
  return rows.empty() ? "" : rows[0].Text(0);
}

}  // namespace crashdb
