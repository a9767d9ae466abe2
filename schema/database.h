#pragma once

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "schema/connection.h"
#include "schema/embedded_server.h"

namespace crashdb {

enum class Access {
  kRead,   // Works with a read-only role.
  kWrite,  // Makes or migrates the tables.
  kRaw,    // Does not look at the tables.
};

// Whether `location` is a URL rather than a folder.
bool IsUrl(absl::string_view location);

// An open database, shared or embedded. It keeps an embedded server up while it lives.
class Database {
 public:
  // `location` is a postgresql:// URL, or the folder of an embedded server, made if need be.
  static absl::StatusOr<Database> Open(const std::string& location, Access access);

  // The reference stays valid across Retrying().
  Connection& connection() { return *connection_; }

  // Runs `body`. If the server is lost, connects again and runs it anew, for up to a minute.
  absl::Status Retrying(absl::FunctionRef<absl::Status()> body);

  // The folder, or the URL without its password.
  const std::string& name() const { return name_; }
  const Address& address() const { return address_; }

 private:
  Database() = default;
  absl::Status Connect();

  std::string name_;
  Address address_;
  std::optional<EmbeddedServer> server_;
  std::optional<Connection> connection_;
};

}  // namespace crashdb
