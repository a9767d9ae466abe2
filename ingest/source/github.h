// The layout of the logs that GitHub Actions hands out for a run, in a zip or unpacked:
//
//   0_linux (gcc).txt               the whole log of the job "linux (gcc)"
//   linux (gcc)/1_Set up job.txt    a copy of one step's part of it
//   linux (gcc)/system.txt          how the job found its runner
//
// Other files are named like this too, so a name counts only if HasGitHubStamp agrees.
#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "ingest/source/logs.h"

namespace crashdb {

// What a file is, if it is GitHub's.
struct GitHubRole {
  std::string job;       // Empty if the name does not tell.
  bool is_copy = false;  // Whether the job's whole log is there too.

  // Gives `log` the job, if there is one.
  void Label(ScannedLog& log) const;
};

class GitHubLayout {
 public:
  // Takes each file of one folder or archive, by its path within it.
  void Add(absl::string_view name);

  // To be asked once all files are added.
  GitHubRole RoleOf(absl::string_view name) const;

 private:
  absl::flat_hash_set<std::string> folders_with_whole_log_;
  absl::flat_hash_set<std::string> folders_of_steps_;
};

// Whether RoleOf can have anything to say of `name`.
bool HasGitHubName(absl::string_view name);

// Whether a log starts as GitHub's do. `head` is at least its first line's stamp.
bool HasGitHubStamp(absl::string_view head);

}  // namespace crashdb
