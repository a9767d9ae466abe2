// To change the schema, add schema/migrations/NNNN_name.sql and list it in migrate.cc.
#pragma once

#include "schema/connection.h"

namespace crashdb {

// The number of migrations in this build.
int LatestSchemaVersion();

// The number of migrations that have run on `db`; 0 if it has no crashdb tables.
absl::StatusOr<int> SchemaVersion(Connection& db);

// Fails, saying what to do, unless the schema is exactly this build's.
absl::Status RequireCurrentSchema(Connection& db);

// Runs the missing migrations in one transaction. Any number of processes may call it at once.
absl::Status Migrate(Connection& db);

}  // namespace crashdb
