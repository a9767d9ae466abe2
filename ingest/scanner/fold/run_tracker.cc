#include "ingest/scanner/fold/run_tracker.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "ingest/scanner/fold/evidence.h"
#include "signature/redact.h"
#include "support/pattern.h"
#include "support/timestamp.h"

namespace crashdb {
namespace {

constexpr size_t kMaxFailures = 1000;

std::optional<absl::Time> ReadTime(absl::string_view text) {
  if (int64_t seconds = 0; absl::SimpleAtoi(text, &seconds)) return absl::FromUnixSeconds(seconds);
  absl::Time time;
  if (absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) return time;
  const absl::StatusOr<absl::Time> typed = ParseTimestamp(text, absl::UnixEpoch());
  return typed.ok() ? std::optional(*typed) : std::nullopt;
}

}  // namespace

void RunTracker::ReadStart(absl::string_view head) {
  static const Pattern stamp(
      R"((?m)(?:^(?:\xEF\xBB\xBF)?\[?|\t|"[Tt]ime(?:stamp)?": ?")(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)|_bk;t=(\d{10}))");
  if (const auto match = stamp.Find(head))
    facts_.time = ReadTime(std::max((*match)[1], (*match)[2]));
}

void RunTracker::Add(const Report& report) {
  if (report.role >= Role::kCommit) return AddFact(report);
  switch (report.role) {
    case Role::kTestsPassed:
      passed_at_ = report.last_place;
      break;
    case Role::kJobStarted:
      is_job_ = true;
      break;
    case Role::kJobErrorMarked:
      error_marked_ = true;
      break;
    case Role::kJobEnded:
      if (verdict_ == Role::kJobStarted) verdict_ = report.role;
      break;
    case Role::kJobPassed:
    case Role::kJobFailed:
    case Role::kJobCancelled:
      verdict_ = report.role;
      break;
    case Role::kTestFailed:
    case Role::kTestSection:
    case Role::kTestsFailed:
    case Role::kSuiteFailed:
    case Role::kBuildFailed:
    case Role::kStepFailed:
      AddFailure(report);
      break;
    default:
      break;
  }
}

void RunTracker::AddFact(const Report& report) {
  // A job checks out its own repository before any other.
  const auto keep_first = [&](std::string& fact) {
    if (fact.empty()) fact = Redact(report.trace.message);
  };
  if (report.role == Role::kCommit) keep_first(facts_.commit);
  if (report.role == Role::kMergedHead) keep_first(merged_head_);
  if (report.role == Role::kMergedBase) keep_first(facts_.base);
  if (report.role == Role::kBranch) keep_first(facts_.branch);
  if (report.role == Role::kJobName) keep_first(facts_.job);
  if (report.role == Role::kTime && !facts_.time) facts_.time = ReadTime(report.trace.message);
}

void RunTracker::AddFailure(const Report& report) {
  failed_ = true;
  Event event{report.role, report.test.empty() ? report.trace.message : report.test, report.line,
              report.place};
  if (report.role == Role::kTestsFailed) {
    if (report.count > summary_count_)
      std::tie(summary_, summary_count_) = std::pair(event, report.count);
    return;
  }
  if (report.role == Role::kTestSection) event.role = Role::kTestFailed;
  if (failures_.size() == kMaxFailures) return;
  if (event.role != Role::kTestFailed || failed_tests_.insert(event.name).second)
    failures_.push_back(std::move(event));
}

bool RunTracker::JobPassed() const {
  return verdict_ == Role::kJobPassed || (verdict_ == Role::kJobEnded && !error_marked_);
}

Outcome RunTracker::Ending(bool crashed, int64_t end) const {
  if (verdict_ == Role::kJobCancelled) return Outcome::kUnknown;
  if (JobPassed()) return Outcome::kPassed;
  if (verdict_ != Role::kJobStarted || failed_ || error_marked_ || crashed) return Outcome::kFailed;
  constexpr int64_t kEpilogue = 8;
  return !is_job_ && passed_at_ >= 0 && end - passed_at_ <= kEpilogue ? Outcome::kPassed
                                                                      : Outcome::kUnknown;
}

std::vector<Failure> RunTracker::Unexplained(const std::vector<Death>& crashes) const {
  std::vector<Failure> unexplained;
  // The places of crashes and failed tests. Each can account for one failed suite and one step.
  std::vector<int64_t> causes;
  absl::flat_hash_set<absl::string_view> crashed_tests;
  for (const Death& crash : crashes) {
    causes.push_back(crash.head.place);
    crashed_tests.insert(crash.head.test);
    crashed_tests.insert(crash.alias);
    crashed_tests.insert(crash.consequences.begin(), crash.consequences.end());
  }
  std::vector<absl::string_view> failed_tests;
  const auto is_known = [](const auto& names, absl::string_view name) {
    return std::ranges::any_of(names,
                               [&](absl::string_view other) { return SameTest(name, other); });
  };
  constexpr size_t kMaxListed = 100;
  for (const Event& failure : failures_) {
    if (failure.role != Role::kTestFailed) continue;
    causes.push_back(failure.place);
    if (unexplained.size() == kMaxListed || crashed_tests.contains(failure.name)) continue;
    if (is_known(crashed_tests, failure.name) || is_known(failed_tests, failure.name)) continue;
    failed_tests.push_back(failure.name);
    unexplained.push_back({absl::StrCat(failure.name, " failed"), failure.line});
  }
  std::ranges::sort(causes);
  const auto has_cause = [&](int64_t from, int64_t to) {
    return std::ranges::lower_bound(causes, from) != std::ranges::upper_bound(causes, to);
  };
  int64_t step_start = 0;
  bool step_explained = false;
  for (auto failure = failures_.begin(); failure != failures_.end(); ++failure) {
    constexpr int64_t kLongBuildError = 300;
    bool explained = true;
    if (failure->role == Role::kSuiteFailed) {
      const auto next =
          std::ranges::find(failure + 1, failures_.end(), Role::kSuiteFailed, &Event::role);
      explained = crashed_tests.contains(failure->name) ||
                  has_cause(failure->place, next == failures_.end() ? INT64_MAX : next->place);
    } else if (failure->role == Role::kBuildFailed) {
      explained = step_explained || has_cause(failure->place - kLongBuildError, failure->place);
    } else if (failure->role == Role::kStepFailed) {
      explained = step_explained || has_cause(step_start, failure->place) ||
                  (step_start > 0 && failure->place - step_start < 3);
      step_start = failure->place + 1;
    }
    if (!explained) {
      unexplained.push_back(
          {failure->role == Role::kSuiteFailed ? failure->name + " failed" : failure->name,
           failure->line});
    }
    step_explained = failure->role != Role::kStepFailed && (step_explained || !explained);
  }
  if (unexplained.empty() &&
      std::cmp_greater(summary_count_, std::max(crashes.size(), failed_tests_.size()))) {
    unexplained.push_back(
        {absl::StrCat(summary_count_, " tests failed, not all of them named"), summary_.line});
  }
  return unexplained;
}

void RunTracker::Finish(const std::vector<Death>& crashes, int64_t end, ScanResult& result) {
  result.facts = facts_;
  if (!merged_head_.empty()) result.facts.commit = merged_head_;
  result.facts.outcome = Ending(!crashes.empty(), end);
  if (result.facts.outcome == Outcome::kPassed) return;
  result.unexplained = Unexplained(crashes);
  if (result.facts.outcome == Outcome::kFailed && crashes.empty() && result.unexplained.empty()) {
    result.unexplained.push_back({"the job failed", 1});
  }
  std::ranges::stable_sort(result.unexplained, {}, &Failure::line);
  for (Failure& failure : result.unexplained) failure.title = Redact(failure.title);
}

}  // namespace crashdb
