// What a crash's message says once its variable parts are masked.
#pragma once

#include <string>

#include "signature/crash.h"
#include "signature/rule_set.h"

namespace crashdb {

struct Gist {
  // The kind for telling bugs apart. It differs from the trace's where UBSan reports what other
  // builds die of: a null pointer, a division by zero.
  Kind kind = Kind::kUnknown;
  // What tells two failures of one function apart for certain: an assertion's condition, or codes.
  std::string detail;
  // The masked message. Where there is a stack, only for kinds whose message the program wrote: a
  // segfault's depends on who reported it.
  std::string masked;
};

Gist ReadGist(const Trace& trace, bool has_stack, const RuleSet& rules);

// `text` with the rules' masks applied.
std::string Masked(absl::string_view text, const RuleSet& rules);

}  // namespace crashdb
