// Finds hundreds of literals in one pass, at several gigabytes a second and with no vector code.
//
// Each literal's key is its five rarest-looking adjacent bytes. Wherever a key lies, one of its two
// 4-grams starts at an odd offset, so only every second position is hashed into a table. A hit
// there is looked up among the keys, and only then compared with the literals themselves.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace crashdb {

class Sieve {
 public:
  static constexpr size_t kMinLength = 5;
  static constexpr size_t kMaxLength = 64;

  struct Hit {
    size_t at;    // Where the literal starts.
    int literal;  // Its index.
  };

  // Each literal is from kMinLength to kMaxLength bytes long.
  explicit Sieve(std::vector<std::string> literals);

  // Appends every occurrence in `text`, ordered by place and then by index.
  void Find(absl::string_view text, std::vector<Hit>& hits) const;

  size_t length(int literal) const { return literals_[literal].size(); }

 private:
  struct Key {
    uint32_t hash;
    int offset;  // Within the literal.
    int literal;
  };

  // Adds the literals whose key is at `at`, keeping the hits from `first` on in order.
  void Verify(absl::string_view text, size_t at, size_t first, std::vector<Hit>& hits) const;

  std::vector<std::string> literals_;
  std::vector<uint8_t> used_;     // By hash: whether a 4-gram of a key has it.
  std::vector<uint16_t> starts_;  // By hash: one past the index of its first key; 0 if none.
  std::vector<Key> keys_;         // Ordered by hash.
};

// The number of '\n' in `text`.
size_t CountLines(absl::string_view text);

}  // namespace crashdb
