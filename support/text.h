#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace crashdb {

// Returns well-formed UTF-8 with no NUL: each NUL and each bad sequence becomes U+FFFD.
std::string ValidUtf8(absl::string_view bytes);

// Returns `text` cut to at most `size` bytes, between characters, ending in "..." if it was cut.
std::string Shortened(absl::string_view text, size_t size);

// The part of a Unix or Windows path after its last separator.
absl::string_view BaseName(absl::string_view path);

}  // namespace crashdb
