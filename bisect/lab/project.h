// What the jobs need to know of the user's checkout. Reading it changes nothing.
#pragma once

#include <string>
#include <vector>

#include "bisect/lab/reproducer.h"
#include "bisect/repository.h"
#include "support/process.h"

namespace crashdb {

// Paths in the lists are relative to `top`.
struct Project {
  std::string top;  // Empty in a bare repository.
  std::string git_dir;
  std::string common_dir;
  std::string subfolder;  // Where the user stands; empty at the top and outside the checkout.

  std::vector<std::string> untracked;  // And not ignored.
  std::vector<std::string> kept;
  std::vector<std::string> command_files;  // The tracked files that the command names.
  std::vector<std::string> edited_command_files;
  // Git settings under which submodules are cloned from the user's own copies.
  std::vector<std::string> local_submodules;
  // A hash of the files that the command and the build name, and of the kept ones.
  std::string reproducer_digest;
  // A folder with the untracked and kept files as they were at the start. Private trees are filled
  // from it, so that the user can go on working.
  std::string snapshot;

  // `path` as the user typed it, made relative to `top`. InvalidArgument if it lies outside.
  absl::StatusOr<std::string> FromTop(const std::string& path) const;
  // The reverse.
  std::string AsTyped(const std::string& from_top) const;
};

absl::StatusOr<Project> ReadProject(const Repository& repository, const Reproducer& reproducer);

// Removes GIT_DIR and its like, which would point a child at the user's repository.
EnvironmentChanges WithoutGitLocation();

// How to run git in `folder` with no hook.
ProcessOptions GitCommand(const std::string& folder, const std::vector<std::string>& arguments);

}  // namespace crashdb
