#include "schema/evidence.h"

#include <algorithm>

namespace crashdb {
namespace {

using SeenRuns = absl::flat_hash_map<int64_t, std::shared_ptr<const SeenRun>>;

// Fills in the values of `runs`.
absl::Status LoadRuns(Connection& db, SeenRuns& runs) {
  std::vector<int64_t> ids;
  ids.reserve(runs.size());
  for (const auto& [id, run] : runs) ids.push_back(id);
  std::ranges::sort(ids);
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT r.id, c.id, CASE WHEN c.id IS NULL THEN r.commit END, r.base IS NOT NULL,
             r.outcome = 'passed', r.pool, r.branch, date_part('epoch', r.time)::bigint
      FROM runs r LEFT JOIN commits c ON c.hash = r.commit
      WHERE r.id = ANY($1::int[]))",
                                             {ids}));
  for (Row row : rows) {
    runs[row.Int(0)] = std::make_shared<const SeenRun>(
        SeenRun{row.Int(0), row.OptionalInt(1), row.Text(2), row.Bool(3), row.Bool(4), row.Text(5),
                row.Text(6), absl::FromUnixSeconds(row.Int(7))});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<absl::flat_hash_map<IssueId, std::vector<Sighting>>> LoadSightings(
    Connection& db, const std::vector<IssueId>& issues) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT s.issue_id, g.run_id, g.crashes
      FROM signatures s JOIN signature_sightings g ON g.signature_id = s.id
      WHERE s.issue_id = ANY($1::int[]))",
                                             {issues}));
  SeenRuns runs;
  for (Row row : rows) runs.try_emplace(row.Int(1));
  RETURN_IF_ERROR(LoadRuns(db, runs));

  absl::flat_hash_map<IssueId, std::vector<Sighting>> by_issue;
  for (Row row : rows) by_issue[row.Int(0)].emplace_back(runs[row.Int(1)], row.Int(2));
  for (auto& [issue, sightings] : by_issue) {
    std::ranges::sort(sightings, {}, [](const Sighting& sighting) { return sighting.run->id; });
    // One run may show several of the issue's signatures.
    std::vector<Sighting> summed;
    for (Sighting& sighting : sightings) {
      if (!summed.empty() && summed.back().run == sighting.run) {
        summed.back().crashes += sighting.crashes;
      } else {
        summed.push_back(std::move(sighting));
      }
    }
    sightings = std::move(summed);
  }
  return by_issue;
}

absl::StatusOr<std::vector<Passes>> LoadPasses(Connection& db, const std::string& pool) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT c.id, count(*) FROM runs r JOIN commits c ON c.hash = r.commit
      WHERE r.outcome = 'passed' AND r.pool = $1 AND r.base IS NULL GROUP BY c.id)",
                                             {pool}));
  std::vector<Passes> passes;
  for (Row row : rows) passes.emplace_back(row.Int(0), row.Int(1));
  return passes;
}

absl::StatusOr<std::vector<IssueId>> MaybeRegressed(Connection& db) {
  // A descendant has a higher id than its ancestor.
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"(
      SELECT DISTINCT i.id FROM issues i
        LEFT JOIN commits fix ON fix.hash = i.fixed_in AND fix.main_line
        JOIN signatures s ON s.issue_id = i.id
        JOIN signature_sightings g ON g.signature_id = s.id AND g.run_id > i.fix_after_run
        JOIN runs r ON r.id = g.run_id AND r.base IS NULL
        LEFT JOIN commits c ON c.hash = r.commit
      WHERE i.state = 'resolved' AND i.merged_into IS NULL
        AND CASE WHEN fix.id IS NULL THEN r.time > i.resolved_at ELSE c.id >= fix.id END)"));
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
      WHERE i.state = 'resolved' AND NOT EXISTS (SELECT FROM commits WHERE hash = r.commit)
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
        JOIN commits c ON c.hash = r.commit AND c.main_line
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
