#include "ingest/scanner/window.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace crashdb {
namespace {

// The log is sifted in blocks of one size, so the result cannot depend on how it was fed.
constexpr size_t kBlock = 128 << 10;
constexpr uint64_t kBefore = 2 << 10;
constexpr uint64_t kAfter = 4 << 10;
// Where a stamp may head every few characters, a report takes this many times the bytes.
constexpr uint64_t kFragmentScale = 6;
constexpr uint64_t kMaxBefore = kBefore * kFragmentScale;
constexpr uint64_t kFarAfter = 64 << 10;
constexpr uint64_t kNextLines = 200;
constexpr uint64_t kLongLine = 16 << 10;  // A window starts or ends within a line this long.
constexpr uint64_t kMaxGrowth = 128 << 10;
constexpr uint64_t kMaxWindow = 1 << 20;
constexpr uint64_t kOverlap = 96 << 10;

// Whether a window that ends in `tail` may be in the middle of a stack.
bool FramesContinue(absl::string_view tail) {
  return std::ranges::any_of(
             std::initializer_list<absl::string_view>{"0x", "at ", "File ", "!", "::"},
             [&](absl::string_view sign) {
               const size_t first = tail.find(sign);
               return first != absl::string_view::npos &&
                      absl::StrContains(tail.substr(first + 1), sign);
             }) &&
         !absl::StrContains(tail, " PASSED");
}

}  // namespace

WindowCutter::WindowCutter(const Triggers& triggers, std::function<void(const Window&)> on_window)
    : triggers_(triggers), on_window_(std::move(on_window)) {
  Reset();
}

void WindowCutter::Reset() {
  buffer_ = "\n";
  base_ = sifted_ = marker_at_ = 0;
  emitted_ = counted_ = 1;
  counted_line_ = 1;
  open_ = false;
  marker_.clear();
}

absl::string_view WindowCutter::Bytes(uint64_t from, uint64_t to) const {
  return absl::string_view(buffer_).substr(from - base_, to - from);
}

int64_t WindowCutter::LineAt(uint64_t offset) {
  if (offset > counted_) counted_line_ += CountLines(Bytes(counted_, offset));
  counted_ = std::max(counted_, offset);
  return counted_line_;
}

uint64_t WindowCutter::LineStart(uint64_t offset) const {
  const uint64_t floor = std::max({base_, emitted_, offset - std::min(offset, kLongLine)});
  if (offset <= floor) return floor;
  const size_t newline = Bytes(floor, offset).rfind('\n');
  return newline == absl::string_view::npos ? floor : floor + newline + 1;
}

void WindowCutter::Feed(absl::string_view bytes) {
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kBlock - end() % kBlock);
    buffer_.append(bytes.data(), size);
    bytes.remove_prefix(size);
    if (end() % kBlock != 0) return;
    Sift(end() - Sieve::kMaxLength);
    if (open_ && Settle(sifted_ - kMaxBefore)) Emit(stop_, UINT64_MAX);
    if (open_ && std::min(stop_, sifted_) - start_ > kMaxWindow) {
      const uint64_t stop = std::min(stop_, sifted_);
      Emit(stop, stop - kOverlap);
    }
    Discard();
  }
}

void WindowCutter::Flush() {
  Sift(end());
  if (open_) Emit(Settle(end()) ? stop_ : end(), UINT64_MAX);
  // Tests that ended after the last window may have passed.
  KeepMarker(end());
  if (!marker_.empty()) on_window_({.offset = end(), .line = LineAt(end()), .marker = marker_});
  marker_.clear();
  emitted_ = end();
  sifted_ = end() - 1;  // The last byte may be the newline that starts a trigger.
}

void WindowCutter::Sift(uint64_t limit) {
  const uint64_t from = sifted_;
  if (limit <= from) return;
  hits_.clear();
  triggers_.sieve().Find(Bytes(from, end()), hits_);
  for (const Sieve::Hit& hit : hits_) {
    const uint64_t at = from + hit.at + 1;  // Past the newline that a trigger may start with.
    if (at > limit) break;
    const Trigger& trigger = triggers_[hit.literal];
    if (trigger.reach == Reach::kMarker) {
      marker_at_ = at;
    } else {
      Open(at, trigger);
    }
  }
  sifted_ = limit;
}

bool WindowCutter::IsStampedByFlush(uint64_t at) const {
  constexpr uint64_t kLookBack = 256;
  return absl::StrContains(Bytes(std::max(base_, at - std::min(at, kLookBack)), at), "Z] ");
}

void WindowCutter::Open(uint64_t at, const Trigger& trigger) {
  const bool one_line = trigger.reach == Reach::kLine;
  const uint64_t scale = !one_line && IsStampedByFlush(at) ? kFragmentScale : 1;
  const uint64_t from = at - std::min(at, one_line ? 0 : kBefore * scale);
  if (open_ && from > stop_ && Settle(from)) Emit(stop_, UINT64_MAX);
  if (!open_) {
    open_ = true;
    start_ = stop_ = LineStart(from);
    owned_from_ = growth_limit_ = 0;
    KeepMarker(start_);
    if (marker_at_ >= start_) marker_.clear();
  }
  const uint64_t after = one_line                       ? kNextLines
                         : trigger.reach == Reach::kFar ? kFarAfter
                                                        : kAfter * scale;
  stop_ = std::max(stop_, at + after);
  if (!one_line) growth_limit_ = at + kMaxGrowth;
}

bool WindowCutter::Settle(uint64_t limit) {
  constexpr uint64_t kTail = 1 << 10;
  for (; stop_ < limit; stop_ += kAfter) {
    if (stop_ >= growth_limit_ ||
        !FramesContinue(Bytes(std::max(start_, stop_ - std::min(stop_, kTail)), stop_))) {
      const size_t newline = Bytes(stop_, std::min(limit, stop_ + kLongLine)).find('\n');
      if (newline != absl::string_view::npos) stop_ += newline + 1;
      return newline != absl::string_view::npos || stop_ + kLongLine <= limit;
    }
  }
  return false;
}

void WindowCutter::Emit(uint64_t to, uint64_t owned_to) {
  on_window_({.text = Bytes(start_, to),
              .offset = start_,
              .line = LineAt(start_),
              .marker = marker_,
              .owned_from = owned_from_,
              .owned_to = owned_to});
  marker_.clear();
  if (owned_to != UINT64_MAX) {
    owned_from_ = owned_to;
    start_ = LineStart(owned_to - kOverlap);
    return;
  }
  open_ = false;
  emitted_ = to;
  if (marker_at_ < to) marker_at_ = 0;
}

void WindowCutter::KeepMarker(uint64_t before) {
  constexpr uint64_t kLongMarker = 1 << 10;
  if (marker_at_ == 0 || marker_at_ >= before) return;
  if (marker_at_ >= std::max(base_, emitted_)) {
    const absl::string_view text =
        Bytes(LineStart(marker_at_), std::min(end(), marker_at_ + kLongMarker));
    marker_.assign(text.data(), std::min(text.size(), text.find('\n')));
  }
  marker_at_ = 0;
}

void WindowCutter::Discard() {
  const uint64_t keep = std::max(base_, open_ ? start_ : sifted_ - kMaxBefore - kLongLine);
  if (!open_) KeepMarker(keep + kLongLine);
  LineAt(keep);
  buffer_.erase(0, keep - base_);
  base_ = keep;
}

}  // namespace crashdb
