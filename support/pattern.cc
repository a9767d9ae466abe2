#include "support/pattern.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "re2/re2.h"

namespace crashdb {

struct Pattern::Lazy {
  std::string source;
  std::once_flag once;
  std::optional<RE2> regex;
  std::atomic<bool> ready = false;  // Far cheaper to ask than `once`.
};

Pattern::Pattern(const char* source) : Pattern(std::string(source)) {}

Pattern::Pattern(const std::string& source) : lazy_(std::make_shared<Lazy>()) {
  lazy_->source = source;
}

const RE2& Pattern::Compiled() const {
  if (lazy_->ready.load(std::memory_order_acquire)) return *lazy_->regex;
  std::call_once(lazy_->once, [this] {
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    lazy_->regex.emplace(lazy_->source, options);
    lazy_->ready.store(true, std::memory_order_release);
  });
  return *lazy_->regex;
}

std::string Pattern::Error() const { return Compiled().error(); }

bool Pattern::FoundIn(absl::string_view text) const {
  return Compiled().Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

std::optional<Pattern::Match> Pattern::Find(absl::string_view text, size_t from) const {
  const RE2& regex = Compiled();
  std::array<re2::StringPiece, kMaxGroups> pieces;
  const int count = std::min(regex.NumberOfCapturingGroups() + 1, kMaxGroups);
  if (!regex.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, pieces.data(),
                   count)) {
    return std::nullopt;
  }
  Match match;
  match.regex_ = &regex;
  for (int i = 0; i < count; ++i) match.groups_[i] = {pieces[i].data(), pieces[i].size()};
  return match;
}

void Pattern::ReplaceAll(std::string& text, const std::string& replacement) const {
  RE2::GlobalReplace(&text, Compiled(), replacement);
}

absl::string_view Pattern::Match::Named(const char* name) const {
  for (const auto& [known, group] : regex_->NamedCapturingGroups()) {
    if (known == name && group < kMaxGroups) return groups_[group];
  }
  return {};
}

}  // namespace crashdb
