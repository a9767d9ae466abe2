#include "ingest/scanner/fold/verdicts.h"

#include "ingest/scanner/fold/evidence.h"

namespace crashdb {
namespace {

constexpr int64_t kLastWords = 4;

void WeighPass(Death& death, const Report& pass, bool this_test) {
  const Report& head = death.head;
  // If the very test passed, then even a fatal report was of a child that was meant to die.
  if (this_test && head.role != Role::kEcho && !head.test.empty() && head.stream == pass.stream &&
      !death.is_memory_finding()) {
    death.retracted = true;
  } else if (head.certainty != Certainty::kFatal && !death.confirmed) {
    // An uncaught exception outside any test may be another program's than the tests'.
    const bool stranger = head.certainty == Certainty::kSurvivable && head.role == Role::kCause &&
                          head.test.empty() && pass.role == Role::kTestPassed;
    (stranger ? death.outlived : death.retracted) = true;
  }
}

void WeighFailedTest(Death& death, const Report& failure, bool this_test) {
  const Report& head = death.head;
  if (head.certainty == Certainty::kLogged || head.role == Role::kStack) return;
  if (this_test ||
      (head.certainty == Certainty::kSurvivable && SameTest(head.test, failure.test))) {
    death.confirmed = true;
    death.retracted = false;
  }
}

void WeighFailedStep(Death& death, const Report& failure) {
  constexpr int64_t kSoonAfter = 60;
  const Certainty certainty = death.head.certainty;
  const int64_t reach = certainty == Certainty::kSurvivable ? kSoonAfter : kLastWords;
  if (Gap(death, failure) <= reach && !death.retracted && certainty != Certainty::kNeedsStack) {
    death.confirmed = true;
  }
  if (failure.role == Role::kStepFailed) death.ended = true;
}

}  // namespace

void Weigh(Death& death, const Report& verdict, int64_t epoch) {
  const bool this_test =
      verdict.role <= Role::kTestSection && death.epoch == epoch && death.head.test == verdict.test;
  if (verdict.role <= Role::kTestSection) death.late_test.clear();
  switch (verdict.role) {
    case Role::kTestPassed:
    case Role::kTestsPassed:
      return WeighPass(death, verdict, this_test);
    case Role::kTestFailed:
    case Role::kTestSection:
      return WeighFailedTest(death, verdict, this_test);
    case Role::kTestsFailed:  // The session that it was in came to its end.
      if (death.outlived && !death.confirmed) death.retracted = true;
      return;
    case Role::kSuiteFailed:
    case Role::kStepFailed:
      return WeighFailedStep(death, verdict);
    default:
      return;
  }
}

void WeighEnding(Death& last, int64_t end) {
  // Node lists an error's own properties below its stack.
  const int64_t reach = last.head.trace.format == "node" ? kClose : kLastWords;
  if (last.head.certainty == Certainty::kBare && end - last.head.last_place <= reach) {
    last.confirmed = true;
  }
}

bool Stands(const Death& death, bool job_passed) {
  const Report& head = death.head;
  if (death.retracted) return false;
  // Only a panic's stack tells whether it was a test's own expectation.
  if (head.trace.format == "rust" && IsExpectation(head.trace, death.native.frames)) return false;
  if (head.role == Role::kStack) {
    return !job_passed &&
           (head.from_debugger || KindOfFrames(death.native.frames) != Kind::kUnknown);
  }
  return head.certainty == Certainty::kFatal || death.confirmed ||
         (head.certainty == Certainty::kSurvivable && !job_passed);
}

}  // namespace crashdb
