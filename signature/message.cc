#include "signature/message.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace crashdb {
namespace {

// Past these, messages give advice or list values.
constexpr size_t kMessageWords = 16;
constexpr size_t kConditionWords = 5;

std::string FirstWords(absl::string_view text, size_t count) {
  std::vector<absl::string_view> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  words.resize(std::min(words.size(), count));
  return absl::StrJoin(words, " ");
}

Kind EffectiveKind(const Trace& trace) {
  if (trace.kind != Kind::kUndefinedBehavior) return trace.kind;
  if (absl::StrContains(trace.message, "null pointer")) return Kind::kSegfault;
  if (absl::StrContains(trace.message, "division by zero")) return Kind::kArithmetic;
  if (absl::StrContains(trace.message, "out of bounds")) return Kind::kBufferOverflow;
  return trace.kind;
}

std::string Condition(absl::string_view message, const RuleSet& rules) {
  static const Pattern delimited(
      R"(Assertion [`'"](.*)['"`] failed|Assertion failed: \((.*)\), function|)"
      R"(Assertion failed: (.*), file |^(.+) INTERNAL ASSERT FAILED|assertion failed: (.*))");
  if (const auto match = delimited.Find(message)) {
    for (int group = 1; group <= 5; ++group) {
      if (!(*match)[group].empty()) return FirstWords((*match)[group], 4 * kMessageWords);
    }
  }
  // Nothing marks where the condition of a CHECK ends and the program's own words begin.
  static const Pattern check(R"(Check failed: ?(.*?)(?: \(.* vs\. .*)?$)");
  const auto match = check.Find(message);
  return match ? FirstWords(Masked((*match)[1], rules), kConditionWords) : "";
}

std::string Codes(absl::string_view message, const RuleSet& rules) {
  std::set<std::string> codes;
  for (const Pattern& pattern : rules.codes) {
    for (size_t from = 0; from < message.size();) {
      const auto match = pattern.Find(message, from);
      if (!match) break;
      codes.insert(absl::AsciiStrToLower((*match)[0]));
      from = (*match)[0].end() - message.begin() + ((*match)[0].empty() ? 1 : 0);
    }
  }
  return absl::StrJoin(codes, " ");
}

}  // namespace

std::string Masked(absl::string_view text, const RuleSet& rules) {
  std::string masked(text);
  for (const Replacement& mask : rules.masks) mask.pattern.ReplaceAll(masked, mask.with);
  return masked;
}

Gist ReadGist(const Trace& trace, bool has_stack, const RuleSet& rules) {
  Gist gist{.kind = EffectiveKind(trace)};
  constexpr Kind kWorded[] = {Kind::kAssertion, Kind::kException, Kind::kPanic, Kind::kGpuError,
                              Kind::kUndefinedBehavior};
  const bool worded = !has_stack || std::ranges::count(kWorded, gist.kind) > 0;
  if (!worded && gist.kind != Kind::kTimeout) return gist;
  gist.detail = Condition(trace.message, rules);
  if (!gist.detail.empty()) return gist;
  gist.detail = Codes(trace.message, rules);
  if (worded) gist.masked = FirstWords(Masked(trace.message, rules), kMessageWords);
  return gist;
}

}  // namespace crashdb
