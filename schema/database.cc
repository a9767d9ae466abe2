#include "schema/database.h"

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "schema/migrate.h"

namespace crashdb {
namespace {

constexpr absl::Duration kOutageLimit = absl::Minutes(1);
constexpr absl::Duration kRetryPause = absl::Milliseconds(200);

}  // namespace

bool IsUrl(absl::string_view location) {
  // libpq's "host=... dbname=..." is no folder either; ParseUrl reads it.
  return absl::StrContains(location, "://") || absl::StartsWith(location, "postgresql:") ||
         absl::StartsWith(location, "host=") || absl::StrContains(location, "dbname=");
}

absl::StatusOr<Database> Database::Open(const std::string& location, Access access) {
  Database db;
  if (IsUrl(location)) {
    ASSIGN_OR_RETURN(db.address_, ParseUrl(location));
    db.name_ = Describe(db.address_);
  } else {
    ASSIGN_OR_RETURN(db.server_, EmbeddedServer::Open(location));
    db.address_ = db.server_->address();
    db.name_ = location;
  }
  RETURN_IF_ERROR(db.Connect());
  if (access == Access::kRaw) return db;

  // Whoever can open an embedded database owns it.
  const bool may_migrate = access == Access::kWrite || db.server_.has_value();
  const absl::Status ready = db.Retrying([&] {
    return may_migrate ? Migrate(db.connection()) : RequireCurrentSchema(db.connection());
  });
  RETURN_IF_ERROR(WithContext(ready, db.name_));
  return db;
}

absl::Status Database::Retrying(absl::FunctionRef<absl::Status()> body) {
  absl::Status status = body();
  const absl::Time deadline = absl::Now() + kOutageLimit;
  while (absl::IsUnavailable(status) && absl::Now() < deadline) {
    absl::SleepFor(kRetryPause);
    status = Connect();
    if (status.ok()) status = body();
  }
  return status;
}

absl::Status Database::Connect() {
  absl::StatusOr<Connection> connection = server_ ? server_->Connect() : Connection::Open(address_);
  if (!connection.ok()) {
    return server_ ? connection.status() : WithContext(connection.status(), "cannot open " + name_);
  }
  connection_ = *std::move(connection);
  return absl::OkStatus();
}

}  // namespace crashdb
