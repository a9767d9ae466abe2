// XXH3 hashes. They are the same on every machine and in every release, so they may be stored.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"

struct XXH3_state_s;

namespace crashdb {

// XXH3-128 in its canonical byte order.
struct Hash128 {
  std::array<unsigned char, 16> bytes{};

  // The inverse of Bytes().
  static Hash128 FromBytes(absl::string_view bytes);

  absl::string_view Bytes() const {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  std::string Hex() const;

  friend auto operator<=>(const Hash128&, const Hash128&) = default;
  template <typename State>
  friend State AbslHashValue(State state, const Hash128& hash) {
    return State::combine_contiguous(std::move(state), hash.bytes.data(), hash.bytes.size());
  }
};

Hash128 HashOf(absl::string_view bytes);
uint64_t Hash64Of(absl::string_view bytes);

// HashOf for bytes that arrive in pieces.
class Hasher {
 public:
  Hasher();
  void Add(absl::string_view bytes);
  // The hash of all bytes so far. More may be added afterwards.
  Hash128 Digest() const;

 private:
  struct Free {
    void operator()(XXH3_state_s* state) const;
  };
  std::unique_ptr<XXH3_state_s, Free> state_;
};

}  // namespace crashdb
