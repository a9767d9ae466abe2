// A command's output, held in a private file until it has been ingested.
#pragma once

#include <cstdint>
#include <string>

#include "support/file.h"

namespace crashdb {

class Spool {
 public:
  // Makes a file with a name of its own in `folder`.
  static absl::StatusOr<Spool> Create(const std::string& folder);

  // Never fails: the first error ends the recording, and shows in status().
  void Append(absl::string_view bytes);

  // Removes the secrets from the file, so that it may stay.
  absl::Status Keep() const;
  void Discard() const;

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  const absl::Status& status() const { return status_; }

 private:
  std::string path_;
  Descriptor file_;
  uint64_t size_ = 0;
  absl::Status status_;
};

}  // namespace crashdb
