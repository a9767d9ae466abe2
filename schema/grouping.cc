#include "schema/grouping.h"

#include "schema/bulk.h"
#include "schema/counts.h"

namespace crashdb {
namespace {

constexpr absl::string_view kUsages = R"sql(
    WITH kept AS (
      SELECT signature_id, trace_id, test_id, count(*) AS crashes, min(r.time) AS time,
             min((log_id::bigint << 32) + line) AS place
      FROM crashes c JOIN logs l ON l.id = c.log_id JOIN runs r ON r.id = l.run_id
      GROUP BY 1, 2, 3),
    totals AS (
      SELECT signature_id AS id, sum(crashes) AS crashes, min(time) AS time FROM (
        SELECT signature_id, crashes, time FROM signature_sightings JOIN runs ON id = run_id
        UNION ALL SELECT signature_id, -crashes, time FROM kept) signed
      GROUP BY 1),
    pruned AS (
      SELECT id, trace_id, test_id, crashes, time, id FROM signatures JOIN totals USING (id)
      WHERE crashes > 0)
    SELECT signature_id, trace_id, test_id, crashes FROM (TABLE kept UNION ALL TABLE pruned) usages
    ORDER BY time, place, signature_id, trace_id)sql";

constexpr absl::string_view kMoveCrashes = R"sql(
    WITH moved AS (
      UPDATE crashes c SET signature_id = n.target
      FROM unnest($1::int[], $2::int[], $3::int[], $4::int[]) AS n(source, trace, test, target)
      WHERE c.signature_id = n.source AND c.trace_id = n.trace AND coalesce(c.test_id, 0) = n.test
      RETURNING n.source, n.target, c.log_id)
    INSERT INTO signature_sightings AS g (signature_id, run_id, crashes)
    SELECT signature, run_id, sum(change)
    FROM moved JOIN logs ON id = log_id,
         LATERAL (VALUES (moved.source, -1), (target, 1)) AS changes(signature, change)
    GROUP BY 1, 2
    ON CONFLICT (signature_id, run_id) DO UPDATE SET crashes = g.crashes + excluded.crashes)sql";

constexpr absl::string_view kBequeathSightings = R"sql(
    WITH remaining AS (
      DELETE FROM signature_sightings USING unnest($1::int[], $2::int[]) AS n(ended, heir)
      WHERE signature_id = ended RETURNING heir, run_id, crashes)
    INSERT INTO signature_sightings AS g (signature_id, run_id, crashes)
    SELECT heir, run_id, sum(crashes) FROM remaining WHERE crashes > 0 GROUP BY 1, 2
    ON CONFLICT (signature_id, run_id) DO UPDATE SET crashes = g.crashes + excluded.crashes)sql";

}  // namespace

absl::StatusOr<Grouping> LoadGrouping(Connection& db) {
  Grouping grouping;
  ASSIGN_OR_RETURN(const Rows issues, db.Query(R"sql(
      SELECT id, title, kind, trace_id, test_id, merged_into, concat(state, fixed_in)
      FROM issues ORDER BY id)sql"));
  for (const Row row : issues) {
    const Kind kind = ParseKind(row.View(2)).value_or(Kind::kUnknown);
    grouping.issues.push_back(
        {{row.Int(0), row.Text(1), kind, {row.Int(3), row.Int(4)}}, row.Int(5), row.Text(6)});
  }
  ASSIGN_OR_RETURN(grouping.signatures, LoadAllSignatures(db));
  ASSIGN_OR_RETURN(const Rows usages, db.Query(kUsages));
  for (const Row row : usages) {
    grouping.usages.push_back({row.Int(0), {row.Int(1), row.Int(2)}, row.Int(3)});
  }
  return grouping;
}

absl::Status ChangeGrouping(Connection& db, const GroupingChange& change) {
  Columns moves;
  for (const auto& [usage, target] : change.moves) {
    moves.AddRow({usage.signature_id, usage.specimen.trace_id, usage.specimen.test_id, target});
  }
  RETURN_IF_ERROR(moves.Execute(db, kMoveCrashes));

  Columns heirs;
  std::vector<int64_t> outdated;
  for (const auto& [ended, heir] : change.heirs) {
    heirs.AddRow({ended, heir});
    outdated.push_back(ended);
  }
  RETURN_IF_ERROR(heirs.Execute(db, kBequeathSightings));
  if (!change.moves.empty()) {
    RETURN_IF_ERROR(db.Execute("DELETE FROM signature_sightings WHERE crashes = 0"));
  }

  for (const SignatureRow& signature : change.signatures) outdated.push_back(signature.id);
  RETURN_IF_ERROR(DeleteSignatures(db, outdated));
  RETURN_IF_ERROR(InsertSignatures(db, change.signatures));
  RETURN_IF_ERROR(SaveIssues(db, change.issues));
  RETURN_IF_ERROR(RecordMergers(db, change.mergers));
  RETURN_IF_ERROR(PreferIndexLookups(db));
  return Recount(db, change.recount);
}

absl::Status KeepAlive(Connection& db) { return db.Execute("SELECT"); }

}  // namespace crashdb
