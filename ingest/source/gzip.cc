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
  explicit GzipStream(StreamPtr input) : input_(std::move(input)) { isal_inflate_init(&state_); }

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
        isal_inflate_reset(&state_);
      }
      ASSIGN_OR_RETURN(const absl::string_view piece, Inflate());
      if (!piece.empty()) return piece;
      if (input_ended && state_.block_state != ISAL_BLOCK_FINISH) {
        return absl::DataLossError("the gzip data is cut short; fetch the file again");
      }
    }
  }

  absl::StatusOr<absl::string_view> Inflate() {
    state_.crc_flag = ISAL_GZIP;
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(unread_.data()));
    state_.avail_in = unread_.size();
    state_.next_out = reinterpret_cast<uint8_t*>(output_.data());
    state_.avail_out = output_.size();
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) {
      return absl::DataLossError("the gzip data is damaged; fetch the file again");
    }
    unread_.remove_prefix(unread_.size() - state_.avail_in);
    return absl::string_view(output_.data(), output_.size() - state_.avail_out);
  }

  StreamPtr input_;
  absl::string_view unread_;
  inflate_state state_;
  std::array<char, kPieceSize> output_;
};

}  // namespace

StreamPtr Gunzipped(StreamPtr input) { return std::make_shared<GzipStream>(std::move(input)); }

}  // namespace crashdb
