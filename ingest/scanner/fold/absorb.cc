#include "ingest/scanner/fold/absorb.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ingest/scanner/fold/evidence.h"

namespace crashdb {
namespace {

constexpr size_t kExcerptBytes = 2500;
constexpr size_t kRelatedFrames = 24;
// A stack that a report holds or marks as the crashing one outranks any guess among threads.
constexpr int kMarked = 100;

bool IsNamed(const Frame& frame) { return !frame.function.empty(); }
bool HasSource(const Frame& frame) { return frame.line > 0; }

// Whether `other` is the stack `kept` again, but told better.
bool Improves(const std::vector<Frame>& other, const std::vector<Frame>& kept) {
  // A debugger shows where it stopped, and hs_err its "problematic frame", before the whole stack.
  if (other.size() > kept.size() && (kept.size() == 1 || std::ranges::none_of(kept, IsNamed))) {
    return kept.front().function == other.front().function || !IsNamed(kept.front());
  }
  // A tool that knows source lines knows inlined functions too. Some tools step back into the call.
  const auto same_call = [](const Frame& a, const Frame& b) {
    return IsNamed(a) && a.page_offset >= 0 && std::abs(a.page_offset - b.page_offset) <= 1;
  };
  return std::ranges::none_of(kept, HasSource) && std::ranges::any_of(other, HasSource) &&
         std::ranges::find_first_of(kept, other, same_call) != kept.end();
}

void Offer(Death::Stack& kept, std::vector<Frame> frames, int rank) {
  if (frames.empty() || rank < kept.rank) return;
  if (rank > kept.rank || Improves(frames, kept.frames)) kept = {std::move(frames), rank};
}

void OfferFrames(Death& death, std::vector<Frame> frames, int rank) {
  const auto is_native = [](const Frame& frame) { return frame.language == Language::kNative; };
  if (std::ranges::all_of(frames, is_native)) return Offer(death.native, std::move(frames), rank);
  if (std::ranges::none_of(frames, is_native)) {
    return Offer(death.interpreted, std::move(frames), rank);
  }
  const auto rest = std::ranges::stable_partition(frames, is_native);
  Offer(death.interpreted,
        {std::make_move_iterator(rest.begin()), std::make_move_iterator(rest.end())}, rank);
  frames.erase(rest.begin(), rest.end());
  Offer(death.native, std::move(frames), rank);
}

void Extend(Death& death, const Report& report) {
  death.head.last_place = std::max(death.head.last_place, report.last_place);
  if (death.head.excerpt.size() < kExcerptBytes) death.head.excerpt += report.excerpt;
}

// The first report that says more than a bare stack or an echo takes the lead.
void YieldLead(Report& head, Report& report) {
  if (head.role == Role::kEcho && report.role < Role::kEcho) {
    std::swap(head.trace, report.trace);
    std::swap(head.trace.frames, report.trace.frames);
  } else if (head.role != Role::kStack) {
    return;
  } else if (report.role != Role::kEcho) {
    head.trace.format = report.trace.format;
  }
  head.role = std::min(report.role, Role::kSignal);
  head.certainty = report.certainty;
}

}  // namespace

void Absorb(Death& death, Report&& report) {
  Report& head = death.head;
  if (report.role == Role::kCause) std::erase(death.formats, "c10");  // Its stack will be repeated.
  if (report.role == Role::kSignal || report.role == Role::kEcho) {
    death.See(report.trace.format);
  }
  YieldLead(head, report);
  if (absl::StartsWith(head.trace.message, "Traceback (most recent")) head.trace.message.clear();
  Refine(head.trace, report.trace);
  if (report.certainty == Certainty::kFatal && report.role != Role::kDetail) death.confirmed = true;
  if (head.named.function.empty()) head.named = std::move(report.named);
  // Without -v, pytest names only the file.
  if (head.test.empty() || (absl::EndsWith(head.test, ".py") && !report.test.empty())) {
    head.test = report.test;
  }
  if (head.last_program.empty()) head.last_program = report.last_program;
  if (head.pid.empty()) head.pid = report.pid;
  if (!report.thread.empty()) head.thread = report.thread;
  Extend(death, report);
  OfferFrames(death, std::move(report.trace.frames), kMarked);
}

void AbsorbDetail(Death& death, Report&& detail) {
  constexpr size_t kShortMessage = 60;
  Trace& trace = death.head.trace;
  const std::string& format = detail.trace.format;
  if (format == "sanitizer" && trace.message.size() < kShortMessage) {
    absl::StrAppend(&trace.message, ": ", detail.trace.message);
  } else if (format == "valgrind") {
    // Where the address lies tells what kind of invalid access it was.
    const Kind kind = std::exchange(detail.trace.kind, Kind::kUnknown);
    if (absl::StartsWith(trace.message, "Invalid ") && trace.kind == Kind::kSegfault) {
      trace.kind = kind;
    }
  } else if (format == "android") {
    trace.message = detail.trace.message;
  }
  Absorb(death, std::move(detail));
}

void OfferStack(Death& death, Report&& stack, const Report* label) {
  Report& head = death.head;
  const Role role = label == nullptr ? Role::kCrashedThread : label->role;
  std::vector<Frame>& frames = stack.trace.frames;
  head.last_place = std::max(head.last_place, stack.last_place);
  if (role == Role::kOtherStack) return;
  if (role == Role::kRelatedStack) {
    frames.resize(std::min(frames.size(), kRelatedFrames));
    if (head.trace.related.empty()) head.trace.related = std::move(frames);
    return;
  }
  if (head.certainty == Certainty::kNeedsStack) death.confirmed = true;
  if (stack.from_debugger && frames.size() > 1) death.backtraced = true;
  // In a hang, the thread that is running is the alarm.
  const bool unmarked =
      role == Role::kThread && (label->thread.empty() || label->thread != head.thread);
  const bool is_guess = unmarked || (label != nullptr && head.trace.kind == Kind::kTimeout);
  const int rank = is_guess ? Suspicion(frames, head.trace.kind) : kMarked;
  const bool is_news = rank > std::min(death.native.rank, death.interpreted.rank);
  if (is_news && (!is_guess || !death.has_stack())) Extend(death, stack);
  OfferFrames(death, std::move(frames), rank);
}

}  // namespace crashdb
