#include "ingest/source/decode.h"

#include <unicode/ucnv.h>

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"

namespace crashdb {
namespace {

constexpr size_t kLongestMark = 5;

class WithoutMark : public ByteStream {
 public:
  WithoutMark(StreamPtr input, size_t size) : input_(std::move(input)), skip_(size) {}

 private:
  absl::StatusOr<absl::string_view> Next() override {
    // The mark was peeked at, so it lies within the first piece.
    ASSIGN_OR_RETURN(absl::string_view piece, input_->Read());
    if (skip_ == 0) return piece;
    piece.remove_prefix(std::exchange(skip_, 0));
    return piece.empty() ? input_->Read() : piece;
  }

  StreamPtr input_;
  size_t skip_;
};

class ConvertedStream : public ByteStream {
 public:
  ConvertedStream(StreamPtr input, const char* encoding)
      : input_(std::move(input)),
        from_(ucnv_open(encoding, &status_)),
        to_(ucnv_open("UTF-8", &status_)) {}

 private:
  absl::StatusOr<absl::string_view> Next() override {
    char* end = output_.data();
    while (end == output_.data() && !finished_) {
      const bool output_was_full = status_ == U_BUFFER_OVERFLOW_ERROR;
      if (output_was_full) status_ = U_ZERO_ERROR;
      if (!output_was_full) {
        ASSIGN_OR_RETURN(unread_, input_->Read());
        input_ended_ = unread_.empty();
      }
      const char* source = input_ended_ ? "" : unread_.data();
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &end, output_.data() + output_.size(),
                     &source, source + unread_.size(), pivot_.data(), &pivot_source_,
                     &pivot_target_, pivot_.data() + pivot_.size(), /*reset=*/false,
                     /*flush=*/input_ended_, &status_);
      if (!input_ended_) unread_.remove_prefix(source - unread_.data());
      if (status_ == U_BUFFER_OVERFLOW_ERROR) break;
      if (U_FAILURE(status_)) {
        return absl::DataLossError(absl::StrCat("cannot decode the text: ", u_errorName(status_)));
      }
      finished_ = input_ended_;
    }
    return absl::string_view(output_.data(), end - output_.data());
  }

  StreamPtr input_;
  absl::string_view unread_;
  bool input_ended_ = false;
  bool finished_ = false;

  UErrorCode status_ = U_ZERO_ERROR;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 4096> pivot_;
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
  std::array<char, kPieceSize> output_;
};

}  // namespace

StreamPtr AsUtf8(StreamPtr input) {
  const absl::string_view head = input->Peek(kLongestMark);
  int32_t mark_size = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding = ucnv_detectUnicodeSignature(head.data(), head.size(), &mark_size, &status);
  if (encoding == nullptr) return input;
  input = std::make_shared<WithoutMark>(std::move(input), mark_size);
  if (absl::string_view(encoding) == "UTF-8") return input;
  return std::make_shared<ConvertedStream>(std::move(input), encoding);
}

}  // namespace crashdb
