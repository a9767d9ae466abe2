#include "schema/logs.h"

#include "schema/bulk.h"

namespace crashdb {
namespace {

// Without a run to narrow them down, only the newest logs are taken to be still growing.
constexpr int kRecentLogs = 20'000;
constexpr int kRecentLogsPerName = 16;

Param OutcomeOf(const LogRow& log) {
  if (!log.passed) return std::nullopt;
  return *log.passed ? "passed" : "failed";
}

}  // namespace

absl::StatusOr<LogSizes> LoadLogSizes(Connection& db, const std::vector<std::string>& runs) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"sql(
      WITH unnamed AS (
        SELECT l.name, l.size, row_number() OVER (PARTITION BY l.name ORDER BY l.id DESC) AS age
        FROM (SELECT id FROM runs WHERE name IS NULL ORDER BY id DESC LIMIT $2) r
        JOIN logs l ON l.run_id = r.id WHERE '' = ANY($1::text[]))
      SELECT '', name, size FROM unnamed WHERE age <= $3
      UNION
      SELECT r.name, l.name, l.size FROM runs r JOIN logs l ON l.run_id = r.id
      WHERE r.name = ANY($1::text[]) AND l.digest IS NOT NULL
      ORDER BY size)sql",
                                             {runs, kRecentLogs, kRecentLogsPerName}));
  LogSizes sizes;
  for (const Row row : rows) sizes[{row.Text(0), row.Text(1)}].push_back(row.Int(2));
  return sizes;
}

absl::StatusOr<absl::flat_hash_map<LogIdentity, StoredLog>> FindLogs(
    Connection& db, const std::vector<LogIdentity>& identities) {
  Columns wanted;
  for (const auto& [key, digest] : identities) wanted.AddRow({key.Hex(), digest.Hex()});
  ASSIGN_OR_RETURN(const Rows rows, wanted.Query(db, R"sql(
      WITH n AS (
        SELECT * FROM unnest($1::uuid[], $2::uuid[]) WITH ORDINALITY AS n(key, digest, place))
      SELECT place, id, run_id, crashes FROM n JOIN logs USING (key, digest)
      UNION ALL SELECT place, 0, 0, 0 FROM n JOIN log_starts USING (key, digest))sql"));
  absl::flat_hash_map<LogIdentity, StoredLog> found;
  for (const Row row : rows)
    found[identities[row.Int(0) - 1]] = {row.Int(1), row.Int(2), row.Int(3)};
  return found;
}

absl::Status SaveLogs(Connection& db, const std::vector<LogRow>& logs) {
  Columns ids;
  Columns rows;
  for (const LogRow& log : logs) {
    ids.AddRow({log.id});
    rows.AddRow({log.id, log.run_id, log.identity.first.Hex(), log.identity.second.Hex(), log.size,
                 log.name, log.source, OutcomeOf(log), log.crashes});
  }
  RETURN_IF_ERROR(ids.Execute(db, R"sql(
      WITH replaced AS (DELETE FROM logs WHERE id = ANY($1::int[]) RETURNING key, digest)
      INSERT INTO log_starts (key, digest) TABLE replaced)sql"));
  return rows.Execute(db, R"sql(
      INSERT INTO logs (id, run_id, key, digest, size, name, source, outcome, crashes)
      SELECT * FROM unnest($1::int[], $2::int[], $3::uuid[], $4::uuid[], $5::bigint[], $6::text[],
                           $7::text[], $8::text[], $9::int[]))sql");
}

absl::Status FillOutcomes(Connection& db, const std::vector<LogRow>& logs) {
  Columns rows;
  for (const LogRow& log : logs) {
    if (log.passed) rows.AddRow({log.id, OutcomeOf(log)});
  }
  return rows.Execute(db, R"sql(
      UPDATE logs l SET outcome = n.outcome FROM unnest($1::int[], $2::text[]) AS n(id, outcome)
      WHERE l.id = n.id AND l.outcome IS NULL)sql");
}

absl::Status NoteUnreadLogs(Connection& db, const std::vector<LogRow>& unread,
                            const std::vector<LogRow>& read) {
  Columns found;
  for (const LogRow& log : read) found.AddRow({log.run_id, log.name, log.source});
  RETURN_IF_ERROR(found.Execute(db, R"sql(
      DELETE FROM logs l USING unnest($1::int[], $2::text[], $3::text[]) AS n(run_id, name, source)
      WHERE l.digest IS NULL AND l.run_id = n.run_id
        AND (l.name = n.name OR starts_with(n.source, l.source || '!/')
                             OR starts_with(n.source, rtrim(l.source, '/') || '/')))sql"));
  Columns notes;
  for (const LogRow& log : unread) {
    notes.AddRow({log.run_id, log.identity.first.Hex(), log.name, log.source});
  }
  return notes.Execute(db, R"sql(
      INSERT INTO logs (id, run_id, key, size, name, source, crashes)
      SELECT (SELECT coalesce(max(id), 0) FROM logs) + row_number() OVER (),
             run_id, key, 0, name, source, 0
      FROM unnest($1::int[], $2::uuid[], $3::text[], $4::text[]) AS n(run_id, key, name, source)
      WHERE NOT EXISTS (SELECT FROM logs WHERE key = n.key))sql");
}

absl::Status InsertCrashes(Connection& db, const std::vector<CrashRow>& crashes) {
  Columns rows;
  for (const CrashRow& crash : crashes) {
    rows.AddRow({crash.log_id, crash.line, crash.signature_id, crash.specimen.trace_id,
                 crash.specimen.test_id});
  }
  return rows.Execute(db, R"sql(
      INSERT INTO crashes (log_id, line, signature_id, trace_id, test_id)
      SELECT unnest($1::int[]), unnest($2::bigint[]), unnest($3::int[]), unnest($4::int[]),
             nullif(unnest($5::int[]), 0))sql");
}

absl::StatusOr<std::vector<CrashRow>> TakeCrashes(Connection& db,
                                                  const std::vector<int64_t>& logs) {
  std::vector<CrashRow> crashes;
  if (logs.empty()) return crashes;
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"sql(
      DELETE FROM crashes WHERE log_id = ANY($1::int[])
      RETURNING log_id, line, signature_id, trace_id, test_id)sql",
                                             {logs}));
  for (const Row row : rows) {
    crashes.push_back({row.Int(0), row.Int(1), row.Int(2), {row.Int(3), row.Int(4)}});
  }
  return crashes;
}

}  // namespace crashdb
