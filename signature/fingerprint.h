#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "signature/crash.h"

namespace crashdb {

// What matching needs to know of a crash. Text is kept as hashes, with 0 for "none".
struct Fingerprint {
  struct Frame {
    uint32_t name = 0;   // The function's last part. Some tools print no more of an inlined one.
    uint32_t scope = 0;  // What stands before that.
    uint32_t file = 0;
    uint32_t module = 0;
    int page_offset = -1;
    bool helper = false;  // Many bugs die here, so it says little by itself.

    friend bool operator==(const Frame&, const Frame&) = default;
  };

  Kind kind = Kind::kUnknown;
  uint32_t type = 0;            // The exception's type.
  uint32_t detail = 0;          // The assertion's condition, or the codes in the message.
  uint32_t test = 0;            // Only where it is signed.
  std::vector<uint32_t> words;  // Of the masked message, where that is signed; sorted.
  std::vector<Frame> frames;    // Innermost first, without plumbing.
  // Whether the frames are a set with no order: a recursion's cycle, or the two sides of a race.
  bool unordered = false;

  friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
};

std::string EncodeFingerprint(const Fingerprint& fingerprint);
std::optional<Fingerprint> DecodeFingerprint(absl::string_view bytes);

}  // namespace crashdb
