#include "ingest/scanner/fold/evidence.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "ingest/scanner/fold/habits.h"
#include "ingest/scanner/formats/kinds.h"
#include "signature/symbol.h"
#include "support/pattern.h"
#include "support/text.h"

namespace crashdb {
namespace {

bool Among(Kind kind, std::initializer_list<Kind> kinds) {
  return std::ranges::count(kinds, kind) > 0;
}

int Specificity(Kind kind) {
  constexpr Kind kVague[] = {Kind::kUnknown, Kind::kKilled, Kind::kAbort, Kind::kException,
                             Kind::kSegfault};
  return static_cast<int>(std::ranges::find(kVague, kind) - kVague);
}

bool IsTestCode(const Frame& frame) {
  static const Pattern file(
      R"((?i:(?:^|[/\\])(?:tests?|testing|unittest|_pytest|__tests__)[/\\])|^node:|node_modules)");
  static const Pattern name(
      R"(^test|[._](?:test|spec)s?\.|(?:Tests?|IT|Spec)\.\w+$|^conftest|^mock\.py)");
  static const Pattern function(
      R"(^_?(?:test|assert|fail)|junit|assertj|hamcrest|testng|mockito|truth|::tests?::|::test_)");
  return file.FoundIn(frame.file) || name.FoundIn(BaseName(frame.file)) ||
         function.FoundIn(frame.function);
}

std::vector<absl::string_view> Words(absl::string_view name) {
  return absl::StrSplit(name, absl::ByAnyChar(":./\\()[] >#"), absl::SkipEmpty());
}

}  // namespace

bool CanEndAs(const Trace& cause, Kind ending) {
  if (cause.kind == ending || cause.kind == Kind::kUnknown || ending == Kind::kUnknown) return true;
  if (HasHabit(cause.format, Habit::kExitsInOrder)) {
    return cause.kind == Kind::kGpuError && ending == Kind::kAbort;
  }
  const bool undefined = cause.kind == Kind::kUndefinedBehavior;
  switch (ending) {
    case Kind::kAbort:
      return true;
    case Kind::kSegfault:
      return HasHabit(cause.format, Habit::kDiesByFault) ||
             Among(cause.kind,
                   {Kind::kStackOverflow, Kind::kUseAfterFree, Kind::kBufferOverflow}) ||
             (undefined && absl::StrContains(cause.message, "null"));
    case Kind::kArithmetic:
      return undefined;
    case Kind::kIllegalInstruction:
      return undefined || Among(cause.kind, {Kind::kAssertion, Kind::kAbort, Kind::kPanic});
    case Kind::kKilled:
      return Among(cause.kind, {Kind::kOutOfMemory, Kind::kTimeout});
    case Kind::kOutOfMemory:
    case Kind::kTimeout:
      return cause.kind == Kind::kKilled;
    case Kind::kStackOverflow:
      return cause.kind == Kind::kSegfault;
    default:
      return cause.kind == Kind::kAbort;
  }
}

bool IsThrown(Kind kind) {
  return Among(kind, {Kind::kException, Kind::kGpuError, Kind::kAssertion, Kind::kOutOfMemory,
                      Kind::kTimeout});
}

void Refine(Trace& trace, const Trace& other) {
  const bool says_more = Specificity(other.kind) > Specificity(trace.kind) &&
                         (other.kind != Kind::kSegfault || trace.kind != Kind::kException);
  if (says_more) trace.kind = other.kind;
  if (!other.message.empty() && (says_more || trace.message.empty())) trace.message = other.message;
  if (trace.type.empty()) trace.type = other.type;
  if (trace.program.empty()) trace.program = other.program;
}

Kind KindOfFrames(const std::vector<Frame>& frames) {
  // The most specific first.
  static const std::pair<Kind, Pattern> signs[] = {
      {Kind::kAssertion,
       R"(^(?:__GI_)?_*(?:assert_fail|assert_rtn|assert2|wassert)\b|^g_assertion_message)"},
      {Kind::kBufferOverflow, R"(^(?:__GI_)?__(?:stack_chk_fail|fortify_fail|report_gsfailure))"},
      {Kind::kInvalidFree, R"(^(?:RtlpHeapHandleError|RtlReportCriticalFailure))"},
      {Kind::kException,
       R"(^(?:__cxxabiv1::)?(?:__cxa_throw|_?CxxThrowException|objc_exception_throw))"},
      {Kind::kAbort, R"(^(?:\*?__GI_)?(?:abort|_invoke_watson|_purecall)(?:\(|$))"},
      {Kind::kSegfault, R"(^KiUserExceptionDispatch)"},
  };
  // Further down, this name is only the nearest export of Windows' exception dispatcher.
  if (!frames.empty() && absl::EndsWith(frames.front().function, "_chkstk"))
    return Kind::kStackOverflow;
  constexpr size_t kDeepest = 30;
  for (const auto& [kind, sign] : signs) {
    for (size_t i = 0; i < frames.size() && i < kDeepest; ++i) {
      const std::string& function = frames[i].function;
      const bool may_be = !function.empty() && absl::StrContains("_*agoCRK", function.front());
      if (may_be && frames[i].language == Language::kNative && sign.FoundIn(function)) return kind;
    }
  }
  return Kind::kUnknown;
}

bool IsDebuggersOwnStop(const std::vector<Frame>& frames) {
  return !frames.empty() && (frames.front().function == "LdrpDoDebuggerBreak" ||
                             frames.front().function == "DbgBreakPoint");
}

bool IsRunawayRecursion(const std::vector<Frame>& frames) {
  constexpr size_t kShallowest = 20;
  if (frames.size() < kShallowest) return false;
  // The printing stopped, or the limit was reached, while a few functions still went round.
  const size_t half = frames.size() / 2;
  const auto name = [](const Frame& frame) {
    return std::pair<absl::string_view, int>(
        frame.function, frame.function.empty() ? frame.page_offset : frame.line);
  };
  for (size_t period = 1; 3 * period <= half; ++period) {
    if (std::ranges::equal(frames.begin() + half, frames.end() - period,
                           frames.begin() + half + period, frames.end(), {}, name, name)) {
      // An interpreter's own frames go round in any deep call, and a damaged stack repeats nothing.
      return std::any_of(frames.end() - period, frames.end(),
                         [](const Frame& frame) {
                           return !frame.function.empty() &&
                                  !absl::StrContains(frame.function, "Py");
                         }) &&
             std::none_of(frames.end() - period, frames.end(), [](const Frame& frame) {
               return absl::StrContains(frame.function, "_PyEval");
             });
    }
  }
  return false;
}

int Suspicion(const std::vector<Frame>& frames, Kind kind) {
  static const Pattern waiting(
      R"((?i)wait|poll|select|sleep|futex|pause|park|idle|kevent|mach_msg|workq|accept|recv|acquire|)"
      R"((?:^|[_.])(?:read|readline|readinto|get|join|worker|syscall)$)");
  constexpr int kFaulted = 4, kInTest = 2, kBusy = 1;
  const bool faulted = KindOfFrames(frames) != Kind::kUnknown ||
                       std::ranges::count(frames, "<signal handler called>", &Frame::function) > 0;
  const bool busy = !frames.empty() && !waiting.FoundIn(frames.front().function);
  const bool in_test = !TestOfFrames(frames).empty();
  // In a hang it is the test's own thread that matters, and it is waiting too.
  if (kind == Kind::kTimeout)
    return (in_test ? kInTest : 0) +
           (busy && !absl::StartsWith(frames.front().function, "testing.") ? kBusy : 0);
  return (faulted ? kFaulted : 0) + (busy ? kInTest : 0) + (in_test ? kBusy : 0);
}

std::string TestOfFrames(const std::vector<Frame>& frames) {
  static const Pattern gtest(R"((\w+?)_(\w+)_Test(?:<.*>)?::TestBody)");
  static const Pattern go(R"(\.(Test[A-Z_]\w*))");
  for (const Frame& frame : frames) {
    if (frame.language == Language::kPython) {
      if (absl::StartsWith(frame.function, "test_")) return frame.function;
    } else if (frame.language == Language::kGo) {
      if (const auto match = go.Find(frame.function)) return std::string((*match)[1]);
    } else if (absl::StrContains(frame.function, "::TestBody")) {
      if (const auto match = gtest.Find(frame.function))
        return absl::StrCat((*match)[1], ".", (*match)[2]);
    }
  }
  return "";
}

bool IsExpectation(const Trace& trace, const std::vector<Frame>& frames) {
  if (trace.format == "rust") {
    const auto own = std::ranges::find_if(frames, [](const Frame& frame) {
      static const Pattern runtime(R"(^<*(?:std|core|alloc|__rustc|rust_begin_unwind)\b)");
      return !runtime.FoundIn(frame.function);
    });
    return absl::StartsWith(trace.message, "assertion ") &&
           (own == frames.end() || IsTestCode(*own));
  }
  if (trace.type.empty() || trace.kind == Kind::kTimeout) return false;
  static const Pattern verdict(
      R"((?:^|\.)(?:Failed|Skipped|SkipTest|XFailed|SystemExit|KeyboardInterrupt)$|ComparisonFailure|AssertionFailed|)"
      R"(^(?:org\.(?:opentest4j|junit|mockito|assertj)|junit|Xunit|NUnit|FluentAssertions)\.|AssertFailedException|JestAssertion)");
  if (verdict.FoundIn(trace.type) || absl::StartsWith(trace.message, "expect(")) return true;
  return absl::EndsWith(trace.type, "AssertionError") &&
         (frames.empty() || IsTestCode(frames.front()));
}

bool ReadLauncherException(Report& report) {
  Trace& trace = report.trace;
  if (trace.type.empty()) return true;
  if (absl::EndsWith(trace.type, "ChildFailedError") ||
      absl::EndsWith(trace.type, "ProcessRaisedException")) {
    return false;
  }
  static const Pattern child_died(
      R"((?:[Rr]eceived signal:|with signal|by signal:|died with <Signals\.) ?([A-Z][A-Za-z ]+))");
  const auto match =
      absl::StrContains(trace.message, "ignal") ? child_died.Find(trace.message) : std::nullopt;
  if (match && KindOfWords((*match)[1]) != Kind::kUnknown) {
    trace = {.kind = KindOfWords((*match)[1]), .format = "launcher", .message = trace.message};
    report.role = Role::kEcho;
  }
  return true;
}

bool IsSticky(const Trace& trace) {
  static const Pattern sticky(
      "device-side assert|illegal memory access|launch failure|misaligned address|illegal "
      "instruction|"
      "uncorrectable|hardware stack error|launch timed out|invalid program counter|"
      R"(error: [a-z -]*\.\.\.$)");  // As pytest's summary cuts it.
  return trace.kind == Kind::kGpuError && sticky.FoundIn(trace.message);
}

bool SameTest(absl::string_view a, absl::string_view b) {
  if (a.empty() || b.empty() || a == b) return !a.empty() && a == b;
  std::vector<absl::string_view> fewer = Words(a);
  std::vector<absl::string_view> more = Words(b);
  if (fewer.size() > more.size()) std::swap(fewer, more);
  return std::ranges::all_of(fewer, [&](auto word) { return std::ranges::count(more, word) > 0; });
}

std::string Letters(absl::string_view message) {
  std::string letters;
  for (const absl::string_view word : absl::StrSplit(message, ' ')) {
    if (std::ranges::none_of(word, absl::ascii_isdigit)) absl::StrAppend(&letters, word);
  }
  return letters;
}

}  // namespace crashdb
