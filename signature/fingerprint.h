#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "signature/crash.h"

namespace crashdb {

// What matching needs to know of a crash. Text is kept as 64-bit hashes, with 0 for "none".
struct Fingerprint {
  struct Frame {
    uint64_t function = 0;
    uint64_t module = 0;
    int page_offset = -1;
    bool helper = false;  // Many bugs die here, so it says little by itself.

    friend bool operator==(const Frame&, const Frame&) = default;
  };

  Kind kind = Kind::kUnknown;
  uint64_t type = 0;          // The exception's type.
  uint64_t detail = 0;        // The assertion's text, or the codes in the message.
  uint64_t test = 0;          // Only where a rule signs with it.
  uint64_t related = 0;       // The blamed function of the related stack.
  std::vector<Frame> frames;  // From the blamed frame outward, without plumbing.

  friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
};

std::string EncodeFingerprint(const Fingerprint& fingerprint);
std::optional<Fingerprint> DecodeFingerprint(absl::string_view bytes);

}  // namespace crashdb
