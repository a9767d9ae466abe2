#include "schema/backup.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "schema/migrate.h"
#include "schema/programs.h"
#include "schema/transaction.h"
#include "support/process.h"

namespace crashdb {
namespace {

// The version nearest to the server's: an older one refuses the server, and a newer one may write
// statements that the server does not know.
absl::StatusOr<std::string> FindClient(Database& db, const std::string& program) {
  ASSIGN_OR_RETURN(
      const int64_t server,
      db.connection().QueryInt("SELECT current_setting('server_version_num')::int / 10000"));
  std::optional<Installation> best;
  for (const Installation& found : FindInstallations(program)) {
    if (found.major_version >= server && (!best || found.major_version < best->major_version)) {
      best = found;
    }
  }
  if (best) return absl::StrCat(best->folder, "/", program);
  return absl::FailedPreconditionError(absl::StrCat("this needs ", program, " of PostgreSQL ",
                                                    server, " or later; install postgresql-client-",
                                                    server));
}

// The password goes through the environment, since anybody can read a command line.
absl::Status RunClient(const Database& db, std::vector<std::string> argv) {
  Address address = db.address();
  ProcessOptions options = {.argv = std::move(argv)};
  if (const auto password = address.extract("password"))
    options.env["PGPASSWORD"] = password.mapped();
  options.argv.insert(options.argv.begin() + 1,
                      {"--no-password", "--dbname=" + ConnectionString(address)});
  return RunAndCapture(options).status();
}

absl::Status RequireEmpty(Database& db) {
  ASSIGN_OR_RETURN(const int version, SchemaVersion(db.connection()));
  if (version == 0) return absl::OkStatus();
  RETURN_IF_ERROR(RequireCurrentSchema(db.connection()));
  ASSIGN_OR_RETURN(
      const Rows used,
      db.connection().Query("SELECT FROM meta WHERE project_rules <> '' OR EXISTS (TABLE runs)"));
  if (used.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      db.name(), " has data, which restore never overwrites; name an empty database with --db"));
}

}  // namespace

absl::Status Backup(Database& db, const std::string& file) {
  std::error_code ignored;
  if (std::filesystem::exists(file, ignored) && !std::filesystem::is_regular_file(file, ignored)) {
    return absl::FailedPreconditionError(absl::StrCat(file, " is not a plain file; name one"));
  }
  ASSIGN_OR_RETURN(const std::string pg_dump, FindClient(db, "pg_dump"));
  const std::string partial = absl::StrCat(file, ".partial-", getpid());
  RETURN_IF_ERROR(OpenFile(partial, O_WRONLY | O_CREAT | O_TRUNC, 0600).status());
  const absl::Cleanup remove_partial = [&] { std::remove(partial.c_str()); };
  RETURN_IF_ERROR(RunClient(db, {pg_dump, "--format=custom", "--file=" + partial}));
  if (std::rename(partial.c_str(), file.c_str()) != 0) return ErrnoError(file);
  return absl::OkStatus();
}

absl::Status Restore(Database& db, const std::string& file) {
  RETURN_IF_ERROR(OpenFile(file, O_RDONLY).status());
  ASSIGN_OR_RETURN(const std::string pg_restore, FindClient(db, "pg_restore"));
  const absl::StatusOr<std::string> list =
      RunAndCapture({.argv = {pg_restore, "--list", "--", file}});
  RETURN_IF_ERROR(WithContext(list.status(), absl::StrCat("cannot read the backup ", file)));
  if (!absl::StrContains(*list, " signature_sightings ")) {
    return absl::FailedPreconditionError(absl::StrCat(file, " is not a backup of crashdb"));
  }
  RETURN_IF_ERROR(WithWritersHeldOff(db.connection(), [&]() -> absl::Status {
    RETURN_IF_ERROR(RequireEmpty(db));
    std::vector<std::string> argv = {pg_restore, "--single-transaction", "--no-owner", "--no-acl"};
    // Only crashdb's own empty tables are dropped, never another program's of the same name.
    ASSIGN_OR_RETURN(const int version, SchemaVersion(db.connection()));
    if (version > 0) argv.insert(argv.end(), {"--clean", "--if-exists"});
    argv.insert(argv.end(), {"--", file});
    return RunClient(db, argv);
  }));
  RETURN_IF_ERROR(Migrate(db.connection()));
  return db.connection().Execute("VACUUM ANALYZE");
}

}  // namespace crashdb
