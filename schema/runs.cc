#include "schema/runs.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "schema/bulk.h"
#include "schema/counts.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

Param OrNull(const std::string& text) { return text.empty() ? Param(std::nullopt) : Param(text); }

// SQL for the one stored hash that starts with `prefix`, or NULL.
std::string FullHash(absl::string_view prefix) {
  return absl::StrCat("(SELECT min(hash) FROM commits WHERE hash >= ", prefix, " AND hash < ",
                      prefix, " || 'g' HAVING count(*) = 1)");
}

absl::StatusOr<std::vector<int64_t>> NumberRuns(Connection& db, const std::vector<RunRow>& runs,
                                                int64_t next_id) {
  Columns keys;
  for (const RunRow& run : runs) {
    if (run.key) keys.AddRow({run.key->Hex()});
  }
  ASSIGN_OR_RETURN(
      const Rows stored,
      keys.Query(db, "SELECT uuid_send(key), id FROM runs WHERE key = ANY($1::uuid[])"));
  absl::flat_hash_map<Hash128, int64_t> by_key;
  for (const Row row : stored) by_key[Hash128::FromBytes(row.Blob(0))] = row.Int(1);

  std::vector<int64_t> ids;
  for (const RunRow& run : runs) {
    int64_t unnamed = run.id;
    int64_t& id = run.key ? by_key[*run.key] : unnamed;
    if (id == 0) id = next_id++;
    ids.push_back(id);
  }
  return ids;
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> StoreRuns(Connection& db, const std::vector<RunRow>& runs,
                                               const Rules& rules) {
  ASSIGN_OR_RETURN(const int64_t first_new_id, NextId(db, "runs"));
  ASSIGN_OR_RETURN(std::vector<int64_t> ids, NumberRuns(db, runs, first_new_id));
  Columns rows;
  for (size_t i = 0; i < runs.size(); ++i) {
    const RunRow& run = runs[i];
    rows.AddRow({ids[i], OrNull(run.key ? run.key->Hex() : ""), OrNull(run.name), run.attempt,
                 OrNull(run.job), rules.JobPool(run.job), OrNull(run.commit), OrNull(run.base),
                 OrNull(run.branch), OrNull(run.url), run.time, run.passed});
  }
  ASSIGN_OR_RETURN(const Rows written, rows.Query(db, R"sql(
      INSERT INTO runs AS r (id, key, name, attempt, job, pool, commit, base, branch, url, time,
                             place, outcome)
      SELECT id, min(key)::uuid, min(name), min(attempt), min(job), min(pool), min(commit),
             min(base), min(branch), min(url), min(time),
             (SELECT id FROM commits WHERE hash = min(n.commit)) AS place,
             CASE bool_and(passed) WHEN true THEN 'passed' WHEN false THEN 'failed' END
      FROM unnest($1::int[], $2::text[], $3::text[], $4::int[], $5::text[], $6::text[], $7::text[],
                  $8::text[], $9::text[], $10::text[], $11::timestamptz[], $12::bool[])
           AS n(id, key, name, attempt, job, pool, commit, base, branch, url, time, passed)
      GROUP BY id ORDER BY id
      ON CONFLICT (id) DO UPDATE SET
        base = coalesce(r.base, excluded.base), branch = coalesce(r.branch, excluded.branch),
        url = coalesce(r.url, excluded.url), time = least(r.time, excluded.time)
      WHERE excluded.time < r.time OR (r.base IS NULL AND excluded.base IS NOT NULL)
         OR (r.branch IS NULL AND excluded.branch IS NOT NULL)
         OR (r.url IS NULL AND excluded.url IS NOT NULL)
      RETURNING id)sql"));
  std::vector<int64_t> amended = written.Ints();
  std::erase_if(amended, [&](int64_t id) { return id >= first_new_id; });
  RETURN_IF_ERROR(RecountIssuesOfRuns(db, amended));
  return ids;
}

absl::Status SettleOutcomes(Connection& db, const std::vector<int64_t>& runs) {
  return db.Execute(R"sql(
      UPDATE runs r SET outcome = l.outcome
      FROM (SELECT run_id, CASE WHEN bool_or(outcome = 'failed') THEN 'failed'
                                WHEN count(outcome) = count(*) THEN 'passed' END AS outcome
            FROM logs WHERE run_id = ANY($1::int[]) GROUP BY run_id) l
      WHERE r.id = l.run_id AND r.outcome IS DISTINCT FROM l.outcome)sql",
                    {runs});
}

absl::Status PoolJobs(Connection& db, const Rules& rules) {
  ASSIGN_OR_RETURN(const Rows jobs, db.Query("SELECT DISTINCT job, pool FROM runs"));
  Columns changed;
  for (const Row row : jobs) {
    const std::string pool = rules.JobPool(row.View(0));
    if (pool != row.View(1)) changed.AddRow({row.View(0), pool});
  }
  return changed.Execute(db, R"sql(
      UPDATE runs r SET pool = n.pool FROM unnest($1::text[], $2::text[]) AS n(job, pool)
      WHERE r.job = n.job)sql");
}

absl::Status CompleteShortHashes(Connection& db) {
  const std::string completions = absl::StrCat(
      "SELECT * FROM (SELECT id, CASE WHEN length(commit) < 40 THEN ", FullHash("commit"),
      " END AS commit, CASE WHEN length(base) < 40 THEN ", FullHash("base"),
      " END AS base FROM runs WHERE length(commit) < 40 OR length(base) < 40) found"
      " WHERE coalesce(commit, base) IS NOT NULL");
  ASSIGN_OR_RETURN(const Rows any, db.Query(completions + " LIMIT 1"));
  if (any.empty()) return absl::OkStatus();
  return WithWriteLock(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const Rows completed,
                     db.Query(absl::StrCat(R"sql(
        UPDATE runs r SET commit = coalesce(n.commit, r.commit), base = coalesce(n.base, r.base),
          place = (SELECT id FROM commits WHERE hash = coalesce(n.commit, r.commit))
        FROM ()sql",
                                           completions, ") n WHERE r.id = n.id RETURNING r.id")));
    return RecountIssuesOfRuns(db, completed.Ints());
  });
}

absl::StatusOr<int64_t> CountUnplacedRuns(Connection& db, const std::vector<int64_t>& runs) {
  return db.QueryInt("SELECT count(commit) FROM runs WHERE id = ANY($1::int[]) AND place IS NULL",
                     {runs});
}

}  // namespace crashdb
