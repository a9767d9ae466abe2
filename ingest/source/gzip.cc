#include "ingest/source/gzip.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace crashdb {
namespace {

class GzipStream : public ByteStream {
 public:
  explicit GzipStream(StreamPtr input) : input_(std::move(input)) {
    isal_inflate_init(&state_);
    StartMember();
  }

 private:
  absl::StatusOr<absl::string_view> Next() override {
    while (true) {
      if (unread_.empty()) {
        ASSIGN_OR_RETURN(unread_, input_->Read());
      }
      const bool input_ended = unread_.empty();
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        if (input_ended) return "";
        // Some writers pad the file with zeros.
        unread_.remove_prefix(std::min(unread_.find_first_not_of('\0'), unread_.size()));
        if (unread_.empty()) continue;
        StartMember();
      }
      ASSIGN_OR_RETURN(const absl::string_view piece, Inflate());
      if (!piece.empty()) return piece;
      if (input_ended && state_.block_state != ISAL_BLOCK_FINISH) {
        return absl::DataLossError("the gzip data is cut short; fetch the file again");
      }
    }
  }

  void StartMember() {
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    header_ = {};
    in_header_ = true;
  }

  absl::StatusOr<absl::string_view> Inflate() {
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(unread_.data()));
    state_.avail_in = unread_.size();
    state_.next_out = reinterpret_cast<uint8_t*>(output_.data());
    state_.avail_out = output_.size();
    // isal_inflate can read the header too, but loses its place in one that spans two pieces.
    int result = in_header_ ? isal_read_gzip_header(&state_, &header_) : ISAL_DECOMP_OK;
    in_header_ = result == ISAL_END_INPUT;
    if (result == ISAL_DECOMP_OK) result = isal_inflate(&state_);
    if (result != ISAL_DECOMP_OK && !in_header_) {
      return absl::DataLossError("the gzip data is damaged; fetch the file again");
    }
    unread_.remove_prefix(unread_.size() - state_.avail_in);
    return absl::string_view(output_.data(), output_.size() - state_.avail_out);
  }

  StreamPtr input_;
  absl::string_view unread_;
  inflate_state state_;
  isal_gzip_header header_;
  bool in_header_;
  std::array<char, kPieceSize> output_;
};

}  // namespace

StreamPtr Gunzipped(StreamPtr input) { return std::make_shared<GzipStream>(std::move(input)); }

}  // namespace crashdb
