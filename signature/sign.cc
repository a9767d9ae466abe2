#include "signature/sign.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "signature/message.h"
#include "signature/stack.h"
#include "signature/symbol.h"
#include "support/text.h"

namespace crashdb {
namespace {

constexpr int kSignedFrames = 3;  // Not counting helpers.
constexpr size_t kMaxSignedFrames = 8;
constexpr size_t kSignedAddresses = 5;
constexpr size_t kFingerprintFrames = 24;

using Frames = std::vector<const JudgedFrame*>;

// The frames that a signature rests on.
struct Basis {
  Frames named;
  Frames nameless;  // Signed by module and page offset, where names say too little.
  bool cycle = false;

  bool empty() const { return named.empty() && nameless.empty(); }
  // The first frame that is no helper, else the first. Null if there is no name.
  const JudgedFrame* Blamed() const {
    const auto found = std::ranges::find(named, false, &JudgedFrame::helper);
    if (named.empty()) return nullptr;
    return found == named.end() || (*found)->name == "main" ? named.front() : *found;
  }
};

bool HasAddress(const JudgedFrame& frame) {
  return !frame.plumbing() && frame.name.empty() && frame.frame->page_offset >= 0;
}

Basis ChooseBasis(const std::vector<JudgedFrame>& frames, Kind kind) {
  Basis basis;
  if (kind == Kind::kStackOverflow) basis.named = FindCycle(frames);
  basis.cycle = !basis.named.empty();
  if (basis.cycle) return basis;
  int blamable = 0;
  for (const JudgedFrame& frame : frames) {
    if (blamable == kSignedFrames || basis.named.size() == kMaxSignedFrames) break;
    if (blamable == 0 && HasAddress(frame) && basis.nameless.size() < kSignedAddresses) {
      basis.nameless.push_back(&frame);
    }
    if (!frame.usable() || (!basis.named.empty() && basis.named.back()->name == frame.name))
      continue;
    basis.named.push_back(&frame);
    blamable += frame.helper() ? 0 : 1;
  }
  // Addresses change with every build, so they are signed only if the first name is far below the
  // fault, or is one that every stack has.
  const bool name_is_near =
      !basis.named.empty() && basis.named.front()->name != "main" && basis.nameless.size() <= 1;
  if (name_is_near) basis.nameless.clear();
  return basis;
}

// Whatever it is called, a function that asserts an index to be in range fails on what its caller
// hands it.
void MarkBoundsCheck(absl::string_view message, std::vector<JudgedFrame>& frames) {
  static const Pattern in_range(R"(\w <=? [\w.>()-]*(?i:size|len|count|capacity))");
  const auto first = std::ranges::find_if(frames, &JudgedFrame::usable);
  if (first == frames.end() || !first->reason.empty() || !in_range.FoundIn(message)) return;
  first->action = FrameRule::kContinue;
  first->reason = "checks an index for its callers";
}

// A crash inside a runtime is the runtime's own if the stack shows nobody else.
void CallOnReserve(std::vector<JudgedFrame>& frames) {
  if (std::ranges::any_of(frames, &JudgedFrame::usable)) return;
  for (JudgedFrame& frame : frames) {
    if (frame.action != FrameRule::kReserve || frame.name.empty()) continue;
    frame.action = FrameRule::kBlame;
    frame.reason = "plumbing, but the stack has nothing else";
  }
}

bool SignsTest(const Trace& trace, const Basis& basis, const RuleSet& rules) {
  return basis.empty() || std::ranges::any_of(rules.tests, [&](const TestRule& rule) {
           const auto is_signed = [&](const std::string& glob) {
             return std::ranges::any_of(basis.named, [&](const JudgedFrame* frame) {
               return MatchesGlob(glob, frame->name);
             });
           };
           return rule.kind.value_or(trace.kind) == trace.kind &&
                  (rule.functions.empty() || std::ranges::any_of(rule.functions, is_signed)) &&
                  (!rule.message || rule.message->FoundIn(trace.message));
         });
}

// A test without its parameters, which are often numbered or random.
std::string TestStem(absl::string_view test) {
  static const Pattern parameters(R"(\[.*\]$|/\d+$)");
  std::string stem(test);
  parameters.ReplaceAll(stem, "");
  std::ranges::replace(stem, '\\', '/');
  return stem;
}

// Python and JavaScript names are unqualified, so their file stands in for the scope.
absl::string_view Home(const JudgedFrame& frame) {
  const bool unqualified = frame.frame->language == Language::kPython;
  return unqualified && frame.name == "<module>" ? BaseName(frame.frame->file) : "";
}

uint32_t Short(absl::string_view text) {
  return text.empty() ? 0 : static_cast<uint32_t>(Hash64Of(text)) | 1U;
}

Fingerprint::Frame Print(const JudgedFrame& frame) {
  const ScopedName name = SplitScope(frame.name);
  const absl::string_view file = BaseName(frame.frame->file);
  return {.name = Short(name.name),
          .scope = Short(Home(frame).empty() ? name.scope : Home(frame)),
          .file = Short(file.substr(0, file.find('.'))),
          .module = Short(frame.module),
          .page_offset = frame.frame->page_offset,
          .helper = frame.helper()};
}

std::vector<Fingerprint::Frame> PrintStack(const std::vector<JudgedFrame>& frames) {
  std::vector<Fingerprint::Frame> prints;
  const JudgedFrame* last = nullptr;
  for (const JudgedFrame& frame : frames) {
    if (prints.size() == kFingerprintFrames) break;
    const bool repeats = last != nullptr && frame.usable() && frame.name == last->name;
    if (repeats || (!frame.usable() && !HasAddress(frame))) continue;
    prints.push_back(Print(frame));
    last = &frame;
  }
  return prints;
}

std::vector<uint32_t> PrintWords(absl::string_view masked) {
  std::vector<uint32_t> words;
  for (const absl::string_view word : absl::StrSplit(masked, ' ', absl::SkipEmpty())) {
    words.push_back(Short(word));
  }
  std::ranges::sort(words);
  return words;
}

std::string Title(const Trace& trace, const Basis& basis, absl::string_view test) {
  const bool typed = trace.kind == Kind::kException && !trace.type.empty();
  const absl::string_view type = SplitScope(trace.type).name;
  const bool vague =
      absl::EqualsIgnoreCase(type, "error") || absl::EqualsIgnoreCase(type, "exception");
  const absl::string_view what = typed ? (vague ? absl::string_view(trace.type) : type)
                                 : trace.kind == Kind::kUnknown ? "crash"
                                                                : KindName(trace.kind);
  absl::string_view where = test.empty() ? absl::string_view(trace.program) : test;
  if (const JudgedFrame* blamed = basis.Blamed()) {
    where = Home(*blamed).empty() ? absl::string_view(blamed->name) : Home(*blamed);
  } else if (!basis.nameless.empty() && !basis.nameless.front()->module.empty()) {
    where = basis.nameless.front()->module;
  }
  if (!where.empty()) return Shortened(absl::StrCat(what, " in ", where), 160);
  return Shortened(absl::StrCat(what, trace.message.empty() ? "" : ": ", trace.message), 100);
}

std::vector<FrameUse> Uses(const std::vector<JudgedFrame>& frames, const Basis& basis) {
  std::vector<FrameUse> uses;
  uses.reserve(frames.size());
  for (const JudgedFrame& frame : frames) {
    FrameUse use{.name = frame.name, .reason = frame.reason};
    if (std::ranges::count(basis.named, &frame) > 0) {
      use.role = FrameUse::kSigned;
      if (basis.cycle) use.reason = "part of the recursion";
    } else if (std::ranges::count(basis.nameless, &frame) > 0) {
      use = {FrameUse::kSigned, "", "has no name, so its module and page offset stand for it"};
    } else if (!frame.usable()) {
      use.role = FrameUse::kSkipped;
    } else if (std::ranges::count(basis.named, frame.name, &JudgedFrame::name) > 0) {
      use.role = FrameUse::kRepeated;
      use.reason = "repeats a signed frame";
    } else {
      use.reason = basis.cycle ? "outside the recursion" : "below the signed frames";
    }
    uses.push_back(std::move(use));
  }
  return uses;
}

}  // namespace

Signing Sign(const Trace& trace, absl::string_view test, const Rules& rules) {
  std::vector<JudgedFrame> frames = JudgeFrames(trace.frames, rules.set());
  // Where a heap runs out says nothing of what filled it.
  if (trace.kind != Kind::kOutOfMemory) CallOnReserve(frames);
  if (trace.kind == Kind::kAssertion) MarkBoundsCheck(trace.message, frames);
  const std::vector<JudgedFrame> related_frames = JudgeFrames(trace.related, rules.set());
  const Basis basis = ChooseBasis(frames, trace.kind);
  const JudgedFrame* related = ChooseBasis(related_frames, Kind::kUnknown).Blamed();
  const Gist gist = ReadGist(trace, !basis.empty(), rules.set());
  const absl::string_view type = SplitScope(trace.type).name;

  Signing signing{.uses = Uses(frames, basis),
                  .depends_on_test = SignsTest(trace, basis, rules.set())};
  std::string subject;  // What died: the test, else the program.
  if (signing.depends_on_test) {
    subject = test.empty() ? NormalizeModule(trace.program) : TestStem(test);
  }
  signing.title = Title(trace, basis, test.empty() ? "" : subject);

  // A race is the same whichever side was caught second.
  const bool race = trace.kind == Kind::kDataRace && !basis.named.empty();
  Frames hashed = race ? Frames{basis.Blamed()} : basis.named;
  if (race && related != nullptr) hashed.push_back(related);
  for (const JudgedFrame* frame : hashed) signing.top_frames.push_back(frame->name);
  if (race || basis.cycle) std::ranges::sort(hashed, {}, &JudgedFrame::name);

  Fingerprint& print = signing.fingerprint;
  print = {.kind = gist.kind,
           .type = Short(type),
           .detail = Short(gist.detail),
           .test = Short(subject),
           .words = PrintWords(gist.masked),
           .unordered = race || basis.cycle};
  if (print.unordered) {
    for (const JudgedFrame* frame : hashed) print.frames.push_back(Print(*frame));
  } else if (!basis.empty()) {
    print.frames = PrintStack(frames);
  }

  // Log text holds no newline, so no field can pass for another.
  const auto field = [&](absl::string_view tag, absl::string_view value) {
    if (!value.empty()) absl::StrAppend(&signing.hashed, tag, " ", value, "\n");
  };
  field("version", absl::StrCat(kSignerVersion));
  field("kind", KindName(gist.kind));
  field("type", type);
  field("detail", gist.detail);
  field("message", gist.masked);
  field("test", subject);
  for (const JudgedFrame* frame : basis.nameless) {
    field("address", absl::StrCat(frame->module, "+", absl::Hex(frame->frame->page_offset)));
  }
  for (const JudgedFrame* frame : hashed) {
    field("frame", frame->name);
    field("file", Home(*frame));
  }
  signing.signature = HashOf(signing.hashed);
  return signing;
}

}  // namespace crashdb
