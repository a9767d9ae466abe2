#include "support/sieve.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace crashdb {
namespace {

constexpr int kHashBits = 16;

uint32_t Load(const char* bytes) {
  uint32_t gram = 0;
  std::memcpy(&gram, bytes, sizeof gram);
  return gram;
}

uint32_t Hash(uint32_t gram) { return (gram * 0x9E3779B1U) >> (32 - kHashBits); }

// Of the kMinLength bytes at `bytes`.
uint32_t HashKey(const char* bytes) {
  return Hash(Load(bytes) + (static_cast<uint8_t>(bytes[4]) * 0x85EBCA6BU));
}

// The most frequent literals are short, and are compared without a call.
bool HoldsAt(absl::string_view text, size_t at, const std::string& literal) {
  const size_t size = literal.size();
  const char* there = text.data() + at;
  return size <= text.size() - at && Load(there) == Load(literal.data()) &&
         Load(there + size - 4) == Load(literal.data() + size - 4) &&
         (size <= 8 || std::memcmp(there, literal.data(), size) == 0);
}

// Words and runs of one character are everywhere in logs; a change between letter cases, spaces and
// punctuation is not.
int Rarity(absl::string_view gram) {
  const auto group = [](char c) {
    if (absl::ascii_islower(c)) return 0;
    if (absl::ascii_isupper(c)) return 1;
    return absl::ascii_isdigit(c) ? 2 : 3 + static_cast<unsigned char>(c);
  };
  int rarity = 0;
  for (size_t i = 1; i < gram.size(); ++i) {
    if (group(gram[i]) != group(gram[i - 1])) rarity += gram[i - 1] == '_' ? 1 : 2;
    if (gram[i] == ' ' && absl::ascii_isalpha(gram[i - 1]) && i < 3) rarity += 2;
  }
  return rarity;
}

int RarestOffset(absl::string_view literal) {
  int best = 0;
  int best_rarity = -1;
  for (size_t at = 0; at + Sieve::kMinLength <= literal.size(); ++at) {
    const int rarity = std::min(Rarity(literal.substr(at, 4)), Rarity(literal.substr(at + 1, 4)));
    if (rarity > best_rarity) std::tie(best, best_rarity) = std::pair(at, rarity);
  }
  return best;
}

}  // namespace

Sieve::Sieve(std::vector<std::string> literals)
    : literals_(std::move(literals)), used_(1 << kHashBits), starts_(1 << kHashBits) {
  for (int literal = 0; literal < std::ssize(literals_); ++literal) {
    const int offset = RarestOffset(literals_[literal]);
    const char* key = literals_[literal].data() + offset;
    keys_.push_back({HashKey(key), offset, literal});
    used_[Hash(Load(key))] = used_[Hash(Load(key + 1))] = 1;
  }
  std::ranges::stable_sort(keys_, {}, &Key::hash);
  for (size_t i = keys_.size(); i > 0; --i) starts_[keys_[i - 1].hash] = i;
}

void Sieve::Verify(absl::string_view text, size_t at, size_t first, std::vector<Hit>& hits) const {
  const uint32_t hash = HashKey(text.data() + at);
  for (size_t i = starts_[hash] - 1; i < keys_.size() && keys_[i].hash == hash; ++i) {
    const Key& key = keys_[i];
    const std::string& literal = literals_[key.literal];
    const Hit hit{at - key.offset, key.literal};
    if (hit.at > at || !HoldsAt(text, hit.at, literal)) continue;
    // Hits come nearly in order.
    hits.push_back(hit);
    for (size_t k = hits.size() - 1;
         k > first && std::tie(hit.at, hit.literal) < std::tie(hits[k - 1].at, hits[k - 1].literal);
         --k) {
      std::swap(hits[k], hits[k - 1]);
    }
  }
}

void Sieve::Find(absl::string_view text, std::vector<Hit>& hits) const {
  const size_t first = hits.size();
  const uint8_t* used = used_.data();
  const auto try_key = [&](size_t at) {
    if (starts_[HashKey(text.data() + at)] != 0) Verify(text, at, first, hits);
  };
  // Candidates are gathered in a register, since a branch or a store for each would cost far more.
  constexpr size_t kStretch = 128;
  size_t start = 0;
  for (; start + kStretch + kMinLength <= text.size(); start += kStretch) {
    const char* stretch = text.data() + start;
    uint64_t candidates = 0;
#pragma GCC unroll 64
    for (size_t at = kStretch; at > 0; at -= 2) {
      candidates = 2 * candidates + used[Hash(Load(stretch + at - 1))];
    }
    for (; candidates != 0; candidates &= candidates - 1) {
      const size_t at = start + 2 * std::countr_zero(candidates);
      try_key(at);
      try_key(at + 1);
    }
  }
  for (; start + kMinLength <= text.size(); ++start) try_key(start);
}

size_t CountLines(absl::string_view text) {
  // A fixed count and a one-byte sum let the compiler use the baseline's vector instructions.
  constexpr size_t kStretch = 240;
  size_t lines = 0;
  for (; text.size() >= kStretch; text.remove_prefix(kStretch)) {
    uint8_t count = 0;
    const char* stretch = text.data();
#pragma GCC unroll 15
    for (size_t i = 0; i < kStretch; ++i) count += stretch[i] == '\n' ? 1 : 0;
    lines += count;
  }
  return lines + std::ranges::count(text, '\n');
}

}  // namespace crashdb
