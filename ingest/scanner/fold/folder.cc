#include "ingest/scanner/fold/folder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ingest/scanner/fold/conclude.h"
#include "ingest/scanner/fold/evidence.h"
#include "ingest/scanner/fold/joining.h"

namespace crashdb {
namespace {

// How many deaths back a report may still belong: enough for the ranks of a large job to
// interleave.
constexpr size_t kRecent = 64;
constexpr size_t kMaxBytes = 48 << 20;

auto Recent(std::vector<Death>& deaths) {
  return deaths | std::views::reverse | std::views::take(kRecent);
}

size_t SizeOf(const std::vector<Frame>& frames) {
  size_t size = 0;
  for (const Frame& frame : frames)
    size += sizeof frame + frame.function.size() + frame.file.size() + frame.module.size();
  return size;
}

size_t SizeOf(const Death& death) {
  return sizeof death + death.head.excerpt.size() + death.head.trace.message.size() +
         SizeOf(death.native.frames) + SizeOf(death.interpreted.frames) +
         SizeOf(death.head.trace.related);
}

// Runners that print a failed suite's output below their verdict.
bool PrecedesOutput(const Report& report) {
  const std::string& format = report.trace.format;
  return format == "ctest" || format == "lit" || format == "nextest" || format == "bazel" ||
         format == "meson" || format == "gtest";
}

}  // namespace

void Folder::Add(Report report) {
  run_.Add(report);
  if (report.role >= Role::kTestStarted) {
    AddVerdict(report);
    return tests_.Add(report);
  }
  if (report.role <= Role::kSignal) at_breakpoint_ = false;
  if (report.role == Role::kCause && !ReadLauncherException(report)) return;
  // A death test's child is meant to die.
  if (absl::EndsWith(report.stream, "DEATH"))
    report.certainty = std::max(report.certainty, Certainty::kSurvivable);
  if (report.role <= Role::kEcho || report.role == Role::kStack) {
    if (report.role == Role::kEcho) return AddEcho(std::move(report));
    tests_.Situate(report);
  }
  if (report.role == Role::kCause) return AddCause(std::move(report));
  if (report.role == Role::kSignal) return AddSignal(std::move(report));
  if (report.role == Role::kDetail) return AddDetail(report);
  if (report.role == Role::kStack) return AddStack(std::move(report));
  AddLabel(std::move(report));
}

Death* Folder::Latest(const Report& report) {
  Death* unnamed = nullptr;
  for (Death& death : Recent(deaths_)) {
    if (death.head.stream == report.stream && (unnamed == nullptr || !report.stream.empty()))
      return &death;
    // Lines that escaped their prefix may be of any stream, and so may a tool's own.
    const bool compatible = absl::StartsWith(report.stream, death.head.stream) ||
                            absl::StartsWith(death.head.stream, report.stream);
    if (compatible && unnamed == nullptr) unnamed = &death;
  }
  return unnamed;
}

void Folder::Open(Report report) {
  if (!MakeRoom()) return;
  // The echo came first: a runner's verdict above the output, or a line that overtook it.
  if (!deaths_.empty() && deaths_.back().head.role == Role::kEcho && report.role < Role::kEcho &&
      report.certainty < Certainty::kBare) {
    Death& echo = deaths_.back();
    const bool is_suite = suite_ && suite_->offset == echo.head.offset;
    const bool overtook = Gap(echo, report) <= (echo.head.trace.format == "android" ? 100 : 2) &&
                          echo.head.trace.format != "shell";
    if ((is_suite || overtook) && CanEndAs(report.trace, echo.head.trace.kind)) {
      if (report.test.empty()) report.test = echo.head.test;
      Death explained{
          .formats = std::move(echo.formats), .alias = echo.head.test, .confirmed = true};
      deaths_.back() = std::move(explained);
    } else {
      deaths_.emplace_back();
    }
  } else {
    deaths_.emplace_back();
  }
  Death& death = deaths_.back();
  death.epoch = tests_.epoch();
  if (suite_ && report.role != Role::kEcho) {
    death.alias = suite_->test;
    death.formats.push_back(suite_->trace.format);
    if (report.test.empty()) report.test = suite_->test;
  }
  if (report.role == Role::kSignal || report.role == Role::kEcho)
    death.formats.push_back(report.trace.format);
  Report stack{.trace = {.frames = std::exchange(report.trace.frames, {})},
               .last_place = report.last_place};
  death.head = std::move(report);
  if (!stack.trace.frames.empty()) OfferStack(death, std::move(stack), nullptr);
}

bool Folder::MakeRoom() {
  if (deaths_.size() > kRecent) bytes_ += SizeOf(deaths_[deaths_.size() - kRecent]);
  if (full_ || (deaths_.size() < kMaxCrashes + kMaxCrashes / 4 && bytes_ < kMaxBytes))
    return !full_;
  // What is long past and does not count by now is let go.
  std::vector<Death> recent(std::make_move_iterator(deaths_.end() - kRecent),
                            std::make_move_iterator(deaths_.end()));
  deaths_.resize(deaths_.size() - kRecent);
  KeepCrashes(deaths_, /*job_passed=*/false);
  bytes_ = 0;
  for (const Death& death : deaths_) bytes_ += SizeOf(death);
  full_ = deaths_.size() > kMaxCrashes || bytes_ > kMaxBytes / 4 * 3;
  std::ranges::move(recent, std::back_inserter(deaths_));
  return !full_;
}

void Folder::AddCause(Report report) {
  if (IsSticky(report.trace)) {
    for (Death& death : Recent(deaths_)) {
      if (death.ended) break;
      if (death.head.trace.kind != Kind::kGpuError || death.head.stream != report.stream) continue;
      if (!death.has_stack()) return Absorb(death, std::move(report));
      // Its test failed, but only in consequence.
      if (!report.test.empty()) death.consequences.push_back(report.test);
      death.head.last_place = report.last_place;
      return;
    }
  }
  Death* death = Latest(report);
  if (death != nullptr && CauseJoins(*death, report)) {
    if (report.trace.kind == Kind::kLeak) report.trace = {};
    return Absorb(*death, std::move(report));
  }
  if (report.trace.format == "rust" || !IsExpectation(report.trace, report.trace.frames))
    Open(std::move(report));
}

void Folder::AddSignal(Report report) {
  Death* death = Latest(report);
  if (death != nullptr && SignalJoins(*death, report)) return Absorb(*death, std::move(report));
  // A debugger that was started to look into a stackless report.
  const auto earlier = std::ranges::find_if(Recent(deaths_), [&](const Death& other) {
    return !other.has_stack() && other.head.trace.kind == report.trace.kind &&
           Gap(other, report) <= 200 &&
           (report.trace.format == "gdb" || report.trace.format == "lldb" ||
            report.trace.format == "windbg" || report.trace.format == "systemd-coredump");
  });
  if (earlier == Recent(deaths_).end()) return Open(std::move(report));
  std::rotate(deaths_.begin() + (&*earlier - deaths_.data()),
              deaths_.begin() + (&*earlier - deaths_.data()) + 1, deaths_.end());
  deaths_.back().ended = false;
  Absorb(deaths_.back(), std::move(report));
}

Death* Folder::Explaining(const Report& echo) {
  if (!echo.test.empty()) {
    // A runner's closing summary repeats all its tests, however many.
    const absl::string_view last_word =
        absl::string_view(echo.test).substr(echo.test.find_last_of(":./") + 1);
    for (Death& death : deaths_ | std::views::reverse) {
      if (death.alias == echo.test || std::ranges::count(death.consequences, echo.test) > 0 ||
          (absl::EndsWith(death.head.test, last_word) && SameTest(death.head.test, echo.test) &&
           !death.retracted && death.head.certainty < Certainty::kLogged)) {
        return &death;
      }
    }
  }
  for (Death& death : Recent(deaths_)) {
    if (EchoJoins(death, echo)) return &death;
    if (std::ranges::count(death.formats, echo.trace.format) > 0) break;
  }
  return nullptr;
}

void Folder::AddEcho(Report report) {
  if (report.trace.format == "pytest" && IsExpectation(report.trace, {})) return;
  const bool ends_process = report.trace.format != "sanitizer" && report.trace.format != "pytest";
  const bool is_verdict = PrecedesOutput(report);
  const bool is_hearsay = report.trace.format == "exit-status" || report.trace.format == "launcher";
  if (is_verdict) suite_.reset();
  if (Death* death = Explaining(report)) {
    if (!report.test.empty() && death->alias.empty()) death->alias = report.test;
    death->ended = death->ended || ends_process;
    if (!ends_process && death->head.role != Role::kStack) report.trace.kind = Kind::kUnknown;
    Absorb(*death, std::move(report));
  } else {
    tests_.Situate(report);
    if (is_hearsay) report.certainty = Certainty::kSurvivable;
    if (is_verdict) suite_ = report;
    Open(std::move(report));
    if (!full_) deaths_.back().ended = ends_process;
  }
  if (ends_process) tests_.NextEpoch();
}

void Folder::AddDetail(const Report& report) {
  Death* death = Latest(report);
  if (death == nullptr || Gap(*death, report) > 12) return;
  Trace& trace = death->head.trace;
  Report detail = report;
  if (report.trace.format == "sanitizer") {
    absl::StrAppend(&trace.message, trace.message.size() < 60 ? ": " + report.trace.message : "");
  } else if (report.trace.format == "valgrind") {
    // Where the address lies tells what kind of invalid access it was.
    if (absl::StartsWith(trace.message, "Invalid ") && trace.kind == Kind::kSegfault)
      trace.kind = report.trace.kind;
    detail.trace.kind = Kind::kUnknown;
  } else if (report.trace.format == "android") {
    trace.message = report.trace.message;
    if (absl::StrContains(trace.message, "ssertion") ||
        absl::StrContains(trace.message, "heck failed"))
      trace.kind = Kind::kAssertion;
  }
  Absorb(*death, std::move(detail));
}

void Folder::AddLabel(Report report) {
  if (report.role == Role::kBreakpoint) at_breakpoint_ = true;
  if (report.role != Role::kBreakpoint) label_ = std::move(report);
}

void Folder::AddStack(Report report) {
  constexpr int64_t kLabelReach = 6;
  std::optional<Report> label = std::exchange(label_, std::nullopt);
  if (label && report.place - label->place > kLabelReach) label.reset();
  if (report.from_debugger && at_breakpoint_) return;
  Death* death = Latest(report);
  if (death == nullptr || !StackJoins(*death, report, label.has_value())) {
    if (label && label->role >= Role::kRelatedStack) return;
    Report head = report;
    head.trace.frames.clear();
    head.excerpt.clear();
    head.from_debugger = report.from_debugger || (label && label->trace.format != "go" &&
                                                  label->role == Role::kCrashedThread);
    Open(std::move(head));
    if (full_) return;
    death = &deaths_.back();
  }
  OfferStack(*death, std::move(report), label ? &*label : nullptr);
}

void Folder::AddVerdict(const Report& report) {
  constexpr int64_t kLastWords = 4;
  constexpr int64_t kSoonAfter = 60;
  const Role role = report.role;
  if (PrecedesOutput(report) && report.trace.format != "gtest") suite_.reset();
  if (role == Role::kSuiteFailed) suite_ = report;
  if (role >= Role::kStepFailed ||
      (role == Role::kTestsFailed && absl::StrContains(report.trace.format, "ctest")))
    suite_.reset();
  if (role > Role::kJobErrorMarked) return;
  for (Death& death : Recent(deaths_)) {
    const Report& head = death.head;
    const int64_t gap = Gap(death, report);
    const bool this_test =
        role <= Role::kTestSection && death.epoch == tests_.epoch() && head.test == report.test;
    if (role == Role::kTestPassed || role == Role::kTestsPassed) {
      // If the very test passed, then even a fatal report was of a child that was meant to die.
      const bool expected = this_test && !head.test.empty() && head.stream == report.stream &&
                            !death.is_sanitizer_finding();
      if (expected || (head.certainty != Certainty::kFatal && !death.confirmed))
        death.retracted = true;
    } else if (role == Role::kTestFailed || role == Role::kTestSection) {
      if (head.certainty != Certainty::kLogged && head.role != Role::kStack &&
          (this_test || (head.certainty == Certainty::kSurvivable && !death.confirmed &&
                         SameTest(head.test, report.test)))) {
        death.confirmed = true;
        death.retracted = false;
      }
    } else if (role == Role::kStepFailed || role == Role::kJobErrorMarked ||
               role == Role::kSuiteFailed) {
      const bool soon = gap <= (head.certainty == Certainty::kSurvivable ? kSoonAfter : kLastWords);
      if (soon && !death.retracted && head.certainty != Certainty::kNeedsStack &&
          role != Role::kJobErrorMarked)
        death.confirmed = true;
      if (role == Role::kStepFailed) death.ended = true;
    }
  }
  if (deaths_.empty()) return;
  Death& last = deaths_.back();
  // A shell's line overtakes the output that its dead child had buffered.
  const bool overtaken = role == Role::kTestStarted && last.head.trace.format == "shell" &&
                         last.head.test.empty() && Gap(last, report) <= 1;
  if (role == Role::kTestCrashed || overtaken) last.head.test = report.test;
}

ScanResult Folder::Finish(int64_t end) {
  // An exception that was pasted alone, or that the log ends with.
  if (!deaths_.empty() && deaths_.back().head.certainty == Certainty::kBare) {
    Death& last = deaths_.back();
    last.confirmed = last.confirmed ||
                     (!last.retracted &&
                      end - last.head.last_place <= (last.head.trace.format == "node" ? 12 : 4));
  }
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
