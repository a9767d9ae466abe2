// A folder that is moved from commit to commit. Git itself fills it: libgit2's checkout leaves LFS
// pointers and stale submodules, and cannot fetch what a blobless clone lacks.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "bisect/lab/project.h"

namespace crashdb {

class WorkTree {
 public:
  // A private tree at `path`, made on first use, or the user's own if `path` is the project's top.
  // The caller must then hold a BorrowedCheckout.
  WorkTree(const Project& project, std::string path, const std::atomic<bool>* cancel);

  const std::string& path() const { return path_; }

  // Checks out `commit` with its submodules, and adds the user's untracked and kept files. Build
  // products stay, unless `clean` is set.
  absl::Status CheckOut(const std::string& commit, bool clean);

  // Whether it holds any file that git does not track, which a build might take for up to date.
  bool HasLeftovers() const;

  // Takes the tracked files as they are now, after a build, as what Undo returns to.
  absl::Status Mark();
  absl::Status Undo();

 private:
  bool in_place() const { return path_ == project_.top; }
  bool HasSubmodules() const;
  absl::Status Git(const std::vector<std::string>& arguments) const;
  absl::StatusOr<std::string> GitOutput(std::vector<std::string> arguments) const;
  absl::StatusOr<std::string> GitEverywhere(const std::vector<std::string>& arguments) const;
  absl::Status Create() const;
  absl::Status CheckOutPrivately(const std::string& commit, bool clean) const;
  absl::Status CheckOutInPlace(const std::string& commit);
  absl::Status UpdateSubmodules() const;

  const Project& project_;
  std::string path_;
  const std::atomic<bool>* cancel_;
  std::string users_commit_;
};

}  // namespace crashdb
