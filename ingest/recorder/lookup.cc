#include "ingest/recorder/lookup.h"

#include "schema/signatures.h"
#include "schema/signer.h"

namespace crashdb {

absl::StatusOr<Matched> MatchStored(Connection& db, const Signing& signing) {
  ASSIGN_OR_RETURN(const StoredSigner signer, LoadSigner(db));
  RETURN_IF_ERROR(RequireCurrentSigner(signer));
  ASSIGN_OR_RETURN(const std::vector<Filed> known, FindSignatures(db, {signing.signature}));
  if (known[0].issue != 0) return Matched{.issue = known[0].issue};
  ASSIGN_OR_RETURN(const IssueIndex index, LoadCandidates(db, CandidateKeys(signing.fingerprint)));
  return index.Match(signing.fingerprint);
}

absl::StatusOr<std::vector<Similar>> SimilarIssues(Connection& db, IssueId issue) {
  ASSIGN_OR_RETURN(const std::vector<SignatureRow> signatures, LoadSignatures(db, issue));
  if (signatures.empty()) return std::vector<Similar>();
  const Fingerprint& founder = signatures.front().fingerprint;
  ASSIGN_OR_RETURN(const IssueIndex index, LoadCandidates(db, CandidateKeys(founder)));
  return index.Match(founder, issue).similar;
}

}  // namespace crashdb
