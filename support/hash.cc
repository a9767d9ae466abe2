#include "support/hash.h"

#include <xxhash.h>

#include <algorithm>

#include "absl/strings/escaping.h"

namespace crashdb {
namespace {

Hash128 Canonical(XXH128_hash_t value) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, value);
  return {std::to_array(canonical.digest)};
}

}  // namespace

Hash128 Hash128::FromBytes(absl::string_view bytes) {
  Hash128 hash;
  std::copy_n(bytes.begin(), std::min(bytes.size(), hash.bytes.size()), hash.bytes.begin());
  return hash;
}

std::string Hash128::Hex() const { return absl::BytesToHexString(Bytes()); }

Hash128 HashOf(absl::string_view bytes) {
  return Canonical(XXH3_128bits(bytes.data(), bytes.size()));
}

uint64_t Hash64Of(absl::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

Hasher::Hasher() : state_(XXH3_createState()) { XXH3_128bits_reset(state_.get()); }

void Hasher::Add(absl::string_view bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

Hash128 Hasher::Digest() const { return Canonical(XXH3_128bits_digest(state_.get())); }

void Hasher::Free::operator()(XXH3_state_s* state) const { XXH3_freeState(state); }

}  // namespace crashdb
