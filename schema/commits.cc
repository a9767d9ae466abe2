#include "schema/commits.h"

namespace crashdb {
namespace {

// Long lists go in several statements: a writer that is silent for long loses its lock.
constexpr size_t kBatch = 100'000;

template <typename T>
Array ArrayOf(absl::Span<const T> values) {
  Array array;
  for (const T& value : values) array.Add(value);
  return array;
}

void AddIds(const Rows& rows, CommitIds& ids) {
  ids.reserve(ids.size() + rows.size());
  for (Row row : rows) ids.emplace(row.Text(0), row.Int(1));
}

}  // namespace

absl::StatusOr<MainLine> LoadMainLine(Connection& db) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query("SELECT main_ref, main_branch, main_tip FROM meta"));
  return MainLine{rows[0].Text(0), rows[0].Text(1), rows[0].OptionalInt(2)};
}

absl::Status SaveMainLine(Connection& db, const MainLine& main) {
  return db.Execute("UPDATE meta SET main_ref = $1, main_branch = $2, main_tip = $3",
                    {main.ref, main.branch, main.tip});
}

absl::Status MarkMainLine(Connection& db, absl::Span<const int32_t> commits, bool on) {
  for (size_t first = 0; first < commits.size(); first += kBatch) {
    const Array ids = ArrayOf(commits.subspan(first, kBatch));
    RETURN_IF_ERROR(db.Execute(
        "UPDATE commits SET main_line = $2 WHERE id = ANY($1::int[]) AND main_line <> $2",
        {ids, on}));
    ASSIGN_OR_RETURN(
        const Rows runs,
        db.Query("SELECT id FROM runs WHERE place = ANY($1::int[]) AND base IS NULL", {ids}));
    if (runs.empty()) continue;
    RETURN_IF_ERROR(db.Execute(R"(
        UPDATE issues SET main_runs = main_runs + $2::int * moved.runs
        FROM (SELECT issue_id, count(*) AS runs FROM sightings WHERE run_id = ANY($1::int[])
              GROUP BY issue_id) moved
        WHERE issues.id = moved.issue_id)",
                               {runs.Ints(), on ? 1 : -1}));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> IsOnMainLine(Connection& db, const std::string& hash) {
  return db.QueryInt("SELECT 1 FROM commits WHERE hash = $1 AND main_line", {hash});
}

absl::StatusOr<bool> MainLineHasRuns(Connection& db) {
  return db.QueryInt(
      "SELECT 1 FROM runs r JOIN commits c ON c.id = r.place WHERE c.main_line LIMIT 1");
}

absl::StatusOr<std::vector<std::string>> LoadGraphPieces(Connection& db) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query("SELECT parents FROM commit_graph ORDER BY first_id"));
  std::vector<std::string> pieces;
  for (Row row : rows) pieces.push_back(row.Blob(0));
  return pieces;
}

absl::Status SaveGraphPiece(Connection& db, int32_t first_id, absl::string_view parents) {
  return db.Execute(
      "INSERT INTO commit_graph VALUES ($1, $2) ON CONFLICT (first_id) DO UPDATE SET parents = $2",
      {first_id, Bytes{parents}});
}

absl::Status AddCommits(Connection& db, int32_t first_id, absl::Span<const std::string> hashes,
                        absl::Span<const uint8_t> on_main) {
  for (size_t first = 0; first < hashes.size(); first += kBatch) {
    RETURN_IF_ERROR(db.Execute(R"(
        INSERT INTO commits (id, hash, main_line)
        SELECT $1::int + n - 1, hash, main_line
        FROM unnest($2::text[], $3::bool[]) WITH ORDINALITY AS added (hash, main_line, n))",
                               {first_id + first, ArrayOf(hashes.subspan(first, kBatch)),
                                ArrayOf(on_main.subspan(first, kBatch))}));
  }
  if (hashes.size() > kBatch / 100) RETURN_IF_ERROR(db.Execute("ANALYZE commits"));
  return db.Execute(R"(
      UPDATE runs r SET place = c.id FROM commits c
      WHERE c.id >= $1 AND c.hash = r.commit AND r.place IS NULL)",
                    {first_id});
}

absl::StatusOr<CommitIds> LoadCommitIds(Connection& db, absl::Span<const std::string> hashes) {
  CommitIds ids;
  for (size_t first = 0; first < hashes.size(); first += kBatch) {
    ASSIGN_OR_RETURN(const Rows rows,
                     db.Query("SELECT hash, id FROM commits WHERE hash = ANY($1::text[])",
                              {ArrayOf(hashes.subspan(first, kBatch))}));
    AddIds(rows, ids);
  }
  return ids;
}

absl::StatusOr<CommitIds> LoadAllCommitIds(Connection& db) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query("SELECT hash, id FROM commits"));
  CommitIds ids;
  AddIds(rows, ids);
  return ids;
}

absl::StatusOr<CommitHashes> LoadCommitHashes(Connection& db, const std::vector<int32_t>& ids) {
  ASSIGN_OR_RETURN(const Rows rows,
                   db.Query("SELECT id, hash FROM commits WHERE id = ANY($1::int[])", {ids}));
  CommitHashes hashes;
  for (Row row : rows) hashes.emplace(row.Int(0), row.Text(1));
  return hashes;
}

absl::StatusOr<std::vector<std::string>> CommitsStartingWith(Connection& db,
                                                             const std::string& prefix) {
  ASSIGN_OR_RETURN(const Rows rows,
                   db.Query("SELECT hash FROM commits WHERE hash LIKE $1 LIMIT 2", {prefix + "%"}));
  return rows.Texts();
}

absl::StatusOr<std::vector<std::string>> UnplacedCommits(Connection& db) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      db.Query("SELECT DISTINCT commit FROM runs WHERE place IS NULL AND commit IS NOT NULL"));
  return rows.Texts();
}

}  // namespace crashdb
