// Opens the database that the command line names.
#pragma once

#include <string>

#include "schema/database.h"
#include "tools/crashdb/command.h"

namespace crashdb {

// --db, else $CRASHDB_DB, else a folder in the user's data folder.
absl::StatusOr<std::string> DatabaseLocation(const Arguments& arguments);

// Whether the location is a URL or holds a database: for commands that can do without one.
bool HasDatabase(const Arguments& arguments);

absl::StatusOr<Database> OpenDatabase(const Arguments& arguments, Access access);

}  // namespace crashdb
