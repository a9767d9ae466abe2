#include "bisect/lab/files.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

// A larger untracked file is taken for data that is only read, and is linked to.
constexpr uintmax_t kLargestCopied = 64 << 20;

// Keeps the time, so that a build does not take an old product of the user's for up to date.
void CopyOrLink(const fs::path& from, const fs::path& to, std::error_code& error) {
  fs::create_directories(to.parent_path(), error);
  const fs::file_status status = fs::symlink_status(from, error);
  if (fs::is_symlink(status)) {
    fs::copy_symlink(from, to, error);
  } else if (!fs::is_regular_file(status) || fs::file_size(from, error) > kLargestCopied) {
    fs::create_symlink(from, to, error);
  } else if (fs::copy_file(from, to, error)) {
    fs::last_write_time(to, fs::last_write_time(from, error), error);
  }
}

}  // namespace

absl::Status CopyUsersFiles(const Project& project, const std::string& from,
                            const std::string& to) {
  std::error_code error;
  for (const std::string& name : project.untracked) {
    const std::string file(absl::StripSuffix(name, "/"));  // Another repository ends in a slash.
    const fs::path copy = fs::path(to) / file;
    // The commit's own file wins. One that cannot be copied is missed only if the run needs it.
    if (!fs::exists(fs::symlink_status(copy, error))) {
      CopyOrLink(fs::path(from) / file, copy, error);
    }
  }
  for (const std::string& kept : project.kept) {
    const fs::path copy = fs::path(to) / kept;
    RemoveTree(copy);
    fs::create_directories(copy.parent_path(), error);
    fs::copy(fs::path(from) / kept, copy,
             fs::copy_options::recursive | fs::copy_options::copy_symlinks, error);
    if (error) return absl::UnknownError(absl::StrCat("cannot copy ", kept, ": ", error.message()));
  }
  return absl::OkStatus();
}

void RemoveTree(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  RunProcess({.argv = {"chmod", "-R", "u+rwX", "--", path}}).IgnoreError();
  fs::remove_all(path, error);
}

}  // namespace crashdb
