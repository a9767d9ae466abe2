#pragma once

#include <string>
#include <vector>

#include "signature/crash.h"
#include "signature/fingerprint.h"
#include "signature/rules.h"
#include "support/hash.h"

namespace crashdb {

// Goes up whenever a release changes signatures or fingerprints, in code or in the built-in rules.
inline constexpr int kSignerVersion = 1;

using Signature = Hash128;

// What the signer made of one frame.
struct FrameUse {
  enum Role {
    kSigned,    // Part of the signature.
    kSkipped,   // Plumbing, or nameless.
    kRepeated,  // Another turn of a recursion.
    kBelow,     // A caller below the signed frames.
  };
  Role role = kBelow;
  std::string name;          // Normalized; empty if the frame is nameless.
  absl::string_view reason;  // For people. It lives as long as the rules do.
};

struct Signing {
  Signature signature;
  std::string title;                    // "use-after-free in cache::evict_page"
  std::vector<std::string> top_frames;  // The signed frames' names, innermost first.
  std::vector<FrameUse> uses;           // One for each of the trace's frames.
  Fingerprint fingerprint;
  std::string hashed;  // The text whose hash is the signature.
  // Whether `test` mattered. If not, this signing holds for the same trace in any test.
  bool depends_on_test = false;
};

// A pure function of its arguments.
Signing Sign(const Trace& trace, absl::string_view test, const Rules& rules);

}  // namespace crashdb
