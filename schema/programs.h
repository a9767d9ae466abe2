// Finds PostgreSQL's programs. Debian keeps them off PATH, one folder for each major version.
#pragma once

#include <string>
#include <vector>

namespace crashdb {

struct Installation {
  std::string folder;
  int major_version = 0;
};

// The folders that hold `program`, best first: PATH, then the system's from the newest down.
// If CRASHDB_POSTGRES_BIN is set, only that folder is tried.
std::vector<Installation> FindInstallations(const std::string& program);

}  // namespace crashdb
