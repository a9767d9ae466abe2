#include "ingest/scanner/fold/conclude.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ingest/scanner/fold/evidence.h"
#include "ingest/scanner/fold/verdicts.h"
#include "signature/redact.h"
#include "signature/rules.h"
#include "signature/stack.h"
#include "signature/symbol.h"

namespace crashdb {
namespace {

// Equal for two reports of the same failure.
std::string Likeness(const Death& death) {
  constexpr size_t kFrames = 3;
  const Trace& trace = death.head.trace;
  std::string likeness = absl::StrCat(KindName(trace.kind), trace.type, "\n", death.head.named.file,
                                      death.head.named.line);
  const bool worded = !death.has_stack() || !death.is_memory_finding();
  if (worded) likeness += Letters(trace.message).substr(0, 60);
  size_t count = 0;
  for (const Death::Stack* stack : {&death.native, &death.interpreted}) {
    if (count > 0) break;
    for (const JudgedFrame& frame : JudgeFrames(stack->frames, Rules::BuiltIn().set())) {
      if (frame.plumbing()) continue;
      absl::StrAppend(&likeness, "\n", frame.name,
                      frame.name.empty() ? frame.frame->page_offset : 0);
      if (++count == kFrames) break;
    }
  }
  return likeness;
}

// Whether `later`, which is like `earlier`, is the same death and not the same failure again.
bool Repeats(const Death& earlier, const Death& later) {
  constexpr int64_t kSameMoment = 2000;
  const Report& a = earlier.head;
  const Report& b = later.head;
  if (!a.test.empty() && !b.test.empty() && !SameTest(a.test, b.test)) return false;
  if (a.stream != b.stream) return b.place - a.last_place <= kSameMoment;
  if (!a.pid.empty() && !b.pid.empty())
    return a.pid == b.pid || !(later.is_memory_finding() || b.role == Role::kEcho);
  return earlier.epoch == later.epoch ||
         (!a.test.empty() && b.role == Role::kCause && !earlier.ended && later.has_stack() &&
          later.native.frames.empty());
}

// A rank that died with the others but printed no stack, or a signal that a debugger saw again.
bool IsShadowOf(const Death& shadow, const Death& other) {
  const Trace& trace = shadow.head.trace;
  return !shadow.has_stack() && other.has_stack() && shadow.head.role != Role::kEcho &&
         shadow.epoch == other.epoch &&
         std::max(shadow.head.place - other.head.last_place,
                  other.head.place - shadow.head.last_place) <= kFar &&
         (shadow.head.role == Role::kSignal
              ? CanEndAs(other.head.trace, trace.kind)
              : trace.kind == other.head.trace.kind &&
                    Letters(trace.message) == Letters(other.head.trace.message));
}

// An assertion or a throw names its function, which inlining or stripping may have hidden.
void InsertNamed(Frame named, std::vector<Frame>& frames) {
  constexpr size_t kDeepest = 24;
  const std::string name = NormalizeFunction(named.function, Language::kNative);
  if (name.empty()) return;
  const std::vector<JudgedFrame> judged = JudgeFrames(frames, Rules::BuiltIn().set());
  const auto end = judged.begin() + std::min(judged.size(), kDeepest);
  const auto is_named = [&](const JudgedFrame& frame) {
    return SplitScope(frame.name).name == SplitScope(name).name;
  };
  if (std::any_of(judged.begin(), end, is_named)) return;
  const auto place = std::ranges::find(judged, false, &JudgedFrame::plumbing);
  frames.insert(frames.begin() + (place - judged.begin()), std::move(named));
}

void RedactAll(std::vector<Frame>& frames) {
  for (Frame& frame : frames) {
    for (std::string* text : {&frame.function, &frame.module, &frame.file}) RedactName(*text);
  }
}

}  // namespace

void KeepCrashes(std::vector<Death>& deaths, bool job_passed) {
  std::erase_if(deaths, [&](const Death& death) { return !Stands(death, job_passed); });
  if (deaths.size() < 2) return;
  // A bare backtrace beside a real report is someone's look into it.
  const auto is_bare = [](const Death& death) { return death.head.role == Role::kStack; };
  if (!std::ranges::all_of(deaths, is_bare)) std::erase_if(deaths, is_bare);

  constexpr size_t kNeighbours = 16;
  constexpr size_t kAlike = 64;
  absl::flat_hash_map<std::string, std::vector<size_t>> kept;  // By likeness.
  for (size_t i = 0; i < deaths.size(); ++i) {
    const auto first = deaths.begin() + (i - std::min(i, kNeighbours));
    const auto last = deaths.begin() + std::min(deaths.size(), i + kNeighbours);
    deaths[i].retracted =
        std::any_of(first, last, [&](const Death& other) { return IsShadowOf(deaths[i], other); });
    if (deaths[i].retracted) continue;
    std::vector<size_t>& alike = kept[Likeness(deaths[i])];
    const auto earlier =
        std::find_if(alike.end() - std::min(alike.size(), kAlike), alike.end(),
                     [&](size_t other) { return Repeats(deaths[other], deaths[i]); });
    deaths[i].retracted = earlier != alike.end();
    if (!deaths[i].retracted) {
      alike.push_back(i);
      continue;
    }
    Death& first_told = deaths[*earlier];
    first_told.head.last_place = deaths[i].head.last_place;
    if (first_told.interpreted.frames.empty()) first_told.interpreted = deaths[i].interpreted;
  }
  std::erase_if(deaths, [](const Death& death) { return death.retracted; });
}

void NameTest(Death& death) {
  std::string& test = death.head.test;
  if (!test.empty() && !absl::EndsWith(test, ".py")) return;
  std::string found = TestOfFrames(death.interpreted.frames);
  if (found.empty()) found = TestOfFrames(death.native.frames);
  if (!found.empty()) test = test.empty() ? found : absl::StrCat(test, "::", found);
  if (test.empty() || absl::EndsWith(death.late_test, "::" + test)) test = death.late_test;
}

Crash ToCrash(Death death) {
  Trace trace = std::move(death.head.trace);
  if (trace.kind == Kind::kUnknown || trace.kind == Kind::kAbort)
    Refine(trace, {.kind = KindOfFrames(death.native.frames)});
  if ((trace.kind == Kind::kUnknown || trace.kind == Kind::kSegfault) &&
      (IsRunawayRecursion(death.native.frames) || IsRunawayRecursion(death.interpreted.frames))) {
    trace.kind = Kind::kStackOverflow;
  }
  trace.frames = std::move(death.native.frames);
  InsertNamed(std::move(death.head.named), trace.frames);
  std::ranges::move(death.interpreted.frames, std::back_inserter(trace.frames));
  if (trace.program.empty()) trace.program = std::move(death.head.last_program);
  RedactAll(trace.frames);
  RedactAll(trace.related);
  trace.message = Redact(trace.message);
  for (std::string* name : {&trace.type, &trace.program, &death.head.test}) RedactName(*name);
  return {std::move(trace), std::move(death.head.test), death.head.line,
          Redact(death.head.excerpt)};
}

}  // namespace crashdb
