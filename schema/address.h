#pragma once

#include <map>
#include <string>

#include "support/status.h"

namespace crashdb {

// Where a server is and how to log in: libpq's connection keywords and their values.
using Address = std::map<std::string, std::string>;

// Reads a postgresql:// URL. An error never quotes it, since it may hold a password.
absl::StatusOr<Address> ParseUrl(const std::string& url);

// libpq's keyword='value' form.
std::string ConnectionString(const Address& address);

// For messages: "postgresql://user@host:port/name", with no password.
std::string Describe(const Address& address);

}  // namespace crashdb
