// Copies the commit graph and the main line from a checkout into the database, so that questions
// about history need no checkout.
#pragma once

#include <string>
#include <vector>

#include "bisect/repository.h"
#include "schema/connection.h"
#include "support/status.h"

namespace crashdb {

// Stores the main line's new commits, and those of runs that are still unplaced. `main_ref`, unless
// empty, names the main line from now on. Otherwise a stale checkout never moves the main line
// back, and another project's checkout changes nothing.
//
// Takes the writers' lock, and only if there is something to store. Returns warnings for the user.
absl::StatusOr<std::vector<std::string>> SyncHistory(Connection& db, const Repository& repository,
                                                     const std::string& main_ref);

}  // namespace crashdb
