#include "schema/address.h"

#include <libpq-fe.h>

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace crashdb {
namespace {

std::string ValueOf(const Address& address, const std::string& keyword) {
  const auto found = address.find(keyword);
  return found == address.end() ? "" : found->second;
}

// A raw '@' or '/' in a password spills the rest of it into the host, port or name, which libpq
// would then quote in its errors.
bool PasswordSpilled(const Address& address) {
  const std::string host = ValueOf(address, "host");
  return (!absl::StartsWith(host, "/") && host.find('@', 1) != std::string::npos) ||
         ValueOf(address, "port").find_first_not_of("0123456789,") != std::string::npos ||
         absl::StrContains(ValueOf(address, "dbname"), '@');
}

}  // namespace

absl::StatusOr<Address> ParseUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), &PQconninfoFree);
  Address address;
  for (const PQconninfoOption* option = options.get(); option && option->keyword; ++option) {
    if (option->val != nullptr) address[option->keyword] = option->val;
  }
  if (options != nullptr && !PasswordSpilled(address)) return address;
  return absl::InvalidArgumentError(
      "the database URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/NAME?OPTION=VALUE; "
      "write any '@', '/' or '%' in the password as %40, %2F or %25, or set PGPASSWORD instead");
}

std::string ConnectionString(const Address& address) {
  std::string text;
  for (const auto& [keyword, value] : address) {
    absl::StrAppend(&text, keyword, "='",
                    absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"'", "\\'"}}), "' ");
  }
  return text;
}

std::string Describe(const Address& address) {
  const std::string user = ValueOf(address, "user");
  const std::string host = ValueOf(address, "host");
  const std::string port = ValueOf(address, "port");
  const bool socket = absl::StartsWith(host, "/");
  return absl::StrCat("postgresql://", user, user.empty() ? "" : "@", socket ? "" : host,
                      port.empty() ? "" : ":", port, "/", ValueOf(address, "dbname"),
                      socket ? "?host=" + host : "");
}

}  // namespace crashdb
