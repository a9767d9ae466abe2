// A private PostgreSQL in a folder, which starts when it is needed and stops when it is idle.
//
//   FOLDER/lease       Each client holds a shared lock on it, which keeps the server up.
//   FOLDER/running     Locked by whoever starts the server, and inherited by all its processes.
//   FOLDER/server.log
//   FOLDER/server/     Mode 0700, which is all the access control: the socket and data/.
//
// Process ids are never trusted, since after kill -9 they may be zombies or reused. If `running`
// can be locked, nothing of the old server is left, and its lock files can go.
#pragma once

#include <sys/types.h>

#include <string>

#include "absl/time/time.h"
#include "schema/connection.h"
#include "schema/supervisor.h"
#include "support/file.h"

namespace crashdb {

class EmbeddedServer {
 public:
  static constexpr absl::Duration kIdleTime = absl::Minutes(2);

  // Makes the folder if need be, and holds a lease until destroyed. Starts nothing.
  static absl::StatusOr<EmbeddedServer> Open(const std::string& folder,
                                             absl::Duration idle = kIdleTime);

  // Whether a database has been made in `folder`.
  static bool Exists(const std::string& folder);

  // Makes the database and starts its server, where that is needed.
  absl::StatusOr<Connection> Connect();

  // For this process and its children, while this object lives.
  Address address() const;

  absl::StatusOr<bool> IsRunning() const;

  // Shuts the server down and waits for that. A client that is still at work starts it again.
  absl::Status Stop();

 private:
  EmbeddedServer() = default;

  std::string Path(absl::string_view name) const;
  absl::StatusOr<Descriptor> OpenOwnFile(absl::string_view name, int flags = 0) const;
  absl::Status OpenHome();
  // The descriptor is not valid if the server, or another starter, holds the lock.
  absl::StatusOr<Descriptor> TryLockRunning() const;
  absl::StatusOr<std::string> FindPrograms() const;
  absl::Status Start(const Descriptor& running);
  absl::Status Initialize(const std::string& programs, Launch launch);
  absl::Status StartFailure() const;

  std::string folder_;
  absl::Duration idle_;
  uid_t uid_ = 0;  // The account that the server runs as.
  gid_t gid_ = 0;
  Descriptor home_;  // FOLDER/server
  Descriptor lease_;
};

}  // namespace crashdb
