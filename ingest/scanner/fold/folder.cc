#include "ingest/scanner/fold/folder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ingest/scanner/fold/absorb.h"
#include "ingest/scanner/fold/conclude.h"
#include "ingest/scanner/fold/evidence.h"
#include "ingest/scanner/fold/joining.h"
#include "ingest/scanner/fold/verdicts.h"

namespace crashdb {
namespace {

// How many deaths back a report may still belong: enough for a large job's ranks to interleave.
constexpr size_t kRecent = 64;
constexpr size_t kMaxBytes = 48 << 20;

auto Recent(std::vector<Death>& deaths) {
  return deaths | std::views::reverse | std::views::take(kRecent);
}

size_t SizeOf(const std::vector<Frame>& frames) {
  size_t size = 0;
  for (const Frame& frame : frames) {
    size += sizeof frame + frame.function.size() + frame.file.size() + frame.module.size();
  }
  return size;
}

size_t SizeOf(const Death& death) {
  return sizeof death + death.head.excerpt.size() + death.head.trace.message.size() +
         SizeOf(death.native.frames) + SizeOf(death.interpreted.frames) +
         SizeOf(death.head.trace.related);
}

bool IsOfTest(const Death& death, const std::string& test) {
  const absl::string_view last_word = absl::string_view(test).substr(test.find_last_of(":./") + 1);
  return death.alias == test || death.consequences.contains(test) ||
         (absl::EndsWith(death.head.test, last_word) && SameTest(death.head.test, test) &&
          !death.retracted && death.head.certainty < Certainty::kLogged);
}

}  // namespace

void Folder::Add(Report&& report) {
  run_.Add(report);
  if (report.role >= Role::kTestStarted) {
    AddVerdict(report);
    return tests_.Add(report);
  }
  if (report.role <= Role::kSignal) at_breakpoint_ = false;
  if (report.role == Role::kCause && !ReadLauncherException(report)) return;
  // A death test's child is meant to die.
  if (absl::EndsWith(report.stream, "DEATH")) {
    report.certainty = std::max(report.certainty, Certainty::kSurvivable);
  }
  switch (report.role) {
    case Role::kCause:
      tests_.Situate(report);
      return AddCause(std::move(report));
    case Role::kSignal:
      tests_.Situate(report);
      return AddSignal(std::move(report));
    case Role::kEcho:
      return AddEcho(std::move(report));
    case Role::kDetail:
      return AddDetail(std::move(report));
    case Role::kStack:
      tests_.Situate(report);
      return AddStack(std::move(report));
    case Role::kBreakpoint:
      at_breakpoint_ = true;
      return;
    default:
      label_ = std::move(report);
  }
}

Death* Folder::Latest(const Report& report) {
  Death* related = nullptr;
  for (Death& death : Recent(deaths_)) {
    const std::string& stream = death.head.stream;
    if (death.retracted) continue;
    if (stream == report.stream && (related == nullptr || !stream.empty())) return &death;
    // Lines that escaped their prefix may be of any stream, and so may a tool's own.
    if (related == nullptr &&
        (absl::StartsWith(report.stream, stream) || absl::StartsWith(stream, report.stream))) {
      related = &death;
    }
  }
  return related;
}

void Folder::DropScriptErrors(const Report& report) {
  auto recent = Recent(deaths_);
  const auto stopped = std::ranges::find_if_not(recent, [](const Death& death) {
    return death.head.trace.format == "python" && !death.confirmed;
  });
  if (stopped == recent.end() || stopped->backtraced || Gap(*stopped, report) > kFar) return;
  if (stopped->has_seen("gdb") || stopped->has_seen("lldb")) {
    deaths_.resize(&*stopped - deaths_.data() + 1);
  }
}

bool Folder::CameFirst(const Death& echo, const Report& report) const {
  constexpr int64_t kTombstoneDelay = 100;
  if (echo.head.role != Role::kEcho || report.role >= Role::kEcho ||
      report.certainty >= Certainty::kBare || !CanEndAs(report.trace, echo.head.trace.kind)) {
    return false;
  }
  const std::string& format = echo.head.trace.format;
  const bool heads_suite =
      suite_ && suite_->offset <= echo.head.offset && echo.head.place - suite_->place <= kAdjacent;
  return heads_suite || (format != "shell" &&
                         Gap(echo, report) < (format == "android" ? kTombstoneDelay : kAdjacent));
}

Death* Folder::Open(Report&& report) {
  if (!MakeRoom()) return nullptr;
  Death death{.epoch = tests_.epoch()};
  if (!deaths_.empty() && CameFirst(deaths_.back(), report)) {
    death.formats = std::move(deaths_.back().formats);
    death.alias = deaths_.back().head.test;
    death.confirmed = true;
    deaths_.pop_back();
  }
  if (suite_ && report.role != Role::kEcho) {
    death.alias = suite_->test;
    death.See(suite_->trace.format);
  }
  if (report.test.empty()) report.test = death.alias;
  if (report.role == Role::kSignal || report.role == Role::kEcho) {
    death.See(report.trace.format);
  }
  Report stack{.trace = {.frames = std::exchange(report.trace.frames, {})},
               .last_place = report.last_place};
  death.head = std::move(report);
  if (!stack.trace.frames.empty()) OfferStack(death, std::move(stack), nullptr);
  return &deaths_.emplace_back(std::move(death));
}

bool Folder::MakeRoom() {
  if (deaths_.size() > kRecent) bytes_ += SizeOf(deaths_[deaths_.size() - kRecent]);
  if (full_ || (deaths_.size() < kMaxCrashes + kMaxCrashes / 4 && bytes_ < kMaxBytes))
    return !full_;
  // What is long past and does not count by now is let go.
  const auto first = deaths_.end() - std::min(deaths_.size(), kRecent);
  std::vector<Death> recent(std::make_move_iterator(first), std::make_move_iterator(deaths_.end()));
  deaths_.erase(first, deaths_.end());
  KeepCrashes(deaths_, /*job_passed=*/false);
  bytes_ = 0;
  for (const Death& death : deaths_) bytes_ += SizeOf(death);
  full_ = deaths_.size() > kMaxCrashes || bytes_ > kMaxBytes / 4 * 3;
  std::ranges::move(recent, std::back_inserter(deaths_));
  return !full_;
}

bool Folder::AddConsequence(Report& report) {
  for (Death& death : Recent(deaths_)) {
    if (death.ended) break;
    if (death.head.trace.kind != Kind::kGpuError || death.head.stream != report.stream) continue;
    if (!report.test.empty() && death.consequences.size() < kMaxCrashes)
      death.consequences.insert(report.test);
    death.head.last_place = report.last_place;
    if (!death.has_stack()) Absorb(death, std::move(report));
    return true;
  }
  return false;
}

void Folder::AddCause(Report&& report) {
  if (IsSticky(report.trace) && report.trace.format != "terminate" && AddConsequence(report))
    return;
  Death* death = Latest(report);
  const bool same_process =
      death != nullptr && (death->epoch == tests_.epoch() || death->head.stream != report.stream);
  if (same_process && CauseJoins(*death, report)) {
    if (report.trace.format == "valgrind") report.trace = {};
    return Absorb(*death, std::move(report));
  }
  if (report.trace.format == "rust" || !IsExpectation(report.trace, report.trace.frames)) {
    Open(std::move(report));
  }
}

void Folder::AddSignal(Report&& report) {
  const bool post_mortem = HasHabit(report.trace.format, Habit::kPostMortem);
  if (post_mortem) DropScriptErrors(report);
  Death* death = Latest(report);
  if (death != nullptr && SignalJoins(*death, report)) return Absorb(*death, std::move(report));
  // A debugger may have been started to look into a stackless report.
  for (Death& earlier : Recent(deaths_)) {
    if (!post_mortem || Gap(earlier, report) > kFar) break;
    if (earlier.has_stack() || earlier.retracted || earlier.head.trace.kind != report.trace.kind) {
      continue;
    }
    const auto at = deaths_.begin() + (&earlier - deaths_.data());
    std::rotate(at, at + 1, deaths_.end());
    deaths_.back().ended = false;
    return Absorb(deaths_.back(), std::move(report));
  }
  Open(std::move(report));
}

Death* Folder::Explaining(const Report& echo) {
  if (!echo.test.empty()) {
    // A runner's closing summary repeats all its tests, however many.
    for (Death& death : deaths_ | std::views::reverse) {
      if (IsOfTest(death, echo.test)) return &death;
    }
  }
  for (Death& death : Recent(deaths_)) {
    if (EchoJoins(death, echo)) return &death;
    if (death.has_seen(echo.trace.format)) break;
  }
  return nullptr;
}

void Folder::AddEcho(Report&& report) {
  if (IsExpectation(report.trace, {})) return;
  const bool ends_process = !HasHabit(report.trace.format, Habit::kSummarizes);
  const bool output_follows = HasHabit(report.trace.format, Habit::kOutputFollows);
  if (output_follows) suite_.reset();
  Death* death = Explaining(report);
  if (death == nullptr && IsSticky(report.trace) && AddConsequence(report)) return;
  if (death != nullptr) {
    if (death->alias.empty()) death->alias = report.test;
    if (!ends_process && death->head.role != Role::kStack) report.trace.kind = Kind::kUnknown;
    Absorb(*death, std::move(report));
  } else {
    tests_.Situate(report);
    if (HasHabit(report.trace.format, Habit::kHearsay)) report.certainty = Certainty::kSurvivable;
    if (output_follows) suite_ = report;
    death = Open(std::move(report));
  }
  if (!ends_process) return;
  if (death != nullptr) death->ended = true;
  tests_.NextEpoch();
}

void Folder::AddDetail(Report&& report) {
  Death* death = Latest(report);
  if (death != nullptr && Gap(*death, report) <= kClose) AbsorbDetail(*death, std::move(report));
}

void Folder::AddStack(Report&& report) {
  constexpr int64_t kLabelReach = 6;
  std::optional<Report> label = std::exchange(label_, std::nullopt);
  if (label && report.place - label->place > kLabelReach) label.reset();
  if (report.from_debugger && (at_breakpoint_ || IsDebuggersOwnStop(report.trace.frames))) return;
  if (report.from_debugger) DropScriptErrors(report);
  Death* death = Latest(report);
  if (death == nullptr || !StackJoins(*death, report, label.has_value())) {
    if (label && label->role >= Role::kRelatedStack) return;
    std::vector<Frame> frames = std::exchange(report.trace.frames, {});
    Report head = report;
    report.trace.frames = std::move(frames);
    head.excerpt.clear();
    death = Open(std::move(head));
  }
  if (death == nullptr) return;
  // Go calls any thread that prints its own stack running.
  if (label && label->role == Role::kCrashedThread && label->trace.format != "go")
    death->head.from_debugger = true;
  OfferStack(*death, std::move(report), label ? &*label : nullptr);
}

void Folder::AddVerdict(const Report& report) {
  const Role role = report.role;
  const bool output_follows = HasHabit(report.trace.format, Habit::kOutputFollows);
  if (role >= Role::kStepFailed || (output_follows && report.trace.format != "gtest"))
    suite_.reset();
  if (role == Role::kSuiteFailed) suite_ = report;
  if (role > Role::kStepFailed || deaths_.empty()) return;
  for (Death& death : Recent(deaths_)) Weigh(death, report, tests_.epoch());

  Death& last = deaths_.back();
  if (role == Role::kTestCrashed) last.head.test = report.test;
  // In the output below a runner's verdict, the test that died is the one that never ends.
  if (suite_ && last.head.role == Role::kEcho && suite_->offset == last.head.offset &&
      role <= Role::kTestFailed) {
    last.alias = suite_->test;
    last.head.test = role == Role::kTestStarted ? report.test : last.alias;
  }
  // Standard error overtakes the output that a dying process had buffered.
  if (role == Role::kTestStarted && last.head.test.empty() && Gap(last, report) < kAdjacent) {
    last.late_test = report.test;
  }
}

ScanResult Folder::Finish(int64_t end) {
  if (!deaths_.empty()) WeighEnding(deaths_.back(), end);
  KeepCrashes(deaths_, run_.JobPassed());
  ScanResult result;
  if (full_ || deaths_.size() > kMaxCrashes) {
    deaths_.resize(std::min(deaths_.size(), kMaxCrashes));
    result.limit_reached =
        absl::StrCat("only its first ", deaths_.size(), " crashes were read; divide the log");
  }
  for (Death& death : deaths_) NameTest(death);
  run_.Finish(deaths_, end, result);
  for (Death& death : deaths_) result.crashes.push_back(ToCrash(std::move(death)));
  std::ranges::stable_sort(result.crashes, {}, &Crash::line);
  return result;
}

}  // namespace crashdb
