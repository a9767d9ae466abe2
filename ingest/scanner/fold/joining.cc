#include "ingest/scanner/fold/joining.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "ingest/scanner/fold/evidence.h"
#include "ingest/scanner/formats/kinds.h"
#include "support/pattern.h"

namespace crashdb {
namespace {

constexpr int64_t kAdjacent = 3;
constexpr int64_t kClose = 12;
constexpr int64_t kNear = 40;
constexpr int64_t kFar = 200;  // A debugger session, or the preamble of a system's crash report.
constexpr size_t kExcerptBytes = 2500;
constexpr size_t kRelatedFrames = 24;

bool Differ(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() && a != b;
}

bool HasSeen(const Death& death, const std::string& format) {
  return std::ranges::count(death.formats, format) > 0;
}

bool OtherTest(const Death& death, const Report& report) {
  return Differ(death.head.test, report.test) && !SameTest(death.head.test, report.test);
}

bool IsPostMortem(const std::string& format) {
  return format == "gdb" || format == "lldb" || format == "windbg" || format == "visual-studio" ||
         format == "systemd-coredump" || format == "macos";
}

bool IsThrown(Kind kind) {
  return kind == Kind::kException || kind == Kind::kGpuError || kind == Kind::kAssertion ||
         kind == Kind::kOutOfMemory || kind == Kind::kTimeout;
}

void Offer(Death::Stack& kept, std::vector<Frame> frames, int rank) {
  if (frames.empty() || rank < kept.rank) return;
  const auto is_named = [](const Frame& frame) { return !frame.function.empty(); };
  // A debugger shows where it stopped, and hs_err its "problematic frame", before the whole stack.
  const bool completes =
      !kept.frames.empty() && frames.size() > kept.frames.size() &&
      (kept.frames.size() == 1 || std::ranges::none_of(kept.frames, is_named)) &&
      (kept.frames.front().function == frames.front().function || !is_named(kept.frames.front()));
  if (rank > kept.rank || completes) kept = {std::move(frames), rank};
}

void OfferFrames(Death& death, std::vector<Frame> frames, int rank) {
  const auto is_native = [](const Frame& frame) { return frame.language == Language::kNative; };
  if (std::ranges::none_of(frames, is_native))
    return Offer(death.interpreted, std::move(frames), rank);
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

// A stack that a report holds or is marked as the crashing one outranks any guess among threads.
constexpr int kMarked = 100;

}  // namespace

bool CauseJoins(const Death& death, const Report& cause) {
  const Trace& known = death.head.trace;
  const Trace& trace = cause.trace;
  if (death.ended || death.head.role >= Role::kEcho) return false;
  // What a dying process leaks says nothing new, and valgrind lists one process's leaks one by one.
  if (trace.kind == Kind::kLeak && trace.format == "valgrind") {
    return death.head.stream == cause.stream && known.format == "valgrind"
               ? true
               : HasSeen(death, "valgrind");
  }
  const int64_t gap = Gap(death, cause);
  if (gap > kNear || OtherTest(death, cause)) return false;
  if (known.kind == trace.kind &&
      (known.kind == Kind::kTimeout || (known.kind == Kind::kGpuError && !death.has_stack()))) {
    return !death.has_stack() || trace.frames.empty();
  }
  // MXNet and TVM put a second traceback into the message.
  if (absl::StartsWith(known.message, "Traceback (most recent")) return true;
  if (gap > kClose || known.message.empty() || trace.message.empty()) return false;
  const bool repeats = absl::StrContains(Letters(known.message), Letters(trace.message)) ||
                       absl::StrContains(Letters(trace.message), Letters(known.message));
  return repeats && !death.is_sanitizer_finding() &&
         (!death.has_stack() || (gap <= 1 && trace.frames.empty() && known.format != trace.format));
}

bool SignalJoins(const Death& death, const Report& signal) {
  const int64_t gap = Gap(death, signal);
  const std::string& format = signal.trace.format;
  // Some handlers name the signal after the stack.
  if (death.head.role == Role::kStack) return gap <= kClose;
  if (death.head.role == Role::kEcho || Differ(death.head.pid, signal.pid) ||
      OtherTest(death, signal))
    return false;
  if (format == "c10") {
    return IsThrown(death.head.trace.kind) && gap <= (HasSeen(death, format) ? kAdjacent : kClose);
  }
  if (death.head.certainty >= Certainty::kBare || (death.ended && !IsPostMortem(format)))
    return false;
  // One tool does not report one death twice, but a debugger repeats itself.
  const bool repeats_itself = format == "lldb" || format == "windbg";
  if (HasSeen(death, format) && death.has_stack() &&
      !(repeats_itself && death.native.frames.size() <= 1))
    return false;
  return gap <= (IsPostMortem(format) ? kFar : kNear) &&
         CanEndAs(death.head.trace, signal.trace.kind);
}

bool EchoJoins(const Death& death, const Report& echo) {
  const int64_t gap = Gap(death, echo);
  const std::string& format = echo.trace.format;
  if (death.head.role == Role::kStack) return gap <= kClose;
  if (death.retracted || (death.head.certainty >= Certainty::kBare && gap > kAdjacent))
    return false;
  // A sanitizer's summary names its finding in other words.
  if (format == "sanitizer") return death.is_sanitizer_finding() || HasSeen(death, format);
  // Each layer tells of a death once, but launchers do so for every rank.
  if (HasSeen(death, format)) {
    const bool per_rank = format == "launcher" || format == "exit-status" || format == "slurm" ||
                          format == "container" || format == "ci";
    if (!per_rank || gap > kNear) return false;
  }
  // These runners know only that the process went away.
  if (format == "pytest-xdist" || format == "surefire" || format == "dotnet") {
    return death.head.certainty == Certainty::kFatal && !OtherTest(death, echo) &&
           death.head.trace.format != "pytest" && death.head.trace.format != "java";
  }
  if (format == "pytest") return false;
  // A launcher kills the other ranks once one has died.
  const bool collateral = echo.trace.kind == Kind::kKilled && format != "shell" && gap <= kNear;
  const bool survived = death.head.certainty == Certainty::kSurvivable && gap > kNear;
  return collateral || (!survived && CanEndAs(death.head.trace, echo.trace.kind));
}

bool StackJoins(const Death& death, const Report& stack, bool labelled) {
  const int64_t gap = Gap(death, stack);
  if (death.head.role == Role::kEcho || death.ended) return stack.from_debugger && gap <= kFar;
  if (death.head.role == Role::kStack) return labelled && gap <= kClose;
  if (stack.from_debugger) return gap <= kFar && death.head.certainty < Certainty::kBare;
  const bool awaited = !death.has_stack() && !death.formats.empty();
  return gap <= (awaited ? kFar : labelled ? kNear : kClose);
}

void Absorb(Death& death, Report report) {
  Report& head = death.head;
  if (report.role != Role::kCause && report.role != Role::kDetail)
    death.formats.push_back(report.trace.format);
  if (head.role == Role::kStack || (head.role == Role::kEcho && report.role < Role::kEcho)) {
    // The first report that says more than a bare stack or an echo takes the lead.
    if (head.role == Role::kEcho) std::swap(head.trace, report.trace);
    head.trace.format = head.role == Role::kEcho || report.role == Role::kEcho
                            ? head.trace.format
                            : report.trace.format;
    std::swap(head.trace.frames, report.trace.frames);
    head.role = std::min(report.role, Role::kSignal);
    head.certainty = report.certainty;
  }
  if (absl::StartsWith(head.trace.message, "Traceback (most recent")) head.trace.message.clear();
  Refine(head.trace, report.trace);
  if (report.certainty == Certainty::kFatal && report.role != Role::kDetail) death.confirmed = true;
  if (head.named.function.empty()) head.named = std::move(report.named);
  if (head.test.empty() || absl::EndsWith(head.test, ".py"))
    head.test = std::max(head.test, report.test);
  if (head.pid.empty()) head.pid = report.pid;
  if (!report.thread.empty()) head.thread = report.thread;
  Extend(death, report);
  OfferFrames(death, std::move(report.trace.frames), kMarked);
}

void OfferStack(Death& death, Report stack, const Report* label) {
  const Role role = label == nullptr ? Role::kCrashedThread : label->role;
  std::vector<Frame>& frames = stack.trace.frames;
  death.head.last_place = std::max(death.head.last_place, stack.last_place);
  if (role == Role::kOtherStack) return;
  if (role == Role::kRelatedStack) {
    frames.resize(std::min(frames.size(), kRelatedFrames));
    if (death.head.trace.related.empty()) death.head.trace.related = std::move(frames);
    return;
  }
  // In a hang, the thread that is running is the alarm.
  const bool is_guess =
      label != nullptr &&
      (death.head.trace.kind == Kind::kTimeout ||
       (role == Role::kThread && (label->thread.empty() || label->thread != death.head.thread)));
  const int rank = is_guess ? Suspicion(frames, death.head.trace.kind) : kMarked;
  if (rank > std::min(death.native.rank, death.interpreted.rank) &&
      (rank == kMarked || !death.has_stack()))
    Extend(death, stack);
  OfferFrames(death, std::move(frames), rank);
}

bool ReadLauncherException(Report& report) {
  Trace& trace = report.trace;
  if (trace.type.empty()) return true;
  if (absl::EndsWith(trace.type, "ChildFailedError") ||
      absl::EndsWith(trace.type, "ProcessRaisedException"))
    return false;
  static const Pattern child_died(
      R"((?:[Rr]eceived signal:|with signal|by signal:|died with <Signals\.) ?([A-Z][A-Za-z ]+))");
  if (const auto match = child_died.Find(trace.message);
      match && KindOfWords((*match)[1]) != Kind::kUnknown) {
    trace = {.kind = KindOfWords((*match)[1]), .format = "launcher", .message = trace.message};
    report.role = Role::kEcho;
  }
  return true;
}

}  // namespace crashdb
