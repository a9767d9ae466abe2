#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace re2 {
class RE2;
}

namespace crashdb {

// An RE2 regular expression over bytes, so that ill-formed UTF-8 matches too. It is compiled on
// first use: a table of patterns costs nothing at start-up. Safe to share between threads.
class Pattern {
 public:
  static constexpr int kMaxGroups = 12;

  class Match {
   public:
    // Group 0 is the whole match. A group that took no part is empty.
    absl::string_view operator[](int group) const { return groups_[group]; }
    // The group written (?P<name>...); empty if there is none.
    absl::string_view Named(const char* name) const;

   private:
    friend class Pattern;
    const re2::RE2* regex_ = nullptr;
    std::array<absl::string_view, kMaxGroups> groups_;
  };

  // NOLINTNEXTLINE(google-explicit-constructor): tables write their patterns as literals.
  Pattern(const char* source);
  explicit Pattern(const std::string& source);

  // Why the expression does not compile; empty if it does.
  std::string Error() const;

  bool FoundIn(absl::string_view text) const;
  // The leftmost match that starts at or after `from`.
  std::optional<Match> Find(absl::string_view text, size_t from = 0) const;
  // `replacement` may refer to groups as \1.
  void ReplaceAll(std::string& text, const std::string& replacement) const;

 private:
  struct Lazy;
  const re2::RE2& Compiled() const;
  std::shared_ptr<Lazy> lazy_;
};

}  // namespace crashdb
