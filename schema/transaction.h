// Each function here commits if `body` succeeds and rolls back if it fails. They do not nest.
#pragma once

#include "absl/functional/function_ref.h"
#include "schema/connection.h"

namespace crashdb {

// Runs `body` on one unchanging, read-only view of the database. It waits for no writer.
absl::Status WithSnapshot(Connection& db, absl::FunctionRef<absl::Status()> body);

// Runs `body` as the database's only writer. Every change goes through here: with unique keys
// alone, two similar signatures could open two issues, and rollups could deadlock.
//
// Other writers wait meanwhile, so do slow work beforehand. They disconnect a holder that sends
// nothing for about ten seconds. Fails if a newer crashdb has migrated the database.
absl::Status WithWriteLock(Connection& db, absl::FunctionRef<absl::Status()> body);

// The same whatever the schema's version, for the code that changes it.
absl::Status WithSchemaLock(Connection& db, absl::FunctionRef<absl::Status()> body);

// Keeps other writers out while `body` has another program change the database. This one is no
// transaction, so that it holds no table and may be silent for long.
absl::Status WithWritersHeldOff(Connection& db, absl::FunctionRef<absl::Status()> body);

}  // namespace crashdb
