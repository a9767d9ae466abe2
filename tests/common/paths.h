#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace crashdb {

// The built crashdb program.
std::string CrashdbBinary();

// The absolute path of a file in the source tree.
std::string SourcePath(absl::string_view relative);

// A new folder that is removed, with its content, on destruction.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string Path(absl::string_view name) const;

  // Writes a file below the folder, making the folders between, and returns its path.
  std::string Write(absl::string_view name, absl::string_view content, int mode = 0644) const;

 private:
  std::string path_;
};

}  // namespace crashdb
