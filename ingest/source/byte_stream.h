// Bytes that arrive in pieces. Files, decompressors, archive members and the text decoder are all
// streams, each reading from the one below, so that no layer holds more than a piece.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "support/status.h"

namespace crashdb {

// Large enough to hide the cost of a call, and small enough to stay in a core's cache.
inline constexpr size_t kPieceSize = 128 << 10;

class ByteStream {
 public:
  ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  // The next piece, valid until the next call. Empty at the end. An error is final.
  absl::StatusOr<absl::string_view> Read();

  // The next `size` bytes, without consuming them. Fewer if the end or an error comes first; Read
  // reports that error in its turn.
  absl::string_view Peek(size_t size);

  // Passes every remaining piece to `each`, up to the first error of either.
  absl::Status ForEachPiece(absl::FunctionRef<absl::Status(absl::string_view)> each);

 private:
  // As Read, but never called after the end or an error.
  virtual absl::StatusOr<absl::string_view> Next() = 0;

  absl::string_view Pull();

  absl::string_view peeked_;
  std::string joined_;  // Holds `peeked_` when that spans pieces.
  bool ended_ = false;
  absl::Status error_;
};

// Shared, so that a task on another thread can hold it.
using StreamPtr = std::shared_ptr<ByteStream>;

// Reads `fd`, which stays the caller's, from where it stands.
StreamPtr StreamOfDescriptor(int fd);

// Shows each piece of `input` to `watch` on its way. An error from `watch` ends the stream.
StreamPtr Watched(StreamPtr input, std::function<absl::Status(absl::string_view)> watch);

}  // namespace crashdb
