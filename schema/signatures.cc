#include "schema/signatures.h"

#include "absl/strings/str_cat.h"
#include "schema/bulk.h"

namespace crashdb {
namespace {

// One that another version of the signer made may not decode. It then matches nothing.
Fingerprint ReadFingerprint(Row row, int column) {
  return DecodeFingerprint(row.Blob(column)).value_or(Fingerprint());
}

absl::StatusOr<std::vector<SignatureRow>> LoadWhere(Connection& db, absl::string_view condition,
                                                    absl::Span<const Param> params) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(absl::StrCat(R"sql(
      SELECT id, decode(hash, 'hex'), issue_id, trace_id, test_id, fingerprint, pinned
      FROM signatures WHERE )sql",
                                                          condition, " ORDER BY id"),
                                             params));
  std::vector<SignatureRow> signatures;
  for (const Row row : rows) {
    signatures.push_back({.id = row.Int(0),
                          .hash = Signature::FromBytes(row.Blob(1)),
                          .issue = row.Int(2),
                          .first = {row.Int(3), row.Int(4)},
                          .fingerprint = ReadFingerprint(row, 5),
                          .pinned = row.Bool(6)});
  }
  return signatures;
}

}  // namespace

absl::StatusOr<std::vector<Filed>> FindSignatures(Connection& db,
                                                  const std::vector<Signature>& hashes) {
  Array hex;
  for (const Signature& hash : hashes) hex.Add(hash.Hex());
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"sql(
      SELECT s.id, s.issue_id FROM unnest($1::text[]) WITH ORDINALITY AS n(hash, place)
      LEFT JOIN signatures s ON s.hash = n.hash ORDER BY place)sql",
                                             {hex}));
  std::vector<Filed> filed;
  for (const Row row : rows) filed.push_back({row.Int(0), row.Int(1)});
  return filed;
}

absl::StatusOr<IssueIndex> LoadCandidates(Connection& db, const std::vector<int64_t>& keys) {
  IssueIndex index;
  if (keys.empty()) return index;
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"sql(
      WITH near AS (
        SELECT DISTINCT signature_id AS id
        FROM (SELECT DISTINCT unnest($1::bigint[]) AS key) wanted,
             LATERAL (SELECT signature_id FROM signature_keys WHERE key = wanted.key
                      ORDER BY signature_id DESC LIMIT $2) newest),
      founders AS (
        SELECT (SELECT id FROM signatures WHERE issue_id = i.issue_id ORDER BY issue_id, id LIMIT 1)
        FROM (SELECT DISTINCT issue_id FROM near JOIN signatures USING (id)) i)
      SELECT issue_id, fingerprint FROM signatures
      WHERE id = ANY(ARRAY(TABLE near UNION TABLE founders)) ORDER BY id)sql",
                                             {keys, kCandidatesPerKey}));
  for (const Row row : rows) index.Add(row.Int(0), ReadFingerprint(row, 1));
  return index;
}

absl::StatusOr<std::vector<SignatureRow>> LoadSignatures(Connection& db, IssueId issue) {
  return LoadWhere(db, "issue_id = $1", {issue});
}

absl::StatusOr<std::vector<SignatureRow>> LoadAllSignatures(Connection& db) {
  return LoadWhere(db, "true", {});
}

absl::Status InsertSignatures(Connection& db, const std::vector<SignatureRow>& signatures) {
  Columns rows;
  Columns keys;
  for (const SignatureRow& row : signatures) {
    rows.AddRow({row.id, row.hash.Hex(), row.issue, row.first.trace_id, row.first.test_id,
                 Bytes{EncodeFingerprint(row.fingerprint)}, row.pinned});
    for (const int64_t key : CandidateKeys(row.fingerprint)) keys.AddRow({key, row.id});
  }
  RETURN_IF_ERROR(rows.Execute(db, R"sql(
      INSERT INTO signatures (id, hash, issue_id, trace_id, test_id, fingerprint, pinned)
      SELECT * FROM unnest($1::int[], $2::text[], $3::int[], $4::int[],
                           array_replace($5::int[], 0, NULL), $6::bytea[], $7::bool[]))sql"));
  return keys.Execute(db, R"sql(
      INSERT INTO signature_keys (key, signature_id)
      SELECT DISTINCT * FROM unnest($1::bigint[], $2::int[]))sql");
}

absl::Status DeleteSignatures(Connection& db, const std::vector<int64_t>& ids) {
  return db.Execute(R"sql(
      WITH keys AS (DELETE FROM signature_keys WHERE signature_id IN (SELECT unnest($1::int[])))
      DELETE FROM signatures WHERE id = ANY($1::int[]))sql",
                    {ids});
}

absl::StatusOr<std::string> LoadTitle(Connection& db, IssueId issue) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query("SELECT title FROM issues WHERE id = $1", {issue}));
  return rows.empty() ? "" : rows[0].Text(0);
}

absl::Status SaveIssues(Connection& db, const std::vector<IssueLabel>& issues) {
  Columns rows;
  for (const IssueLabel& row : issues) {
    rows.AddRow(
        {row.id, row.title, KindName(row.kind), row.specimen.trace_id, row.specimen.test_id});
  }
  return rows.Execute(db, R"sql(
      INSERT INTO issues (id, title, kind, trace_id, test_id)
      SELECT * FROM unnest($1::int[], $2::text[], $3::text[], $4::int[],
                           array_replace($5::int[], 0, NULL))
      ON CONFLICT (id) DO UPDATE SET (title, kind, trace_id, test_id, merged_into) =
        (excluded.title, excluded.kind, excluded.trace_id, excluded.test_id, NULL))sql");
}

}  // namespace crashdb
