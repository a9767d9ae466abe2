#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace crashdb {

// A line as its program wrote it.
struct Line {
  absl::string_view text;
  int64_t number = 0;   // Of the log's line on which it starts.
  uint64_t offset = 0;  // About where in the log; it orders the lines of all streams.
  int64_t place = 0;    // See Report::place.
  bool taken = false;   // A format has read it.
};

// A trigger that a stream's line holds.
struct LineHit {
  size_t line;
  size_t column;
  int literal;
};

// The lines of one rank, worker or container. They lie one after another in memory, joined by
// newlines.
struct Stream {
  std::string name;
  std::vector<Line> lines;
  std::vector<LineHit> hits;  // By line, then by literal.
  bool flattened = false;     // Its lines were restored from one, so their indentation is lost.

  // Up to `count` lines from `first` on, as one text.
  absl::string_view Text(size_t first, size_t count) const {
    const absl::string_view last = lines[std::min(first + count, lines.size()) - 1].text;
    return {lines[first].text.data(), static_cast<size_t>(last.end() - lines[first].text.begin())};
  }
};

}  // namespace crashdb
