#include "schema/migrate.h"

#include <iterator>

#include "absl/strings/str_cat.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
constexpr const char* kMigrations[] = {
#include "embedded/schema/migrations/0001_initial.sql.inc"
};
// NOLINTEND(bugprone-suspicious-missing-comma)

absl::Status RequireCurrent(int version) {
  if (version == LatestSchemaVersion()) return absl::OkStatus();
  if (version == 0) {
    return absl::FailedPreconditionError(
        "the database holds no crashdb data yet; check its name, or run crashdb ingest first");
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "the database has schema version ", version, " and this crashdb has ", LatestSchemaVersion(),
      version > LatestSchemaVersion() ? "; upgrade crashdb"
                                      : "; run crashdb ingest once, as its owner, to migrate it"));
}

absl::Status RequireUtf8(Connection& db) {
  ASSIGN_OR_RETURN(const Rows encoding, db.Query("SHOW server_encoding"));
  if (encoding[0].View(0) == "UTF8") return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the database's encoding is ", encoding[0].View(0),
                   "; make one with: createdb --encoding UTF8 --template template0 NAME"));
}

}  // namespace

int LatestSchemaVersion() { return std::size(kMigrations); }

absl::StatusOr<int> SchemaVersion(Connection& db) {
  // Unlike to_regclass(), this sees a table that was made while we waited for the lock.
  ASSIGN_OR_RETURN(const int64_t tables, db.QueryInt(R"sql(
      SELECT count(*) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.relname = 'meta' AND n.nspname = ANY(current_schemas(false)))sql"));
  if (tables == 0) return 0;
  return db.QueryInt("SELECT schema_version FROM meta");
}

absl::Status RequireCurrentSchema(Connection& db) {
  const absl::StatusOr<int64_t> version = db.QueryInt("SELECT schema_version FROM meta");
  if (!version.ok() && !absl::IsNotFound(version.status())) return version.status();
  return RequireCurrent(static_cast<int>(version.value_or(0)));
}

absl::Status Migrate(Connection& db) {
  if (RequireCurrentSchema(db).ok()) return absl::OkStatus();
  return WithSchemaLock(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const int version, SchemaVersion(db));
    if (version >= LatestSchemaVersion()) return RequireCurrent(version);
    RETURN_IF_ERROR(RequireUtf8(db));
    for (int next = version; next < LatestSchemaVersion(); ++next) {
      RETURN_IF_ERROR(WithContext(db.Execute(kMigrations[next]),
                                  absl::StrCat("migration ", next + 1, " failed")));
    }
    return db.Execute("UPDATE meta SET schema_version = $1", {LatestSchemaVersion()});
  });
}

}  // namespace crashdb
