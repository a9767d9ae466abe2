// Archives and compressed streams, through libarchive.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ingest/source/byte_stream.h"
#include "ingest/source/packing.h"

struct archive;

namespace crashdb {

// Goes through an archive's regular files, in their stored order.
class Archive {
 public:
  struct Member {
    std::string name;   // Without a leading "./" or "/".
    uint64_t size = 0;  // As declared.
  };

  // A tar, or a compressed stream as one nameless member.
  Archive(StreamPtr input, Packing packing);
  // A zip, whose index stands at its end. Any number of readers may share `fd`.
  Archive(int fd, uint64_t size);

  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive();

  // Moves to the next member; nullopt after the last. An error is final.
  absl::StatusOr<std::optional<Member>> NextMember();
  // How many members NextMember has returned.
  size_t position() const { return position_; }
  bool failed() const { return !error_.ok(); }

  // The content of the current member. It is usable until the next NextMember.
  StreamPtr Content();

 private:
  struct Callbacks;
  class MemberStream;

  absl::Status LastError();

  archive* handle_;
  size_t position_ = 0;
  absl::Status error_;  // Of the input or of the archive's structure.

  StreamPtr input_;
  int fd_ = -1;
  int64_t file_size_ = 0;
  int64_t file_offset_ = 0;
  std::array<char, 16 << 10> file_buffer_;
};

// `packing` is one of the kinds of compression.
StreamPtr Decompressed(StreamPtr input, Packing packing);

}  // namespace crashdb
