// Signatures, and the issues that own them. The functions that write need the write lock.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schema/connection.h"
#include "schema/traces.h"
#include "signature/match.h"
#include "signature/sign.h"

namespace crashdb {

// Where a signature is filed. Both are 0 if it is not.
struct Filed {
  int64_t signature_id = 0;
  IssueId issue = 0;
};

struct SignatureRow {
  int64_t id = 0;
  Signature hash;
  IssueId issue = 0;
  Specimen first;
  Fingerprint fingerprint;
  bool pinned = false;  // A person chose its issue.

  friend bool operator==(const SignatureRow&, const SignatureRow&) = default;
};

// What the grouping decides about an issue. Counts and triage are kept elsewhere.
struct IssueLabel {
  IssueId id = 0;
  std::string title;
  Kind kind = Kind::kUnknown;
  Specimen specimen;

  friend bool operator==(const IssueLabel&, const IssueLabel&) = default;
};

// One answer for each of `hashes`.
absl::StatusOr<std::vector<Filed>> FindSignatures(Connection& db,
                                                  const std::vector<Signature>& hashes);

// An index that answers for fingerprints with these CandidateKeys as if it held every signature.
absl::StatusOr<IssueIndex> LoadCandidates(Connection& db, const std::vector<int64_t>& keys);

// The signatures of `issue`, or all of them, in the order of filing.
absl::StatusOr<std::vector<SignatureRow>> LoadSignatures(Connection& db, IssueId issue);
absl::StatusOr<std::vector<SignatureRow>> LoadAllSignatures(Connection& db);

absl::Status InsertSignatures(Connection& db, const std::vector<SignatureRow>& signatures);
absl::Status DeleteSignatures(Connection& db, const std::vector<int64_t>& ids);

absl::StatusOr<std::string> LoadTitle(Connection& db, IssueId issue);

// Opens these issues, or describes them anew. A merged one stands by itself again.
absl::Status SaveIssues(Connection& db, const std::vector<IssueLabel>& issues);

}  // namespace crashdb
