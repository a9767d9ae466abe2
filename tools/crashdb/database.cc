#include "tools/crashdb/database.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "support/environment.h"
#include "tools/crashdb/output.h"

namespace crashdb {
namespace {

bool IsChosen(const Arguments& arguments) {
  return arguments.Has("--db") || !EnvironmentVariable("CRASHDB_DB").empty();
}

// Most CI systems set CI; Jenkins and Azure Pipelines have variables of their own.
bool OnCiRunner() {
  return (!EnvironmentVariable("CI").empty() &&
          !absl::EqualsIgnoreCase(EnvironmentVariable("CI"), "false")) ||
         !EnvironmentVariable("JENKINS_URL").empty() || !EnvironmentVariable("TF_BUILD").empty();
}

}  // namespace

absl::StatusOr<std::string> DatabaseLocation(const Arguments& arguments) {
  if (IsChosen(arguments)) {
    std::string location =
        arguments.Has("--db") ? arguments.Text("--db") : EnvironmentVariable("CRASHDB_DB");
    if (location.empty())
      return absl::InvalidArgumentError("--db is empty; give a URL or a folder");
    // The shell leaves the tilde of --db=~/crashes alone.
    if (absl::StartsWith(location, "~/")) location.replace(0, 1, EnvironmentVariable("HOME"));
    return location;
  }
  if (const auto folder = UserFolder("XDG_DATA_HOME", ".local/share")) return *folder + "/db";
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
