#include "schema/traces.h"

#include "schema/bulk.h"

namespace crashdb {
namespace {

absl::StatusOr<Trace> ReadTrace(Row row, int column) {
  std::optional<Trace> trace = DecodeTrace(row.Blob(column));
  if (!trace) return absl::DataLossError("a stored trace is damaged; restore a backup");
  return *std::move(trace);
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> StoreTraces(Connection& db,
                                                 const std::vector<const TraceRow*>& traces) {
  Array digests;
  for (const TraceRow* trace : traces) digests.Add(trace->digest.Hex());
  ASSIGN_OR_RETURN(const Rows stored, db.Query(R"sql(
      SELECT t.id, t.excerpt IS NULL
      FROM unnest($1::uuid[]) WITH ORDINALITY AS n(digest, place) LEFT JOIN traces t USING (digest)
      ORDER BY place)sql",
                                               {digests}));
  ASSIGN_OR_RETURN(int64_t next_id, NextId(db, "traces"));
  std::vector<int64_t> ids = stored.Ints();
  Columns added;
  Columns pruned;
  for (int i = 0; i < stored.size(); ++i) {
    const TraceRow& trace = *traces[i];
    if (ids[i] == 0) {
      ids[i] = next_id++;
      added.AddRow({ids[i], trace.digest.Hex(), Bytes{trace.encoded}, trace.excerpt});
    } else if (stored[i].Bool(1)) {
      pruned.AddRow({ids[i], trace.excerpt});
    }
  }
  RETURN_IF_ERROR(added.Execute(db, R"sql(
      INSERT INTO traces (id, digest, trace, excerpt)
      SELECT * FROM unnest($1::int[], $2::uuid[], $3::bytea[], $4::text[]))sql"));
  RETURN_IF_ERROR(pruned.Execute(db, R"sql(
      UPDATE traces t SET excerpt = n.excerpt
      FROM unnest($1::int[], $2::text[]) AS n(id, excerpt) WHERE t.id = n.id)sql"));
  return ids;
}

absl::StatusOr<std::vector<int64_t>> StoreTests(Connection& db,
                                                const std::vector<absl::string_view>& names) {
  ASSIGN_OR_RETURN(const Rows stored, db.Query(R"sql(
      SELECT t.id FROM unnest($1::text[]) WITH ORDINALITY AS n(name, place)
      LEFT JOIN tests t ON t.name = n.name ORDER BY place)sql",
                                               {names}));
  ASSIGN_OR_RETURN(int64_t next_id, NextId(db, "tests"));
  std::vector<int64_t> ids = stored.Ints();
  Columns added;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] != 0) continue;
    ids[i] = next_id++;
    added.AddRow({ids[i], names[i]});
  }
  RETURN_IF_ERROR(added.Execute(
      db, "INSERT INTO tests (id, name) SELECT * FROM unnest($1::int[], $2::text[])"));
  return ids;
}

absl::StatusOr<Crash> ReadCrash(Row row) {
  ASSIGN_OR_RETURN(Trace trace, ReadTrace(row, 0));
  return Crash{.trace = std::move(trace), .test = row.Text(1), .excerpt = row.Text(2)};
}

absl::StatusOr<Crash> LoadCrash(Connection& db, Specimen specimen) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"sql(
      SELECT trace, (SELECT name FROM tests WHERE id = $2), excerpt FROM traces WHERE id = $1)sql",
                                             {specimen.trace_id, specimen.test_id}));
  if (rows.empty()) return absl::DataLossError("a stored trace is missing; restore a backup");
  return ReadCrash(rows[0]);
}

absl::StatusOr<absl::flat_hash_map<int64_t, Trace>> LoadTraces(Connection& db,
                                                               const std::vector<int64_t>& ids) {
  ASSIGN_OR_RETURN(const Rows rows,
                   db.Query("SELECT id, trace FROM traces WHERE id = ANY($1::int[])", {ids}));
  absl::flat_hash_map<int64_t, Trace> traces;
  for (const Row row : rows) {
    ASSIGN_OR_RETURN(traces[row.Int(0)], ReadTrace(row, 1));
  }
  return traces;
}

absl::StatusOr<absl::flat_hash_map<int64_t, std::string>> LoadTests(
    Connection& db, const std::vector<int64_t>& ids) {
  ASSIGN_OR_RETURN(const Rows rows,
                   db.Query("SELECT id, name FROM tests WHERE id = ANY($1::int[])", {ids}));
  absl::flat_hash_map<int64_t, std::string> tests;
  for (const Row row : rows) tests[row.Int(0)] = row.Text(1);
  return tests;
}

}  // namespace crashdb
