#include "ingest/scanner/fold/test_tracker.h"

namespace crashdb {

void TestTracker::Add(const Report& report) {
  constexpr size_t kMaxStreams = 4096;
  switch (report.role) {
    case Role::kTestStarted:
      if (running_.size() == kMaxStreams) running_.clear();
      running_[report.stream] = last_started_ = report.test;
      section_ = {};
      ++epoch_;
      break;
    case Role::kTestSection:
      section_ = {report.test, report.place};
      break;
    case Role::kTestOutput:
      section_.reported = true;
      break;
    case Role::kTestPassed:
      if (report.trace.format == "go") just_passed_ = {report.test, report.place};
      [[fallthrough]];
    case Role::kTestFailed:
    case Role::kTestsPassed:
    case Role::kTestsFailed:
    case Role::kSuiteFailed:
    case Role::kStepFailed:
      running_.erase(report.stream);
      last_started_.clear();
      section_ = {};
      break;
    default:
      break;
  }
}

void TestTracker::Situate(Report& report) {
  constexpr int64_t kLongestSection = 2000;
  constexpr int64_t kRightBelow = 12;
  const int64_t depth = report.place - section_.place;
  if (!section_.test.empty() && depth <= kLongestSection && report.role != Role::kEcho) {
    if (report.test.empty()) report.test = section_.test;
    const bool is_exception =
        report.role == Role::kCause && report.certainty != Certainty::kNeedsStack;
    if (!is_exception || report.certainty == Certainty::kFatal) return;
    if (section_.reported) {
      report.certainty = Certainty::kLogged;
    } else if (report.certainty == Certainty::kSurvivable || depth <= kRightBelow) {
      report.certainty = Certainty::kFatal;
      section_.reported = report.trace.format != "python";  // An exception group has several.
    }
    return;
  }
  if (!report.test.empty()) return;
  const auto found = running_.find(report.stream);
  report.test = found != running_.end() ? found->second : last_started_;
  // A goroutine that a test left behind panics after the test's verdict.
  if (report.test.empty() && report.place == just_passed_.place + 1)
    report.test = just_passed_.test;
}

}  // namespace crashdb
