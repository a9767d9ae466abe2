#include "ingest/scanner/fold/joining.h"

#include "absl/strings/match.h"
#include "ingest/scanner/fold/evidence.h"

namespace crashdb {
namespace {

bool Differ(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() && a != b;
}

bool OtherTest(const Death& death, const Report& report) {
  return Differ(death.head.test, report.test) && !SameTest(death.head.test, report.test);
}

bool OneQuotesOther(const std::string& a, const std::string& b) {
  const std::string first = Letters(a);
  const std::string second = Letters(b);
  return !first.empty() && !second.empty() &&
         (absl::StrContains(first, second) || absl::StrContains(second, first));
}

// What a process leaks or does wrong while it dies says nothing new, and valgrind lists one
// process's leaks one by one.
bool ValgrindJoins(const Death& death, const Report& finding) {
  if (finding.trace.kind == Kind::kLeak) {
    return death.has_seen("valgrind") ||
           (death.head.stream == finding.stream && death.head.trace.format == "valgrind");
  }
  return death.head.trace.kind == Kind::kAssertion && Gap(death, finding) <= kClose;
}

}  // namespace

bool CauseJoins(const Death& death, const Report& cause) {
  const Trace& known = death.head.trace;
  const Trace& trace = cause.trace;
  if (death.ended || death.head.role >= Role::kEcho) return false;
  if (trace.format == "valgrind") return ValgrindJoins(death, cause);
  const int64_t gap = Gap(death, cause);
  if (gap > kNear || OtherTest(death, cause)) return false;
  const bool awaits_stack = known.kind == Kind::kGpuError && !death.has_stack();
  if (known.kind == trace.kind && (known.kind == Kind::kTimeout || awaits_stack)) {
    return !death.has_stack() || trace.frames.empty();
  }
  // MXNet and TVM put a second traceback into the message.
  if (absl::StartsWith(known.message, "Traceback (most recent")) return true;
  if (gap > kClose || death.is_memory_finding()) return false;
  // An exception that was printed, thrown again and never caught.
  if (trace.format == "terminate" && death.head.certainty == Certainty::kSurvivable &&
      death.has_seen("c10")) {
    return true;
  }
  return OneQuotesOther(known.message, trace.message) &&
         (!death.has_stack() || (gap <= 1 && trace.frames.empty() && known.format != trace.format));
}

bool SignalJoins(const Death& death, const Report& signal) {
  const Report& head = death.head;
  const int64_t gap = Gap(death, signal);
  const std::string& format = signal.trace.format;
  // Some handlers name the signal after the stack.
  if (head.role == Role::kStack) return gap <= kClose;
  if (head.role == Role::kEcho || Differ(head.pid, signal.pid) || OtherTest(death, signal)) {
    return false;
  }
  // The stack of an exception, which is printed again if it is thrown again.
  if (format == "c10") {
    return IsThrown(head.trace.kind) && gap <= (death.has_seen(format) ? kAdjacent : kClose);
  }
  const bool post_mortem = HasHabit(format, Habit::kPostMortem);
  if (head.certainty >= Certainty::kBare || (death.ended && !post_mortem)) return false;
  const bool restated = HasHabit(format, Habit::kRestatesStop) && !death.backtraced;
  if (death.has_seen(format) && death.has_stack() && !restated) return false;
  return gap <= (post_mortem ? kFar : kNear) && CanEndAs(head.trace, signal.trace.kind);
}

bool EchoJoins(const Death& death, const Report& echo) {
  const Report& head = death.head;
  const int64_t gap = Gap(death, echo);
  const std::string& format = echo.trace.format;
  if (head.role == Role::kStack) return gap <= kClose;
  if (death.retracted || (head.certainty >= Certainty::kBare && gap > kAdjacent)) return false;
  // A sanitizer's summary names its finding in other words; pytest's names the test.
  if (HasHabit(format, Habit::kSummarizes)) {
    return format == "sanitizer" && (death.is_memory_finding() || death.has_seen(format));
  }
  if (death.has_seen(format) && (!HasHabit(format, Habit::kSpeaksPerRank) || gap > kNear)) {
    return false;
  }
  if (HasHabit(format, Habit::kSawOnlyTheLoss)) {
    return head.certainty == Certainty::kFatal && !OtherTest(death, echo) &&
           !HasHabit(head.trace.format, Habit::kExitsInOrder);
  }
  // An exception that failed a test has left the process alive.
  if (head.trace.kind == Kind::kException && !head.test.empty() &&
      echo.trace.kind == Kind::kSegfault)
    return false;
  // A launcher kills the other ranks once one has died.
  const bool collateral = echo.trace.kind == Kind::kKilled && format != "shell" && gap <= kNear;
  const bool survived = head.certainty == Certainty::kSurvivable && gap > kNear;
  return collateral || (!survived && CanEndAs(head.trace, echo.trace.kind));
}

bool StackJoins(const Death& death, const Report& stack, bool labelled) {
  const int64_t gap = Gap(death, stack);
  const bool post_mortem = stack.from_debugger || HasHabit(stack.trace.format, Habit::kPostMortem);
  if (death.head.role == Role::kEcho || death.ended) return post_mortem && gap <= kFar;
  if (death.head.role == Role::kStack) return labelled && gap <= kClose;
  if (stack.from_debugger) return gap <= kFar && death.head.certainty < Certainty::kBare;
  if (!death.has_stack() && !death.formats.empty()) return gap <= kFar;
  return gap <= (labelled ? kNear : kClose);
}

}  // namespace crashdb
