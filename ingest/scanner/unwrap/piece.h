// What the stages of unwrapping hand to each other.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/unwrap/stream.h"

namespace crashdb {

struct Piece {
  // How it may belong to the piece of its stream before or after it.
  enum Joint { kWhole, kMaybeFragment, kContinuesPrevious, kUnfinished };

  absl::string_view text;
  absl::string_view stream;
  int64_t number = 0;
  uint64_t offset = 0;
  Joint joint = kWhole;
  bool after_return = false;  // It follows a carriage return, so its prefix is on the piece before.

  // The same place in the log, `skipped` bytes on, with other text.
  Piece With(absl::string_view other, size_t skipped = 0) const {
    return {other, stream, number, offset + skipped};
  }
};

using Pieces = std::vector<Piece>;

// Owns the text that unwrapping makes, at addresses that do not move.
class TextStore {
 public:
  absl::string_view Keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  // The name of the stream that `label` marks within the stream `outer`.
  absl::string_view Substream(absl::string_view outer, absl::string_view label) {
    if (outer.empty() || label.empty()) return outer.empty() ? label : outer;
    absl::string_view rest = outer;
    const bool repeated = absl::ConsumeSuffix(&rest, label) && (rest.empty() || rest.back() == '/');
    return repeated ? outer : Keep(std::string(outer) + "/" + std::string(label));
  }

 private:
  std::deque<std::string> texts_;
};

}  // namespace crashdb
