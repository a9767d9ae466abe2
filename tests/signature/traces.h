#pragma once

#include <string>
#include <vector>

#include "signature/sign.h"

namespace crashdb {

// Functions are innermost first.
inline Trace TraceOf(Kind kind, const std::vector<std::string>& functions,
                     const std::string& message = "") {
  Trace trace{.kind = kind, .message = message};
  for (const std::string& function : functions) trace.frames.push_back({.function = function});
  return trace;
}

inline Signing Signed(const Trace& trace, const std::string& test = "") {
  return Sign(trace, test, Rules::BuiltIn());
}

}  // namespace crashdb
