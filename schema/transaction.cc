#include "schema/transaction.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "schema/migrate.h"

namespace crashdb {
namespace {

constexpr int kLockKey = 0x63726462;  // "crdb"

// A holder that is silent at this many looks in a row, one for each lock_timeout, is paused or cut
// off. The server's own timeout cannot tell whether anybody waits, and misses a client that stops
// in the middle of a message. It remains for a holder of another role, which we may not disconnect.
constexpr int kSilentLooks = 4;
constexpr absl::string_view kBeginWriting = R"sql(
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '60s';
    SET LOCAL lock_timeout = '2500ms';)sql";

constexpr absl::string_view kSilentHolder = R"sql(
    SELECT a.pid, a.state_change FROM pg_locks l JOIN pg_stat_activity a USING (pid)
    WHERE l.locktype = 'advisory' AND l.objid = $1 AND l.granted
      AND a.datname = current_database()
      AND a.xact_start IS NOT NULL AND a.wait_event_type = 'Client')sql";

absl::Status Finish(Connection& db, const absl::Status& outcome) {
  if (outcome.ok()) return db.Execute("COMMIT");
  db.Execute("ROLLBACK").IgnoreError();  // A lost connection has rolled back already.
  return outcome;
}

absl::Status BeginWithLock(Connection& db) {
  const std::string begin = absl::StrCat(kBeginWriting, "SELECT pg_advisory_xact_lock(", kLockKey,
                                         "); SET LOCAL lock_timeout = 0");
  std::string last_seen;
  int looks = 0;
  while (true) {
    absl::Status status = db.Execute(begin);
    if (status.ok()) return status;
    if (!absl::IsDeadlineExceeded(Finish(db, status))) return status;

    ASSIGN_OR_RETURN(const Rows holder, db.Query(kSilentHolder, {kLockKey}));
    const std::string seen = holder.empty() ? "" : holder[0].Text(0) + holder[0].Text(1);
    looks = !seen.empty() && seen == last_seen ? looks + 1 : 1;
    last_seen = seen;
    if (looks >= kSilentLooks) {
      db.Execute("SELECT pg_terminate_backend($1)", {holder[0].Int(0)}).IgnoreError();
    }
  }
}

}  // namespace

absl::Status WithSnapshot(Connection& db, absl::FunctionRef<absl::Status()> body) {
  RETURN_IF_ERROR(db.Execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"));
  return Finish(db, body());
}

absl::Status WithWriteLock(Connection& db, absl::FunctionRef<absl::Status()> body) {
  return WithSchemaLock(db, [&]() -> absl::Status {
    RETURN_IF_ERROR(RequireCurrentSchema(db));
    return body();
  });
}

absl::Status WithSchemaLock(Connection& db, absl::FunctionRef<absl::Status()> body) {
  RETURN_IF_ERROR(BeginWithLock(db));
  return Finish(db, body());
}

absl::Status WithWritersHeldOff(Connection& db, absl::FunctionRef<absl::Status()> body) {
  RETURN_IF_ERROR(
      WithSchemaLock(db, [&] { return db.Execute("SELECT pg_advisory_lock($1)", {kLockKey}); }));
  absl::Status outcome = body();
  outcome.Update(db.Execute("SELECT pg_advisory_unlock($1)", {kLockKey}));
  return outcome;
}

}  // namespace crashdb
