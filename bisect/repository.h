// Read-only access to a git repository, through libgit2.
//
// Commits are named by full hashes in lower case. Parents are read as the
// commit objects state them, so the edge of a shallow clone shows as a missing
// commit and never as a root. No call needs the content of a file, so all work
// in a blobless clone.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "support/status.h"

struct git_repository;

namespace crashdb {

struct CommitLinks {
  std::string hash;
  std::vector<std::string> parents;
  int64_t commit_time = 0;  // Seconds since the epoch.
};

struct CommitDescription {
  std::string hash;
  std::string author;
  std::string subject;
  std::string message;  // With the subject.
  absl::Time time;      // When it was committed.
};

// Not thread-safe.
class Repository {
 public:
  // Opens the repository around `folder`. NotFound if there is none.
  static absl::StatusOr<Repository> Discover(const std::string& folder);

  // The top of the checkout, with no final slash. Empty if there is none.
  std::string WorkTree() const;
  // This checkout's own git folder, and the one that holds the objects. They
  // differ in a linked work tree.
  std::string GitDir() const;
  std::string CommonDir() const;
  bool IsShallow() const;

  // The commit that a hash, branch, tag or expression such as `main~3` names.
  // NotFound if it names none.
  absl::StatusOr<std::string> Resolve(const std::string& revision) const;

  // The full name of the remote's default branch, else of `main` or `master`.
  std::optional<std::string> DefaultMainLine() const;

  // NotFound if this clone lacks the commit.
  absl::StatusOr<CommitLinks> ReadLinks(const std::string& hash) const;
  absl::StatusOr<CommitDescription> Describe(const std::string& hash) const;

  // The ancestors of `tips`, themselves included, that are not yet known,
  // parents first. Those of a known commit count as known. A commit is left out
  // if this clone lacks it or any part of its ancestry that is not known.
  absl::StatusOr<std::vector<CommitLinks>> LoadCommits(
      const std::vector<std::string>& tips,
      const std::function<bool(const std::string&)>& is_known) const;

  // The paths that a commit changed. For a merge, those that differ from every
  // parent. With `within`, only those files and folders are looked at, which is
  // far quicker in a large tree.
  absl::StatusOr<std::vector<std::string>> ChangedFiles(
      const std::string& hash, const std::vector<std::string>& within = {}) const;

  // The path of every file in a commit.
  absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& hash) const;

 private:
  explicit Repository(git_repository* repository);

  std::unique_ptr<git_repository, void (*)(git_repository*)> repository_;
};

// The first 10 digits, for people to read.
std::string ShortHash(absl::string_view hash);

}  // namespace crashdb
