#include "ingest/scanner/stack_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/location.h"
#include "signature/symbol.h"

namespace crashdb {
namespace {

constexpr size_t kMaxNoise = 4;
// Between numbered rows, gdb's `bt full` lists the locals.
constexpr size_t kMaxNoiseInSequence = 400;
constexpr size_t kTriggerReach = 12;
constexpr int64_t kFarRow = 1000;
constexpr size_t kUsualFrames = 16;
const Frame kNoFrame;

// A program's own handler has any name, but the C library's trampoline always stands below it.
void MarkTrampoline(std::vector<Frame>& frames) {
  constexpr size_t kDeepestHandler = 5;
  for (size_t i = 0; i + 1 < frames.size() && i < kDeepestHandler; ++i) {
    const std::string module = NormalizeModule(frames[i].module);
    if (module != "libc" && module != "libpthread") continue;
    const bool reaches_main =
        absl::StartsWith(frames[i + 1].function, "__libc_start") || i + 2 == frames.size();
    if (i > 0 && frames[i].function.empty() && !reaches_main)
      frames[i].function = "<signal handler called>";
    return;
  }
}

// The frames above the faulting one are the handler's. glog repeats that one below them, or leaves
// it unknown; Abseil does not repeat it.
void StartAtFault(Frame fault, std::vector<Frame>& frames) {
  constexpr size_t kDeepestFault = 8;
  constexpr size_t kHandlerFrames = 2;
  const auto top = frames.begin() + std::min(frames.size(), kDeepestFault);
  if (fault.function.empty()) {
    if (fault.page_offset < 0 && frames.size() > kHandlerFrames && frames[1].function.empty()) {
      frames[1].function = "<signal handler called>";
    }
    return;
  }
  const auto repeated = std::ranges::find(frames.begin(), top, fault.function, &Frame::function);
  const bool is_repeated = repeated != top;
  if (is_repeated) frames.erase(frames.begin(), repeated);
  std::erase_if(frames, [](const Frame& frame) {
    return frame.function == "__restore_rt" || frame.function == "_sigtramp";
  });
  if (!is_repeated) frames.insert(frames.begin(), std::move(fault));
}

}  // namespace

StackReader::StackReader(const Stream& stream, const Triggers& triggers,
                         std::vector<Report>& reports)
    : stream_(stream), reports_(reports), syntaxes_(Syntaxes()) {
  for (const Syntax& syntax : syntaxes_) {
    until_.push_back(syntax.scope == Syntax::kAnywhere ? stream.lines.size() : 0);
  }
  for (const LineHit& hit : stream.hits) {
    const Syntax* syntax = triggers[hit.literal].syntax;
    if (syntax != nullptr && syntax->scope == Syntax::kNearTrigger) {
      until_[syntax - syntaxes_.data()] = stream.lines.size();
    }
  }
}

void StackReader::Notice(const Trigger& trigger, size_t at) {
  if (trigger.syntax != nullptr && trigger.syntax->scope == Syntax::kAfterTrigger) {
    until_[trigger.syntax - syntaxes_.data()] = at + kTriggerReach;
  }
}

bool StackReader::Follows(const StackRow& row, size_t at) const {
  const size_t noise = at - last_line_ - 1;
  if (row.is_fault) return false;
  if (row.index < 0 || index_ < 0) return noise <= kMaxNoise;
  // Paddle counts up from the outermost frame, and backward-cpp down to the innermost.
  if (row.outermost_first) return noise <= kMaxNoiseInSequence && row.index != first_.index;
  if (row.index == index_ + 1) return noise <= kMaxNoiseInSequence;
  return row.index > index_ && noise <= kMaxNoise;
}

bool StackReader::Read(size_t at) {
  const absl::string_view text = absl::StripAsciiWhitespace(stream_.lines[at].text);
  if (text.empty()) return false;
  const absl::string_view next = at + 1 < stream_.lines.size() ? stream_.lines[at + 1].text : "";
  StackRow row;
  const auto parse = [&](const Syntax& candidate) {
    if (candidate.parse(text, next, row)) return true;
    // Most syntaxes give up before they have written anything.
    if (row.index >= 0 || *row.format != '\0' || row.from_debugger || row.frame != kNoFrame)
      row = {};
    return false;
  };
  const Syntax* syntax = syntax_;
  const bool near =
      syntax != nullptr && (syntax->scope != Syntax::kAfterTrigger || at <= last_line_ + kMaxNoise);
  if (!near || !parse(*syntax)) {
    if (!frames_.empty() && at <= last_line_ + 2 && ParseContinuation(text, frames_.back())) {
      last_line_ = at;
      return true;
    }
    const auto found = std::ranges::find_if(syntaxes_, [&](const Syntax& other) {
      return at < until_[&other - syntaxes_.data()] && parse(other);
    });
    if (found == syntaxes_.end()) return false;
    syntax = &*found;
  }
  if (syntax != syntax_ || !Follows(row, at)) {
    Close();
    syntax_ = syntax;
    first_ = {.index = row.index,
              .from_debugger = row.from_debugger,
              .outermost_first = row.outermost_first,
              .starts_in_handler = row.starts_in_handler,
              .format = row.format};
    first_line_ = at;
    frames_.reserve(kUsualFrames);
  }
  Add(std::move(row), at);
  return true;
}

void StackReader::Add(StackRow row, size_t at) {
  last_line_ = at;
  index_ = row.index;
  if (row.is_fault) {
    fault_ = std::move(row.frame);
    return;
  }
  if (frames_.size() == 2 * kMaxFrames && first_.outermost_first) {
    frames_.erase(frames_.begin(), frames_.begin() + kMaxFrames);
  }
  // A debugger may print only the two ends of a very deep stack.
  const bool is_inner =
      frames_.size() <= kMaxFrames && (frames_.empty() || row.index < first_.index + kFarRow);
  if (is_inner || first_.outermost_first) frames_.push_back(std::move(row.frame));
}

void StackReader::Close() {
  syntax_ = nullptr;
  index_ = -1;
  std::optional<Frame> fault = std::exchange(fault_, std::nullopt);
  if (frames_.empty()) {
    fault_ = std::move(fault);  // glog puts a header between that row and the stack.
    return;
  }
  if (first_.outermost_first) std::ranges::reverse(frames_);
  if (first_.starts_in_handler) MarkTrampoline(frames_);
  if (fault) StartAtFault(std::move(*fault), frames_);
  frames_.resize(std::min(frames_.size(), kMaxFrames));
  Report report = ReportAt(Role::kStack, stream_, first_line_, last_line_);
  report.trace.format = first_.format;
  report.trace.frames = std::exchange(frames_, {});
  report.from_debugger = first_.from_debugger;
  reports_.push_back(std::move(report));
}

}  // namespace crashdb
