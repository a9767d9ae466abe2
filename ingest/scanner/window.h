// Cuts a log down to the stretches around its triggers, so that the slow stages see under a
// hundredth of a typical log.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ingest/scanner/triggers.h"

namespace crashdb {

struct Window {
  absl::string_view text;
  uint64_t offset = 0;  // Of `text` in the log.
  int64_t line = 1;     // The number of its first line.
  // The last line before `text` that started or ended a test, unless an earlier window had it.
  absl::string_view marker;
  // A long stretch is handed over in overlapping windows. Each owns the reports that start here.
  uint64_t owned_from = 0;
  uint64_t owned_to = UINT64_MAX;
};

class WindowCutter {
 public:
  // `triggers` must outlive the cutter.
  WindowCutter(const Triggers& triggers, std::function<void(const Window&)> on_window);

  void Feed(absl::string_view bytes);
  // Hands over all that was fed, as if the log ended here. More may follow.
  void Flush();
  // Forgets the log.
  void Reset();

  // The number of the line that the next byte after a Flush is on.
  int64_t line() { return LineAt(end()); }

 private:
  uint64_t end() const { return base_ + buffer_.size(); }
  absl::string_view Bytes(uint64_t from, uint64_t to) const;
  int64_t LineAt(uint64_t offset);
  uint64_t LineStart(uint64_t offset) const;
  void Sift(uint64_t limit);
  // Whether a stamp of Jenkins stands shortly before `at`.
  bool IsStampedByFlush(uint64_t at) const;
  void Open(uint64_t at, const Trigger& trigger);
  // Moves the window's end to where it may close. Returns false if that lies past `limit`.
  bool Settle(uint64_t limit);
  void Emit(uint64_t to, uint64_t owned_to);
  void KeepMarker(uint64_t before);
  void Discard();

  const Triggers& triggers_;
  std::function<void(const Window&)> on_window_;
  std::vector<Sieve::Hit> hits_;

  // All offsets count from a newline that is put before the log, for triggers that start with one.
  std::string buffer_;
  uint64_t base_ = 0;     // The offset of buffer_[0].
  uint64_t sifted_ = 0;   // Triggers before this have been handled.
  uint64_t emitted_ = 1;  // No new window starts before this.
  uint64_t counted_ = 1;
  int64_t counted_line_ = 1;  // The line that counted_ is on.

  bool open_ = false;
  uint64_t start_ = 0, stop_ = 0, owned_from_ = 0;
  uint64_t growth_limit_ = 0;
  uint64_t marker_at_ = 0;  // 0 if there is none, or it is in marker_.
  std::string marker_;
};

}  // namespace crashdb
