#include "schema/programs.h"

#include <glob.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/environment.h"
#include "support/pattern.h"
#include "support/process.h"

namespace crashdb {
namespace {

std::vector<std::string> SearchFolders() {
  if (const char* only = std::getenv("CRASHDB_POSTGRES_BIN")) return {only};
  std::vector<std::string> folders =
      absl::StrSplit(EnvironmentVariable("PATH"), ':', absl::SkipEmpty());
  glob_t found{};
  if (glob("/usr/{lib/postgresql/,pgsql-}[1-9][0-9]/bin", GLOB_BRACE, nullptr, &found) == 0) {
    for (size_t i = found.gl_pathc; i > 0; --i) folders.emplace_back(found.gl_pathv[i - 1]);
  }
  globfree(&found);
  return folders;
}

}  // namespace

std::vector<Installation> FindInstallations(const std::string& program) {
  static const Pattern version_line(R"(\(PostgreSQL\) (\d+))");
  std::vector<Installation> installations;
  for (const std::string& folder : SearchFolders()) {
    const std::string path = absl::StrCat(folder, "/", program);
    if (access(path.c_str(), X_OK) != 0) continue;
    const std::string answer = RunAndCapture({.argv = {path, "--version"}}).value_or("");
    const auto match = version_line.Find(answer);
    if (int major_version = 0; match && absl::SimpleAtoi((*match)[1], &major_version)) {
      installations.push_back({folder, major_version});
    }
  }
  return installations;
}

}  // namespace crashdb
