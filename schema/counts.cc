#include "schema/counts.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "schema/bulk.h"

namespace crashdb {
namespace {

using IdPair = std::pair<int64_t, int64_t>;

struct RunInfo {
  absl::Time time;
  bool on_main_line = false;
  bool has_sightings = false;
};

struct Increase {
  int64_t count = 0;
  int64_t runs = 0;
  int64_t main_runs = 0;
  absl::Time first = absl::InfiniteFuture();
  absl::Time last = absl::InfinitePast();
};

// How often each pair of signature and run occurs, in the order of the primary key.
std::vector<std::pair<IdPair, int64_t>> Tally(const std::vector<CrashInRun>& sightings) {
  absl::flat_hash_map<IdPair, int64_t> counts;
  for (const CrashInRun& seen : sightings) ++counts[{seen.filed.signature_id, seen.run_id}];
  std::vector<std::pair<IdPair, int64_t>> tally(counts.begin(), counts.end());
  std::ranges::sort(tally);
  return tally;
}

absl::StatusOr<absl::flat_hash_map<int64_t, RunInfo>> LoadRunInfo(Connection& db,
                                                                  const std::vector<int64_t>& ids) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"sql(
      SELECT r.id, r.time, r.base IS NULL AND c.main_line
      FROM runs r LEFT JOIN commits c ON c.id = r.place WHERE r.id = ANY($1::int[]))sql",
                                             {ids}));
  absl::flat_hash_map<int64_t, RunInfo> runs;
  for (const Row row : rows) runs[row.Int(0)] = {row.Time(1), row.Bool(2)};
  return runs;
}

absl::Status IncreaseCounts(Connection& db, const std::map<IssueId, Increase>& increases) {
  Columns rows;
  for (const auto& [issue, by] : increases) {
    rows.AddRow({issue, by.count, by.runs, by.main_runs, by.first, by.last});
  }
  return rows.Execute(db, R"sql(
      UPDATE issues i SET
        count = i.count + n.count, runs = i.runs + n.runs, main_runs = i.main_runs + n.main_runs,
        first_time = least(first_time, n.first),
        last_time = greatest(last_time, n.last)
      FROM unnest($1::int[], $2::bigint[], $3::int[], $4::int[], $5::timestamptz[],
                  $6::timestamptz[]) AS n(id, count, runs, main_runs, first, last)
      WHERE i.id = n.id)sql");
}

}  // namespace

absl::Status AddSightings(Connection& db, const std::vector<CrashInRun>& sightings) {
  if (sightings.empty()) return absl::OkStatus();
  std::vector<int64_t> run_ids;
  for (const CrashInRun& seen : sightings) {
    if (run_ids.empty() || run_ids.back() != seen.run_id) run_ids.push_back(seen.run_id);
  }
  ASSIGN_OR_RETURN(auto runs, LoadRunInfo(db, run_ids));
  ASSIGN_OR_RETURN(
      const Rows earlier,
      db.Query("SELECT issue_id, run_id FROM sightings WHERE run_id = ANY($1::int[])", {run_ids}));
  absl::flat_hash_set<IdPair> counted;
  for (const Row row : earlier) {
    counted.insert({row.Int(0), row.Int(1)});
    runs[row.Int(1)].has_sightings = true;
  }

  std::map<IssueId, Increase> increases;
  for (const CrashInRun& seen : sightings) {
    Increase& increase = increases[seen.filed.issue];
    const RunInfo& run = runs[seen.run_id];
    const bool first_in_run = counted.insert({seen.filed.issue, seen.run_id}).second;
    ++increase.count;
    increase.runs += first_in_run;
    increase.main_runs += first_in_run && run.on_main_line;
    increase.first = std::min(increase.first, run.time);
    increase.last = std::max(increase.last, run.time);
  }
  RETURN_IF_ERROR(IncreaseCounts(db, increases));

  // Most runs are new, and a plain INSERT is much the quicker.
  Columns plain;
  Columns conflicting;
  for (const auto& [key, crashes] : Tally(sightings)) {
    (runs[key.second].has_sightings ? conflicting : plain).AddRow({key.first, key.second, crashes});
  }
  const std::string insert = R"sql(
      INSERT INTO signature_sightings AS g (signature_id, run_id, crashes)
      SELECT unnest($1::int[]), unnest($2::int[]), unnest($3::int[]))sql";
  RETURN_IF_ERROR(plain.Execute(db, insert));
  return conflicting.Execute(db, insert + R"sql(
      ON CONFLICT (signature_id, run_id) DO UPDATE SET crashes = g.crashes + excluded.crashes)sql");
}

absl::Status RemoveSightings(Connection& db, const std::vector<CrashInRun>& sightings) {
  Columns rows;
  for (const auto& [key, crashes] : Tally(sightings)) rows.AddRow({key.first, key.second, crashes});
  return rows.Execute(db, R"sql(
      WITH n AS (SELECT * FROM unnest($1::int[], $2::int[], $3::int[]) AS n(signature, run, gone)),
      emptied AS (
        DELETE FROM signature_sightings USING n
        WHERE signature_id = signature AND run_id = run AND crashes = gone)
      UPDATE signature_sightings SET crashes = crashes - gone FROM n
      WHERE signature_id = signature AND run_id = run AND crashes > gone)sql");
}

absl::Status Recount(Connection& db, const std::vector<IssueId>& issues) {
  if (issues.empty()) return absl::OkStatus();
  return db.Execute(R"sql(
      UPDATE issues i SET (count, runs, main_runs, first_time, last_time) = (
        SELECT coalesce(sum(g.crashes), 0), count(*),
               count(*) FILTER (WHERE r.base IS NULL AND c.main_line), min(r.time), max(r.time)
        FROM sightings g JOIN runs r ON r.id = g.run_id LEFT JOIN commits c ON c.id = r.place
        WHERE g.issue_id = i.id)
      WHERE i.id = ANY($1::int[]))sql",
                    {issues});
}

absl::Status RecountIssuesOfRuns(Connection& db, const std::vector<int64_t>& runs) {
  if (runs.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      const Rows issues,
      db.Query("SELECT DISTINCT issue_id FROM sightings WHERE run_id = ANY($1::int[])", {runs}));
  return Recount(db, issues.Ints());
}

}  // namespace crashdb
