#include "support/environment.h"

#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace crashdb {

std::string EnvironmentVariable(const char* name) {
  return std::string(absl::NullSafeStringView(std::getenv(name)));
}

std::optional<std::string> UserFolder(const char* xdg_variable, absl::string_view below_home) {
  const std::string base = EnvironmentVariable(xdg_variable);
  if (absl::StartsWith(base, "/")) return base + "/crashdb";
  const std::string home = EnvironmentVariable("HOME");
  if (home.empty()) return std::nullopt;
  return absl::StrCat(home, "/", below_home, "/crashdb");
}

std::string TemporaryFolder() {
  const std::string folder = EnvironmentVariable("TMPDIR");
  return folder.empty() ? "/tmp" : folder;
}

}  // namespace crashdb
