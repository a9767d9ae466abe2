#include "ingest/source/byte_stream.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace crashdb {
namespace {

class DescriptorStream : public ByteStream {
 public:
  explicit DescriptorStream(int fd) : fd_(fd) {}

 private:
  absl::StatusOr<absl::string_view> Next() override {
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd_, buffer_.data(), buffer_.size()));
    if (size < 0) return ErrnoError("cannot read");
    return absl::string_view(buffer_.data(), size);
  }

  int fd_;
  std::array<char, kPieceSize> buffer_;
};

class WatchedStream : public ByteStream {
 public:
  WatchedStream(StreamPtr input, std::function<absl::Status(absl::string_view)> watch)
      : input_(std::move(input)), watch_(std::move(watch)) {}

 private:
  absl::StatusOr<absl::string_view> Next() override {
    ASSIGN_OR_RETURN(const absl::string_view piece, input_->Read());
    RETURN_IF_ERROR(watch_(piece));
    return piece;
  }

  StreamPtr input_;
  std::function<absl::Status(absl::string_view)> watch_;
};

}  // namespace

absl::string_view ByteStream::Pull() {
  if (ended_) return {};
  const absl::StatusOr<absl::string_view> piece = Next();
  error_ = piece.status();
  ended_ = !piece.ok() || piece->empty();
  return piece.value_or("");
}

absl::StatusOr<absl::string_view> ByteStream::Read() {
  const absl::string_view piece = peeked_.empty() ? Pull() : std::exchange(peeked_, {});
  if (piece.empty() && !error_.ok()) return error_;
  return piece;
}

absl::string_view ByteStream::Peek(size_t size) {
  if (peeked_.empty()) peeked_ = Pull();
  if (peeked_.size() < size && !ended_) {
    joined_ = std::string(peeked_);
    while (joined_.size() < size && !ended_) {
      const absl::string_view piece = Pull();
      joined_.append(piece.begin(), piece.end());
    }
    peeked_ = joined_;
  }
  return peeked_.substr(0, size);
}

absl::Status ByteStream::ForEachPiece(absl::FunctionRef<absl::Status(absl::string_view)> each) {
  while (true) {
    ASSIGN_OR_RETURN(const absl::string_view piece, Read());
    if (piece.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(each(piece));
  }
}

StreamPtr StreamOfDescriptor(int fd) { return std::make_shared<DescriptorStream>(fd); }

StreamPtr Watched(StreamPtr input, std::function<absl::Status(absl::string_view)> watch) {
  return std::make_shared<WatchedStream>(std::move(input), std::move(watch));
}

}  // namespace crashdb
