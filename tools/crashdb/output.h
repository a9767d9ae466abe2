// Results go to stdout; progress and warnings go to stderr.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/strings/string_view.h"

namespace crashdb {

using Json = nlohmann::ordered_json;

// Returns `text` with no control characters but newline and tab, so that it cannot drive a
// terminal. All text from logs, repositories and users passes through here before it is printed.
std::string Printable(absl::string_view text);

// Writes to stdout as it is.
void Print(absl::string_view text);

// On one line, in ASCII.
std::string JsonText(const Json& value);

// Writes one line of JSON Lines.
void PrintJson(const Json& value);

// `text`, or null if it is empty.
Json OrNull(absl::string_view text);

// Writes "crashdb: `message`" to stderr, made printable.
void Warn(absl::string_view message);

}  // namespace crashdb
