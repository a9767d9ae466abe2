#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace crashdb {

// Returns valid UTF-8 in which known token shapes, credentials in URLs and headers, and the values
// of variables and flags named like secrets are "[redacted]". For log text, URLs and commands.
std::string Redact(absl::string_view text);

// Redact for short text that recurs, such as the names in a stack: it remembers what was clean.
void RedactName(std::string& name);

}  // namespace crashdb
