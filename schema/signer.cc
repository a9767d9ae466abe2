#include "schema/signer.h"

#include "absl/strings/str_cat.h"
#include "signature/sign.h"

namespace crashdb {

absl::StatusOr<StoredSigner> LoadSigner(Connection& db) {
  ASSIGN_OR_RETURN(
      const Rows rows,
      db.Query("SELECT coalesce(signer_version, $1), project_rules FROM meta", {kSignerVersion}));
  return StoredSigner{static_cast<int>(rows[0].Int(0)), rows[0].Text(1)};
}

absl::Status RequireCurrentSigner(const StoredSigner& signer) {
  if (signer.version == kSignerVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the database's signatures are of version ", signer.version,
      " and this crashdb makes version ", kSignerVersion,
      signer.version > kSignerVersion ? "; upgrade crashdb" : "; run crashdb regroup"));
}

absl::StatusOr<Rules> ParseRules(const StoredSigner& signer) {
  if (signer.project_rules.empty()) return Rules::BuiltIn();
  return Rules::Parse(signer.project_rules, "the stored rules");
}

absl::StatusOr<Rules> LoadRules(Connection& db) {
  ASSIGN_OR_RETURN(const StoredSigner signer, LoadSigner(db));
  return ParseRules(signer);
}

absl::Status SaveSigner(Connection& db, const Rules& rules) {
  return db.Execute("UPDATE meta SET signer_version = $1, project_rules = $2",
                    {kSignerVersion, rules.ProjectText()});
}

}  // namespace crashdb
