#include "ingest/source/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "ingest/source/gzip.h"

namespace crashdb {
namespace {

std::string MemberName(archive_entry* entry) {
  const std::string path =
      absl::StrReplaceAll(absl::NullSafeStringView(archive_entry_pathname(entry)), {{"\\", "/"}});
  absl::string_view name = path;
  while (absl::ConsumePrefix(&name, "./") || absl::ConsumePrefix(&name, "/")) {
  }
  return std::string(name);
}

class DecompressedStream : public ByteStream {
 public:
  DecompressedStream(StreamPtr input, Packing packing) : archive_(std::move(input), packing) {}

 private:
  absl::StatusOr<absl::string_view> Next() override {
    if (content_ == nullptr) {
      ASSIGN_OR_RETURN(const auto member, archive_.NextMember());
      if (!member) return "";
      content_ = archive_.Content();
    }
    return content_->Read();
  }

  Archive archive_;
  StreamPtr content_;
};

}  // namespace

struct Archive::Callbacks {
  static la_ssize_t ReadStream(archive*, void* data, const void** buffer) {
    auto& self = *static_cast<Archive*>(data);
    const absl::StatusOr<absl::string_view> piece = self.input_->Read();
    self.error_.Update(piece.status());
    if (!piece.ok()) return ARCHIVE_FATAL;
    *buffer = piece->data();
    return piece->size();
  }

  static la_ssize_t ReadFile(archive*, void* data, const void** buffer) {
    auto& self = *static_cast<Archive*>(data);
    *buffer = self.file_buffer_.data();
    const ssize_t size = TEMP_FAILURE_RETRY(
        pread(self.fd_, self.file_buffer_.data(), self.file_buffer_.size(), self.file_offset_));
    if (size < 0) self.error_.Update(ErrnoError("cannot read"));
    self.file_offset_ += std::max<ssize_t>(size, 0);
    return size;
  }

  static la_int64_t Seek(archive*, void* data, la_int64_t offset, int whence) {
    auto& self = *static_cast<Archive*>(data);
    if (whence == SEEK_CUR) offset += self.file_offset_;
    if (whence == SEEK_END) offset += self.file_size_;
    return self.file_offset_ = std::clamp<int64_t>(offset, 0, self.file_size_);
  }
};

class Archive::MemberStream : public ByteStream {
 public:
  explicit MemberStream(Archive& archive) : archive_(archive) {}

 private:
  absl::StatusOr<absl::string_view> Next() override {
    while (block_.empty() && !at_end_) RETURN_IF_ERROR(ReadBlock());
    // A sparse file has holes before its blocks and its end.
    static constexpr std::array<char, 4096> kZeros = {};
    const size_t hole = std::clamp<int64_t>(block_offset_ - offset_, 0, kZeros.size());
    const absl::string_view piece =
        hole > 0 ? absl::string_view(kZeros.data(), hole) : std::exchange(block_, {});
    offset_ += piece.size();
    return piece;
  }

  // Unlike archive_read_data, this copies nothing.
  absl::Status ReadBlock() {
    const void* data = nullptr;
    size_t size = 0;
    const int result = archive_read_data_block(archive_.handle_, &data, &size, &block_offset_);
    if (result == ARCHIVE_FATAL) archive_.error_ = archive_.LastError();
    at_end_ = result == ARCHIVE_EOF;
    if (result == ARCHIVE_OK) block_ = absl::string_view(static_cast<const char*>(data), size);
    return result == ARCHIVE_OK || at_end_ ? absl::OkStatus() : archive_.LastError();
  }

  Archive& archive_;
  absl::string_view block_;
  la_int64_t block_offset_ = 0;
  int64_t offset_ = 0;
  bool at_end_ = false;
};

Archive::Archive(StreamPtr input, Packing packing)
    : handle_(archive_read_new()), input_(std::move(input)) {
  if (packing == Packing::kTar) {
    archive_read_support_format_tar(handle_);
    // Reading to the very end also brings up a checksum that the layer below finds wrong.
    archive_read_set_format_option(handle_, "tar", "read_concatenated_archives", "1");
  } else {
    archive_read_support_format_raw(handle_);
    archive_read_support_format_empty(handle_);
    archive_read_append_filter(handle_,
                               packing == Packing::kXz ? ARCHIVE_FILTER_XZ : ARCHIVE_FILTER_ZSTD);
  }
  // A stream that fails before its first byte opens as an empty one, with only a message left.
  if (archive_read_open(handle_, this, nullptr, Callbacks::ReadStream, nullptr) != ARCHIVE_OK ||
      archive_error_string(handle_) != nullptr) {
    error_ = LastError();
  }
}

Archive::Archive(int fd, uint64_t size) : handle_(archive_read_new()), fd_(fd), file_size_(size) {
  archive_read_support_format_zip(handle_);
  archive_read_set_seek_callback(handle_, Callbacks::Seek);
  if (archive_read_open(handle_, this, nullptr, Callbacks::ReadFile, nullptr) != ARCHIVE_OK) {
    error_ = LastError();
  }
}

Archive::~Archive() { archive_read_free(handle_); }

absl::StatusOr<std::optional<Archive::Member>> Archive::NextMember() {
  // libarchive converts names to the thread's locale, and drops those that do not fit it.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const absl::Cleanup restore = [previous = uselocale(utf8)] { uselocale(previous); };

  while (error_.ok()) {
    archive_entry* entry = nullptr;
    const int result = archive_read_next_header(handle_, &entry);
    if (result == ARCHIVE_EOF && error_.ok()) return std::nullopt;
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
      error_ = LastError();
    } else if (archive_entry_filetype(entry) == AE_IFREG &&
               archive_entry_hardlink(entry) == nullptr) {
      ++position_;
      return Member{MemberName(entry), static_cast<uint64_t>(archive_entry_size(entry))};
    }
  }
  return error_;
}

StreamPtr Archive::Content() { return std::make_shared<MemberStream>(*this); }

absl::Status Archive::LastError() {
  if (!error_.ok()) return error_;
  const absl::string_view reason =
      absl::StripAsciiWhitespace(absl::NullSafeStringView(archive_error_string(handle_)));
  return absl::DataLossError(absl::StrCat(
      "cannot be unpacked (", reason.empty() ? "damaged" : reason, "); fetch the file again"));
}

StreamPtr Decompressed(StreamPtr input, Packing packing) {
  if (packing == Packing::kGzip) return Gunzipped(std::move(input));
  return std::make_shared<DecompressedStream>(std::move(input), packing);
}

}  // namespace crashdb
