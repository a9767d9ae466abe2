#include "ingest/recorder/filing.h"

#include "schema/bulk.h"
#include "schema/signer.h"

namespace crashdb {
namespace {

// The distinct values that `crashes` have in `member`, in the order of their first use.
std::vector<int> Used(const std::vector<Batch::Occurrence>& crashes,
                      int Batch::Occurrence::* member, size_t count) {
  std::vector<bool> seen(count);
  std::vector<int> used;
  for (const Batch::Occurrence& crash : crashes) {
    const int index = crash.*member;
    if (index < 0 || seen[index]) continue;
    seen[index] = true;
    used.push_back(index);
  }
  return used;
}

// Puts each of `values` at its index in a list of `count`.
template <typename T>
std::vector<T> Spread(const std::vector<T>& values, const std::vector<int>& indexes, size_t count) {
  std::vector<T> spread(count);
  for (size_t i = 0; i < values.size(); ++i) spread[indexes[i]] = values[i];
  return spread;
}

absl::Status StoreSpecimens(Connection& db, const Batch& batch,
                            const std::vector<Batch::Occurrence>& crashes, Filing& filing) {
  const std::vector<int> traces = Used(crashes, &Batch::Occurrence::trace, batch.traces().size());
  std::vector<const TraceRow*> rows;
  rows.reserve(traces.size());
  for (const int index : traces) rows.push_back(&batch.traces()[index]);
  ASSIGN_OR_RETURN(const std::vector<int64_t> trace_ids, StoreTraces(db, rows));
  filing.traces = Spread(trace_ids, traces, batch.traces().size());

  const std::vector<int> tests = Used(crashes, &Batch::Occurrence::test, batch.tests().size());
  std::vector<absl::string_view> names;
  names.reserve(tests.size());
  for (const int index : tests) names.emplace_back(batch.tests()[index]);
  ASSIGN_OR_RETURN(const std::vector<int64_t> test_ids, StoreTests(db, names));
  filing.tests = Spread(test_ids, tests, batch.tests().size());
  return absl::OkStatus();
}

absl::Status FileNewSignatures(Connection& db, const Batch& batch, const std::vector<int>& unknown,
                               Filing& filing) {
  std::vector<int64_t> keys;
  for (const int index : unknown) {
    for (const int64_t key : CandidateKeys(batch.signatures()[index].fingerprint))
      keys.push_back(key);
  }
  ASSIGN_OR_RETURN(IssueIndex candidates, LoadCandidates(db, keys));
  ASSIGN_OR_RETURN(int64_t next_signature, NextId(db, "signatures"));
  ASSIGN_OR_RETURN(IssueId next_issue, NextId(db, "issues"));

  std::vector<SignatureRow> signatures;
  std::vector<IssueLabel> issues;
  for (const int index : unknown) {
    const Batch::Signed& signing = batch.signatures()[index];
    const Specimen specimen = filing.SpecimenOf(signing.first);
    const IssueId issue = candidates.Match(signing.fingerprint).issue.value_or(next_issue);
    if (issue == next_issue) {
      issues.push_back({next_issue++, signing.title, signing.kind, specimen});
      filing.new_issues.push_back(issue);
    }
    candidates.Add(issue, signing.fingerprint);
    filing.signatures[index] = {next_signature, issue};
    signatures.push_back({next_signature++, signing.hash, issue, specimen, signing.fingerprint});
  }
  RETURN_IF_ERROR(SaveSigner(db, batch.rules()));
  RETURN_IF_ERROR(SaveIssues(db, issues));
  return InsertSignatures(db, signatures);
}

}  // namespace

absl::StatusOr<Filing> FileCrashes(Connection& db, const Batch& batch,
                                   const std::vector<Batch::Occurrence>& crashes) {
  Filing filing;
  if (crashes.empty()) return filing;
  const size_t count = batch.signatures().size();
  const std::vector<int> used = Used(crashes, &Batch::Occurrence::signature, count);
  std::vector<Signature> hashes;
  hashes.reserve(used.size());
  for (const int index : used) hashes.push_back(batch.signatures()[index].hash);
  ASSIGN_OR_RETURN(const std::vector<Filed> known, FindSignatures(db, hashes));
  filing.signatures = Spread(known, used, count);

  std::vector<int> unknown;
  std::vector<Batch::Occurrence> specimens = crashes;
  for (const int index : used) {
    if (filing.signatures[index].issue != 0) continue;
    unknown.push_back(index);
    specimens.push_back(batch.signatures()[index].first);  // Its log may be stored and pruned.
  }
  RETURN_IF_ERROR(StoreSpecimens(db, batch, specimens, filing));
  if (!unknown.empty()) RETURN_IF_ERROR(FileNewSignatures(db, batch, unknown, filing));
  return filing;
}

}  // namespace crashdb
