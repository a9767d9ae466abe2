// The commands that look after the database.
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "schema/backup.h"
#include "schema/maintenance.h"
#include "schema/migrate.h"
#include "support/timestamp.h"
#include "tools/crashdb/database.h"
#include "tools/crashdb/output.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

Exit Answer(const Arguments& arguments, const Json& json, absl::string_view text) {
  if (arguments.Has("--json")) {
    PrintJson(json);
  } else {
    Print(Printable(text) + "\n");
  }
  return Exit::kDone;
}

absl::StatusOr<bool> IsRunning(const std::string& folder) {
  ASSIGN_OR_RETURN(const EmbeddedServer server, EmbeddedServer::Open(folder));
  return server.IsRunning();
}

std::string DescribeContents(const Contents& contents) {
  if (contents.schema_version == 0) return "no crashdb tables yet";
  if (contents.schema_version != LatestSchemaVersion()) {
    return absl::StrCat("schema version ", contents.schema_version, ", where this crashdb has ",
                        LatestSchemaVersion());
  }
  return absl::StrCat(Counted(contents.issues, "issue"), ", ", Counted(contents.crashes, "crash"),
                      ", ", Counted(contents.logs, "log"), ", ", Counted(contents.runs, "run"),
                      ", ", Counted(contents.commits, "commit"));
}

absl::StatusOr<Exit> RunStatus(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::string location, DatabaseLocation(arguments));
  const bool embedded = !IsUrl(location);
  if (embedded) {
    const bool exists = HasDatabase(arguments);
    ASSIGN_OR_RETURN(const bool running, exists ? IsRunning(location) : false);
    if (!running) {
      return Answer(
          arguments,
          {{"location", location}, {"embedded", true}, {"exists", exists}, {"running", false}},
          absl::StrCat("Database  ", location, "\nServer    embedded, ",
                       exists ? "stopped until it is next needed" : "not made yet"));
    }
  }
  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kRaw));
  ASSIGN_OR_RETURN(const Contents contents, CountContents(db.connection()));
  return Answer(arguments,
                {{"location", db.name()},
                 {"embedded", embedded},
                 {"exists", true},
                 {"running", true},
                 {"server_version", contents.server_version},
                 {"schema_version", contents.schema_version},
                 {"bytes", contents.bytes},
                 {"issues", contents.issues},
                 {"crashes", contents.crashes},
                 {"logs", contents.logs},
                 {"runs", contents.runs},
                 {"commits", contents.commits}},
                absl::StrCat("Database  ", db.name(), "\nServer    ",
                             embedded ? "embedded" : "shared", ", running, PostgreSQL ",
                             contents.server_version, "\nHolds     ", DescribeContents(contents),
                             "\nSize      ", Grouped(contents.bytes / 1'000'000), " MB"));
}

absl::StatusOr<Exit> RunStop(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::string location, DatabaseLocation(arguments));
  if (IsUrl(location)) {
    return absl::InvalidArgumentError("db stop is for the embedded server, and this is a URL");
  }
  ASSIGN_OR_RETURN(const bool running, HasDatabase(arguments) ? IsRunning(location) : false);
  if (running) {
    ASSIGN_OR_RETURN(EmbeddedServer server, EmbeddedServer::Open(location));
    RETURN_IF_ERROR(server.Stop());
  }
  return Answer(arguments, {{"location", location}, {"stopped", running}},
                absl::StrCat(running ? "Stopped the server in " : "No server runs in ", location));
}

absl::StatusOr<Exit> RunBackup(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::string location, DatabaseLocation(arguments));
  // An empty backup of a mistyped folder would overwrite a good one.
  if (!HasDatabase(arguments)) return absl::NotFoundError("there is no database in " + location);
  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kRaw));
  ASSIGN_OR_RETURN(const Contents contents, CountContents(db.connection()));
  if (contents.schema_version == 0) return RequireCurrentSchema(db.connection());
  const std::string file = arguments.Text("FILE");
  RETURN_IF_ERROR(Backup(db, file));
  return Answer(arguments, {{"file", file}},
                absl::StrCat("Saved ", DescribeContents(contents), " to ", file));
}

absl::StatusOr<Exit> RunRestore(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kRaw));
  RETURN_IF_ERROR(Restore(db, arguments.Text("FILE")));
  ASSIGN_OR_RETURN(const Contents contents, CountContents(db.connection()));
  return Answer(
      arguments,
      {{"location", db.name()}, {"issues", contents.issues}, {"crashes", contents.crashes}},
      absl::StrCat("Restored ", DescribeContents(contents), " to ", db.name()));
}

absl::StatusOr<Exit> RunPrune(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::optional<absl::Time> before, arguments.Time("--before"));
  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kWrite));
  ASSIGN_OR_RETURN(const Pruned pruned, Prune(db.connection(), *before));
  return Answer(
      arguments,
      {{"before", FormatTimestamp(*before)},
       {"crashes", pruned.crashes},
       {"traces", pruned.traces}},
      absl::StrCat("Deleted ", Counted(pruned.crashes, "occurrence"), " and ",
                   Counted(pruned.traces, "stack"), " from before ", FormatTimestamp(*before)));
}

const Registration kStatus({
    .name = "db status",
    .section = Section::kDatabase,
    .summary = "Say where the database is, whether it runs and what it holds",
    .example = "crashdb db status",
    .run = RunStatus,
});

const Registration kStop({
    .name = "db stop",
    .section = Section::kDatabase,
    .summary = "Stop the embedded server now, rather than when it is idle",
    .example = "crashdb db stop",
    .run = RunStop,
});

const Registration kBackup({
    .name = "db backup",
    .section = Section::kDatabase,
    .summary = "Save the database to a file, with pg_dump",
    .example = "crashdb db backup crashes.dump",
    .options = {{.name = "FILE", .help = "The file to write", .required = true}},
    .run = RunBackup,
});

const Registration kRestore({
    .name = "db restore",
    .section = Section::kDatabase,
    .summary = "Load a backup into an empty database, with pg_restore",
    .example = "crashdb db restore crashes.dump --db new-folder",
    .options = {{.name = "FILE", .help = "A file from db backup", .required = true}},
    .run = RunRestore,
});

const Registration kPrune({
    .name = "db prune",
    .section = Section::kDatabase,
    .summary = "Delete older occurrences and excerpts",
    .details = "Issues, their counts and their first-seen answers stay as they are.",
    .example = "crashdb db prune --before 90d",
    .options = {{.name = "--before",
                 .value = "TIME",
                 .help = "A date, RFC 3339, or an age such as 90d",
                 .required = true}},
    .run = RunPrune,
});

}  // namespace
}  // namespace crashdb
