#include "tests/common/paths.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "support/file.h"

namespace crashdb {

namespace fs = std::filesystem;

std::string CrashdbBinary() { return CRASHDB_BINARY; }

std::string SourcePath(absl::string_view relative) {
  return absl::StrCat(CRASHDB_SOURCE, "/", relative);
}

ScratchFolder::ScratchFolder() : path_(fs::temp_directory_path() / "crashdb-test-XXXXXX") {
  EXPECT_NE(mkdtemp(path_.data()), nullptr);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string ScratchFolder::Path(absl::string_view name) const {
  return absl::StrCat(path_, "/", name);
}

std::string ScratchFolder::Write(absl::string_view name, absl::string_view content,
                                 int mode) const {
  std::string path = Path(name);
  fs::create_directories(fs::path(path).parent_path());
  EXPECT_EQ(WriteFile(path, content), absl::OkStatus());
  fs::permissions(path, static_cast<fs::perms>(mode));
  return path;
}

}  // namespace crashdb
