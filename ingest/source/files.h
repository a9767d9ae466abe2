// From the paths that users give to the files below them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ingest/source/github.h"
#include "support/status.h"

namespace crashdb {

struct InputFile {
  size_t path_index = 0;
  std::string path;        // "-" is standard input.
  std::string name;        // Within the given folder, or the base name of a given file.
  bool in_folder = false;  // Whether it was found, and not given.
  bool is_stream = false;  // A pipe or the like, whose size is not known.
  uint64_t size = 0;
  GitHubRole role;
  absl::Status status;  // Not OK for what could not be found or listed.
};

// Folders are walked in name order. Within one, a link is followed only to a file outside it:
// others, such as "latest.log" and Jenkins's "lastFailedBuild", would count a log twice.
std::vector<InputFile> ListFiles(const std::vector<std::string>& paths);

// Whether a member of a folder or archive is bookkeeping of git or macOS, and so no log.
bool IsClutter(absl::string_view name);

}  // namespace crashdb
