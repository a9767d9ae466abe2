#include "support/sieve.h"

#include <algorithm>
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
    const int rarest = RarestOffset(literals_[literal]);
    for (const int offset : {rarest, rarest + 1}) {
      grams_.push_back({Load(literals_[literal].data() + offset), offset, literal});
    }
  }
  std::ranges::sort(grams_, {}, [](const Gram& gram) { return Hash(gram.bytes); });
  for (size_t i = grams_.size(); i-- > 0;) {
    used_[Hash(grams_[i].bytes)] = 1;
    starts_[Hash(grams_[i].bytes)] = i;
  }
}

void Sieve::Verify(absl::string_view text, size_t at, std::vector<Hit>& hits) const {
  const uint32_t bytes = Load(text.data() + at);
  const uint32_t hash = Hash(bytes);
  for (size_t i = starts_[hash]; i < grams_.size() && Hash(grams_[i].bytes) == hash; ++i) {
    const Gram& gram = grams_[i];
    if (gram.bytes != bytes || at < static_cast<size_t>(gram.offset)) continue;
    if (absl::StartsWith(text.substr(at - gram.offset), literals_[gram.literal])) {
      hits.push_back({at - gram.offset, gram.literal});
    }
  }
}

void Sieve::Find(absl::string_view text, std::vector<Hit>& hits) const {
  const size_t first = hits.size();
  const uint8_t* used = used_.data();
  // Candidates are gathered without a branch, since a mispredicted one costs ten positions.
  constexpr size_t kStretch = 1024;
  uint16_t candidates[kStretch / 2 + 1];
  for (size_t start = 0; start + 4 <= text.size(); start += kStretch) {
    const char* stretch = text.data() + start;
    const size_t end = std::min(kStretch, text.size() - start - 3);
    size_t count = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < end; at += 2) {
      candidates[count] = at;
      count += used[Hash(Load(stretch + at))];
    }
    for (size_t i = 0; i < count; ++i) Verify(text, start + candidates[i], hits);
  }
  const auto place = [](const Hit& hit) { return std::pair(hit.at, hit.literal); };
  if (!std::ranges::is_sorted(hits.begin() + first, hits.end(), {}, place)) {
    std::ranges::sort(hits.begin() + first, hits.end(), {}, place);
  }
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
