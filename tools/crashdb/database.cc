#include "tools/crashdb/database.h"

#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tools/crashdb/output.h"

namespace crashdb {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool IsChosen(const Arguments& arguments) {
  return arguments.Has("--db") || !Variable("CRASHDB_DB").empty();
}

// Most CI systems set CI; Jenkins and Azure Pipelines have variables of their own.
bool OnCiRunner() {
  return (!Variable("CI").empty() && !absl::EqualsIgnoreCase(Variable("CI"), "false")) ||
         !Variable("JENKINS_URL").empty() || !Variable("TF_BUILD").empty();
}

}  // namespace

absl::StatusOr<std::string> DatabaseLocation(const Arguments& arguments) {
  if (IsChosen(arguments)) {
    std::string location = arguments.Has("--db") ? arguments.Text("--db") : Variable("CRASHDB_DB");
    if (location.empty())
      return absl::InvalidArgumentError("--db is empty; give a URL or a folder");
    // The shell leaves the tilde of --db=~/crashes alone.
    if (absl::StartsWith(location, "~/")) location.replace(0, 1, Variable("HOME"));
    return location;
  }
  if (absl::StartsWith(Variable("XDG_DATA_HOME"), "/"))
    return Variable("XDG_DATA_HOME") + "/crashdb";
  if (!Variable("HOME").empty()) return Variable("HOME") + "/.local/share/crashdb";
  return absl::InvalidArgumentError("HOME is not set; name the database with --db or CRASHDB_DB");
}

bool HasDatabase(const Arguments& arguments) {
  const absl::StatusOr<std::string> location = DatabaseLocation(arguments);
  return location.ok() && (IsUrl(*location) || EmbeddedServer::Exists(*location));
}

absl::StatusOr<Database> OpenDatabase(const Arguments& arguments, Access access) {
  ASSIGN_OR_RETURN(const std::string location, DatabaseLocation(arguments));
  const bool existed = HasDatabase(arguments);
  ASSIGN_OR_RETURN(Database db, Database::Open(location, access));
  if (!existed) Warn(absl::StrCat("made a new database in ", location));
  if (!IsChosen(arguments) && OnCiRunner()) {
    Warn(absl::StrCat("the database is in ", location,
                      ", and its data will go with this CI runner; to keep it, set CRASHDB_DB to a "
                      "postgresql:// URL or a folder that lasts"));
  }
  return db;
}

}  // namespace crashdb
