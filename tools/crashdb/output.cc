#include "tools/crashdb/output.h"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "re2/re2.h"
#include "support/text.h"

namespace crashdb {

std::string Printable(absl::string_view text) {
  // C0 and C1 controls, and the marks that reverse the direction of text.
  static const RE2 controls(R"([\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}])");
  std::string printable = ValidUtf8(text);
  RE2::GlobalReplace(&printable, controls, "\uFFFD");
  return printable;
}

void Print(absl::string_view text) {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stdout);
}

std::string JsonText(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

void PrintJson(const Json& value) { Print(JsonText(value) + "\n"); }

Json OrNull(absl::string_view text) { return text.empty() ? Json() : Json(std::string(text)); }

void Warn(absl::string_view message) {
  std::fflush(stdout);
  std::fprintf(stderr, "crashdb: %s\n", Printable(message).c_str());
}

}  // namespace crashdb
