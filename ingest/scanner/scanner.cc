#include "ingest/scanner/scanner.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ingest/scanner/fold/folder.h"
#include "ingest/scanner/read.h"
#include "ingest/scanner/unwrap/unwrap.h"
#include "ingest/scanner/window.h"

namespace crashdb {

class Scanner::State {
 public:
  explicit State(const Rules& rules)
      : triggers_(Triggers::For(rules)),
        cutter_(*triggers_, [this](const Window& window) { Read(window); }) {}

  void Feed(absl::string_view bytes) {
    constexpr size_t kHead = 512;
    head_.append(bytes.data(), std::min(bytes.size(), kHead - head_.size()));
    cutter_.Feed(bytes);
  }

  void AddMarker(Role role, absl::string_view test) {
    cutter_.Flush();
    if (role == Role::kTestStarted) test_ = std::string(test);
    const int64_t line = cutter_.line();
    folder_.Add({.role = role,
                 .test = test_,
                 .line = line,
                 .place = line + shift_,
                 .last_place = line + shift_});
  }

  ScanResult Finish() {
    cutter_.Flush();
    folder_.ReadStart(head_);
    ScanResult result = folder_.Finish(cutter_.line() + shift_);
    if (std::exchange(flooded_, false) && result.limit_reached.empty()) {
      result.limit_reached = absl::StrCat("it was read only until ", kMaxReports,
                                          " failure lines came within a megabyte; divide the log");
    }
    cutter_.Reset();
    folder_ = {};
    head_.clear();
    shift_ = 0;
    return result;
  }

 private:
  void Read(const Window& window) {
    if (flooded_ || folder_.full()) return;
    TextStore store;
    reports_.clear();
    Line last{.number = window.line, .place = window.line + shift_};
    for (Stream& stream : Unwrap(window, *triggers_, window.line + shift_, store)) {
      ReadStream(stream, *triggers_, reports_);
      last = std::max(last, stream.lines.back(),
                      [](const Line& a, const Line& b) { return a.place < b.place; });
    }
    flooded_ = reports_.size() >= kMaxReports;
    if (window.owned_to == UINT64_MAX) shift_ = last.place - last.number;
    std::vector<Report*> ordered;
    for (Report& report : reports_) {
      if (report.offset >= window.owned_from && report.offset < window.owned_to)
        ordered.push_back(&report);
    }
    std::ranges::stable_sort(ordered, {}, &Report::place);
    for (Report* report : ordered) folder_.Add(std::move(*report));
  }

  std::shared_ptr<const Triggers> triggers_;
  WindowCutter cutter_;
  Folder folder_;
  std::vector<Report> reports_;  // Of one window. Kept for its memory.
  std::string head_;
  std::string test_;
  bool flooded_ = false;
  int64_t shift_ = 0;  // How many lines unwrapping has added so far, or taken away.
};

Scanner::Scanner(const Rules& rules) : state_(std::make_unique<State>(rules)) {}
Scanner::~Scanner() = default;
Scanner::Scanner(Scanner&&) noexcept = default;
Scanner& Scanner::operator=(Scanner&&) noexcept = default;

void Scanner::Feed(absl::string_view bytes) { state_->Feed(bytes); }

void Scanner::BeginTest(absl::string_view name) { state_->AddMarker(Role::kTestStarted, name); }

void Scanner::EndTest(Outcome outcome) {
  state_->AddMarker(outcome == Outcome::kFailed ? Role::kTestFailed : Role::kTestPassed, "");
}

ScanResult Scanner::Finish() { return state_->Finish(); }

ScanResult ScanText(absl::string_view text, const Rules& rules) {
  Scanner scanner(rules);
  scanner.Feed(text);
  return scanner.Finish();
}

}  // namespace crashdb
