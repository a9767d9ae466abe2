// The repository that --repo and --main name.
#pragma once

#include <memory>

#include "bisect/repository.h"
#include "schema/connection.h"
#include "tools/crashdb/command.h"

namespace crashdb {

// --repo, else the repository around the working directory. Null if there is none that can be read
// and neither --repo nor --main asks for one.
absl::StatusOr<std::unique_ptr<Repository>> OpenRepository(const Arguments& arguments);

// Copies new commits and the main line to the database, if there is a repository. A warning is
// printed only once, however often this is called.
absl::Status SyncWithCheckout(const Arguments& arguments, Connection& db);

}  // namespace crashdb
