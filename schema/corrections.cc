#include "schema/corrections.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "schema/bulk.h"
#include "schema/counts.h"
#include "schema/issue_list.h"
#include "schema/signer.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

// Somebody may have merged it since the caller looked.
absl::StatusOr<IssueId> CurrentId(Connection& db, IssueId issue) {
  ASSIGN_OR_RETURN(const std::optional<IssueId> id, CurrentIssueId(db, issue));
  if (!id) return absl::NotFoundError(absl::StrCat("there is no issue ", issue));
  return *id;
}

// Moves the signatures that `prefixes` name from `signatures` to the result.
absl::StatusOr<std::vector<SignatureRow>> TakeNamed(std::vector<SignatureRow>& signatures,
                                                    const std::vector<std::string>& prefixes,
                                                    IssueId issue) {
  std::vector<int64_t> ids;
  for (const std::string& prefix : prefixes) {
    const auto named = [&](const SignatureRow& signature) {
      return absl::StartsWith(signature.hash.Hex(), absl::AsciiStrToLower(prefix));
    };
    const auto matches = std::ranges::count_if(signatures, named);
    if (matches != 1) {
      return absl::NotFoundError(absl::StrCat(
          "issue ", issue,
          matches == 0 ? " has no signature that starts" : " has several signatures that start",
          " with '", prefix, "'; crashdb show ", issue, " lists them"));
    }
    ids.push_back(std::ranges::find_if(signatures, named)->id);
  }
  const auto tail = std::ranges::stable_partition(
      signatures, [&](const SignatureRow& row) { return std::ranges::count(ids, row.id) == 0; });
  std::vector<SignatureRow> taken(tail.begin(), tail.end());
  signatures.erase(tail.begin(), tail.end());
  if (!signatures.empty()) return taken;
  return absl::FailedPreconditionError(absl::StrCat(
      "that would leave issue ", issue,
      " with no signature; to divide one signature, add a rule and run crashdb regroup"));
}

// The issues that stand for a crash with one of these signatures: `issue`, or those merged into it.
absl::StatusOr<std::vector<IssueId>> IssuesStandingFor(Connection& db, IssueId issue,
                                                       const std::vector<int64_t>& signatures) {
  ASSIGN_OR_RETURN(const Rows rows, db.Query(R"sql(
      SELECT id FROM issues
      WHERE (id = $1 OR merged_into = $1) AND (trace_id, coalesce(test_id, 0)) IN (
        SELECT trace_id, coalesce(test_id, 0) FROM signatures WHERE id = ANY($2::int[]) UNION
        SELECT trace_id, coalesce(test_id, 0) FROM crashes WHERE signature_id = ANY($2::int[]))
      ORDER BY id)sql",
                                             {issue, signatures}));
  return rows.Ints();
}

absl::Status DescribeIssue(Connection& db, IssueId issue, Specimen specimen) {
  ASSIGN_OR_RETURN(const Rules rules, LoadRules(db));
  ASSIGN_OR_RETURN(const Crash crash, LoadCrash(db, specimen));
  return SaveIssues(
      db, {{issue, Sign(crash.trace, crash.test, rules).title, crash.trace.kind, specimen}});
}

absl::StatusOr<IssueId> Split(Connection& db, IssueId issue,
                              const std::vector<std::string>& prefixes) {
  ASSIGN_OR_RETURN(std::vector<SignatureRow> staying, LoadSignatures(db, issue));
  ASSIGN_OR_RETURN(const std::vector<SignatureRow> leaving, TakeNamed(staying, prefixes, issue));
  std::vector<int64_t> ids(leaving.size());
  std::ranges::transform(leaving, ids.begin(), &SignatureRow::id);

  ASSIGN_OR_RETURN(std::vector<IssueId> former, IssuesStandingFor(db, issue, ids));
  if (std::erase(former, issue) > 0) RETURN_IF_ERROR(DescribeIssue(db, issue, staying[0].first));
  IssueId target = 0;
  if (former.empty()) {
    ASSIGN_OR_RETURN(target, NextId(db, "issues"));
    RETURN_IF_ERROR(DescribeIssue(db, target, leaving[0].first));
  } else {
    target = former[0];
    RETURN_IF_ERROR(
        db.Execute("UPDATE issues SET merged_into = nullif($1::int, id) WHERE id = ANY($2::int[])",
                   {target, former}));
  }
  RETURN_IF_ERROR(db.Execute(R"sql(
      UPDATE signatures
      SET pinned = true, issue_id = CASE WHEN id = ANY($2::int[]) THEN $3 ELSE issue_id END
      WHERE issue_id = $1)sql",
                             {issue, ids, target}));
  RETURN_IF_ERROR(Recount(db, {issue, target}));
  return target;
}

}  // namespace

absl::StatusOr<std::vector<IssueId>> MergeIssues(Connection& db, IssueId keep,
                                                 const std::vector<IssueId>& others) {
  std::vector<IssueId> merged;
  RETURN_IF_ERROR(WithWriteLock(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const IssueId kept, CurrentId(db, keep));
    std::vector<Merger> mergers;
    for (const IssueId other : others) {
      ASSIGN_OR_RETURN(const IssueId id, CurrentId(db, other));
      if (id == kept || std::ranges::count(merged, id) > 0) continue;
      merged.push_back(id);
      mergers.push_back({id, kept});
    }
    RETURN_IF_ERROR(db.Execute(R"sql(
        UPDATE signatures SET issue_id = $1, pinned = true
        WHERE issue_id = $1 OR issue_id = ANY($2::int[]))sql",
                               {kept, merged}));
    RETURN_IF_ERROR(RecordMergers(db, mergers));
    RETURN_IF_ERROR(Recount(db, merged));
    return Recount(db, {kept});
  }));
  return merged;
}

absl::StatusOr<IssueId> SplitIssue(Connection& db, IssueId issue,
                                   const std::vector<std::string>& prefixes) {
  IssueId target = 0;
  RETURN_IF_ERROR(WithWriteLock(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const IssueId id, CurrentId(db, issue));
    ASSIGN_OR_RETURN(target, Split(db, id, prefixes));
    return absl::OkStatus();
  }));
  return target;
}

absl::Status RecordMergers(Connection& db, const std::vector<Merger>& mergers) {
  Columns rows;
  for (const Merger& merger : mergers) rows.AddRow({merger.merged, merger.kept});
  // Links are copied and not moved, since a split can bring the merged id back.
  RETURN_IF_ERROR(rows.Execute(db, R"sql(
      INSERT INTO events (issue_id, time, type, detail)
      SELECT kept, min(time), type, detail
      FROM unnest($1::int[], $2::int[]) AS n(merged, kept) JOIN events e ON issue_id = merged
      WHERE type = 'link' AND NOT EXISTS (
        SELECT FROM events WHERE issue_id = kept AND type = 'link' AND detail = e.detail)
      GROUP BY kept, type, detail)sql"));
  RETURN_IF_ERROR(rows.Execute(db, R"sql(
      UPDATE issues SET merged_into = kept FROM unnest($1::int[], $2::int[]) AS n(merged, kept)
      WHERE id = merged)sql"));
  return rows.Execute(db, R"sql(
      UPDATE issues SET merged_into = kept FROM unnest($1::int[], $2::int[]) AS n(merged, kept)
      WHERE merged_into = merged)sql");
}

absl::Status RetireSignatures(Connection& db,
                              const std::vector<std::pair<int64_t, IssueId>>& successors) {
  Columns rows;
  for (const auto& [signature, issue] : successors) rows.AddRow({signature, issue});
  ASSIGN_OR_RETURN(const Rows losers, rows.Query(db, R"sql(
      SELECT s.id, s.issue_id, max(successor),
             EXISTS (SELECT FROM signature_sightings WHERE signature_id = s.id)
      FROM unnest($1::int[], $2::int[]) AS n(id, successor) JOIN signatures s USING (id)
      GROUP BY s.id)sql"));
  std::vector<IssueId> issues;
  for (const Row row : losers) {
    const IssueId issue = row.Int(1);
    issues.push_back(issue);
    if (row.Bool(3)) continue;
    RETURN_IF_ERROR(DeleteSignatures(db, {row.Int(0)}));
    ASSIGN_OR_RETURN(const std::vector<SignatureRow> rest, LoadSignatures(db, issue));
    if (!rest.empty()) {
      RETURN_IF_ERROR(DescribeIssue(db, issue, rest[0].first));
    } else if (row.Int(2) != 0) {
      RETURN_IF_ERROR(RecordMergers(db, {{issue, row.Int(2)}}));
    }
  }
  return Recount(db, issues);
}

}  // namespace crashdb
