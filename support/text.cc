#include "support/text.h"

#include <unicode/utf8.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace crashdb {

std::string ValidUtf8(absl::string_view bytes) {
  std::string text;
  size_t copied = 0;
  for (size_t at = 0; at < bytes.size();) {
    const size_t start = at;
    UChar32 character = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
    U8_NEXT(bytes, at, bytes.size(), character);
    if (character > 0) continue;
    absl::StrAppend(&text, bytes.substr(copied, start - copied), "\uFFFD");
    copied = at;
  }
  absl::StrAppend(&text, bytes.substr(copied));
  return text;
}

std::string Shortened(absl::string_view text, size_t size) {
  if (text.size() <= size) return std::string(text);
  size_t end = size - std::min<size_t>(size, 3);
  while (end > 0 && U8_IS_TRAIL(text[end])) --end;
  return absl::StrCat(text.substr(0, end), "...");
}

absl::string_view BaseName(absl::string_view path) {
  size_t start = path.size();
  while (start > 0 && path[start - 1] != '/' && path[start - 1] != '\\') --start;
  return path.substr(start);
}

}  // namespace crashdb
