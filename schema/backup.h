// Backups are pg_dump's custom format, which any later PostgreSQL can restore.
#pragma once

#include <string>

#include "schema/database.h"

namespace crashdb {

// Writers go on meanwhile. An earlier `file` is replaced only by a whole backup.
absl::Status Backup(Database& db, const std::string& file);

// All or nothing, and only into a database that has no runs.
absl::Status Restore(Database& db, const std::string& file);

}  // namespace crashdb
