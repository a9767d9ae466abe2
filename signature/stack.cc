#include "signature/stack.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_replace.h"
#include "signature/symbol.h"

namespace crashdb {
namespace {

// Handlers are shallow. A cut deeper than this is an earlier signal or exception, still in
// progress.
constexpr size_t kDeepestCut = 40;

struct Verdict {
  std::string normalized;
  size_t rule;  // The first that matches; the number of rules if none does.
};

bool AnyMatches(const std::vector<std::string>& globs, absl::string_view text) {
  return !text.empty() && std::ranges::any_of(globs, [&](const std::string& glob) {
    return (glob[0] == '*' || glob[0] == text[0]) && MatchesGlob(glob, text);
  });
}

size_t FirstRule(const RuleSet& rules, FrameRule::Field field, absl::string_view text,
                 Language language) {
  const auto found = std::ranges::find_if(rules.frames, [&](const FrameRule& rule) {
    return rule.language.value_or(language) == language && AnyMatches(rule.globs[field], text) &&
           (field != FrameRule::kFile || !AnyMatches(rule.unless_file, text));
  });
  return found - rules.frames.begin();
}

Verdict Decide(const RuleSet& rules, FrameRule::Field field, const std::string& text,
               Language language) {
  const auto first = [&](FrameRule::Field by, absl::string_view value) {
    return FirstRule(rules, by, value, language);
  };
  if (field == FrameRule::kFunction) {
    const std::string name = NormalizeFunction(text, language);
    return {name, std::min(first(field, name),
                           first(FrameRule::kName, SnakeCase(SplitScope(name).name)))};
  }
  const std::string path = absl::StrReplaceAll(text, {{"\\\\", "/"}, {"\\", "/"}});
  if (field == FrameRule::kFile) return {"", first(field, path)};
  const std::string module = NormalizeModule(text);
  return {module, std::min(first(field, module), first(FrameRule::kModulePath, path))};
}

// The same few names fill most stacks, so each thread remembers its recent verdicts.
const Verdict& CachedVerdict(const RuleSet& rules, FrameRule::Field field, const std::string& text,
                             Language language) {
  constexpr size_t kMaxBytes = 4 << 20;
  struct Cache {
    uint64_t rules = 0;
    size_t bytes = 0;
    absl::flat_hash_map<std::string, Verdict> verdicts[FrameRule::kFieldCount][kLanguageCount];
  };
  thread_local Cache cache;
  if (cache.rules != rules.id || cache.bytes > kMaxBytes) cache = {.rules = rules.id};
  auto [entry, added] = cache.verdicts[field][static_cast<int>(language)].try_emplace(text);
  if (added) {
    entry->second = Decide(rules, field, text, language);
    cache.bytes += text.size() + 2 * sizeof(Verdict);
  }
  return entry->second;
}

JudgedFrame Judge(const Frame& frame, const RuleSet& rules) {
  JudgedFrame judged{.frame = &frame};
  size_t rule = rules.frames.size();
  const auto consult = [&](FrameRule::Field field, const std::string& text) -> std::string {
    if (text.empty()) return "";
    const Verdict& verdict = CachedVerdict(rules, field, text, frame.language);
    rule = std::min(rule, verdict.rule);
    return verdict.normalized;
  };
  const bool nearest_export = frame.offset >= kNearestExportOffset;
  if (!nearest_export) judged.name = consult(FrameRule::kFunction, frame.function);
  judged.module = consult(FrameRule::kModule, frame.module);
  consult(FrameRule::kFile, frame.file);
  if (rule < rules.frames.size()) {
    judged.action = rules.frames[rule].action;
    judged.reason = rules.frames[rule].why;
  } else if (judged.name.empty()) {
    judged.reason = nearest_export ? "only the nearest export, not its function" : "has no name";
  }
  return judged;
}

}  // namespace

std::vector<JudgedFrame> JudgeFrames(const std::vector<Frame>& frames, const RuleSet& rules) {
  std::vector<JudgedFrame> judged;
  judged.reserve(frames.size());
  size_t cut = 0;
  for (const Frame& frame : frames) {
    judged.push_back(Judge(frame, rules));
    if (judged.back().action == FrameRule::kCut && judged.size() <= kDeepestCut) {
      cut = judged.size() - 1;
    }
  }
  for (size_t i = 0; i < cut; ++i) {
    if (!judged[i].plumbing()) judged[i].reason = "runs after the failure";
    judged[i].action = FrameRule::kSkip;
  }
  return judged;
}

std::vector<const JudgedFrame*> FindCycle(const std::vector<JudgedFrame>& frames) {
  // A function of the cycle is met all along the stack; a leaf, even a recursive one, is not.
  struct Span {
    size_t first, last;
  };
  absl::flat_hash_map<absl::string_view, Span> spans;
  size_t longest = 0;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (!frames[i].usable()) continue;
    Span& span = spans.try_emplace(frames[i].name, Span{i, i}).first->second;
    span.last = i;
    longest = std::max(longest, span.last - span.first);
  }
  std::vector<const JudgedFrame*> cycle;
  for (size_t i = 0; i < frames.size() && longest > 0; ++i) {
    if (!frames[i].usable()) continue;
    const Span span = spans.at(frames[i].name);
    if (span.first == i && 2 * (span.last - span.first) >= longest) cycle.push_back(&frames[i]);
  }
  std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, &JudgedFrame::name));
  return cycle;
}

}  // namespace crashdb
