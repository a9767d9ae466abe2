// What the stored signatures were made with. It lives in the database, so that every ingester signs
// alike.
#pragma once

#include <string>

#include "schema/connection.h"
#include "signature/rules.h"

namespace crashdb {

struct StoredSigner {
  int version = 0;  // kSignerVersion, if nothing has been signed yet.
  std::string project_rules;
};

absl::StatusOr<StoredSigner> LoadSigner(Connection& db);

// Fails, saying what to do, if this build would sign differently.
absl::Status RequireCurrentSigner(const StoredSigner& signer);

absl::StatusOr<Rules> ParseRules(const StoredSigner& signer);

// The rules in force.
absl::StatusOr<Rules> LoadRules(Connection& db);

// Records that the signatures are now this build's, under `rules`.
absl::Status SaveSigner(Connection& db, const Rules& rules);

}  // namespace crashdb
