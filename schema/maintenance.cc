#include "schema/maintenance.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "schema/migrate.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

// Logs are pruned in steps of about this many crashes.
constexpr int64_t kCrashesPerStep = 200'000;

constexpr absl::string_view kPruneTraces = R"sql(
    WITH unused AS (
      SELECT t.id, t.id IN (SELECT trace_id FROM signatures UNION SELECT trace_id FROM issues) AS kept
      FROM traces t WHERE NOT EXISTS (SELECT FROM crashes WHERE trace_id = t.id)),
    cleared AS (
      UPDATE traces t SET excerpt = NULL FROM unused u
      WHERE t.id = u.id AND u.kept AND excerpt IS NOT NULL),
    deleted AS (DELETE FROM traces t USING unused u WHERE t.id = u.id AND NOT u.kept RETURNING 1)
    SELECT count(*) FROM deleted)sql";

absl::Status DeleteLocked(Connection& db, absl::string_view sql, absl::Span<const Param> params,
                          int64_t& total) {
  return WithWriteLock(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const int64_t deleted, db.QueryInt(sql, params));
    total += deleted;
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<Contents> CountContents(Connection& db) {
  ASSIGN_OR_RETURN(const Rows server, db.Query(R"sql(
      SELECT split_part(current_setting('server_version'), ' ', 1),
             pg_database_size(current_database()))sql"));
  Contents contents = {.server_version = server[0].Text(0), .bytes = server[0].Int(1)};
  ASSIGN_OR_RETURN(contents.schema_version, SchemaVersion(db));
  if (contents.schema_version != LatestSchemaVersion()) return contents;

  ASSIGN_OR_RETURN(const Rows counts, db.Query(R"sql(
      SELECT (SELECT max(id) FROM runs), (SELECT count(digest) FROM logs), count(*), sum(count),
             (SELECT max(id) - min(id) + 1 FROM commits)
      FROM issues WHERE count > 0)sql"));
  contents.runs = counts[0].Int(0);
  contents.logs = counts[0].Int(1);
  contents.issues = counts[0].Int(2);
  contents.crashes = counts[0].Int(3);
  contents.commits = counts[0].Int(4);
  return contents;
}

absl::StatusOr<Pruned> Prune(Connection& db, absl::Time before) {
  ASSIGN_OR_RETURN(const Rows steps, db.Query(R"sql(
      SELECT array_agg(id) FROM (
        SELECT l.id, sum(l.crashes) OVER (ORDER BY l.id) / $2 AS step
        FROM logs l JOIN runs r ON r.id = l.run_id
        WHERE r.time < $1 AND EXISTS (SELECT FROM crashes WHERE log_id = l.id)) old
      GROUP BY step)sql",
                                              {before, kCrashesPerStep}));
  Pruned pruned;
  for (const Row step : steps) {
    RETURN_IF_ERROR(DeleteLocked(db, R"sql(
        WITH deleted AS (DELETE FROM crashes WHERE log_id = ANY($1::int[]) RETURNING 1)
        SELECT count(*) FROM deleted)sql",
                                 {step.View(0)}, pruned.crashes));
  }
  RETURN_IF_ERROR(DeleteLocked(db, kPruneTraces, {}, pruned.traces));
  RETURN_IF_ERROR(db.Execute("VACUUM (ANALYZE, SKIP_LOCKED) crashes, traces"));
  return pruned;
}

absl::Status VacuumGrownTables(Connection& db) {
  ASSIGN_OR_RETURN(const Rows grown, db.Query(R"sql(
      SELECT oid::regclass FROM pg_class
      WHERE relkind = 'r' AND pg_has_role(relowner, 'USAGE')
        AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'meta'::regclass)
        AND pg_relation_size(oid) / 8192 > 2 * relpages + 100)sql"));
  if (grown.empty()) return absl::OkStatus();
  // A tenth of the usual sample is enough to tell large from small.
  RETURN_IF_ERROR(db.Execute("SET default_statistics_target = 10"));
  return db.Execute("VACUUM (ANALYZE, SKIP_LOCKED) " + absl::StrJoin(grown.Texts(), ", "));
}

}  // namespace crashdb
