#include "tools/crashdb/crash_view.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "support/text.h"

namespace crashdb {
namespace {

constexpr int kCallersShown = 6;

std::string FrameRow(size_t index, const Frame& frame, const FrameUse& use) {
  std::string place(BaseName(frame.file.empty() ? frame.module : frame.file));
  if (!frame.file.empty() && frame.line > 0) absl::StrAppend(&place, ":", frame.line);
  return absl::StrFormat("  %c %3d  %s%s%s", use.role == FrameUse::kSigned ? '*' : ' ', index,
                         use.name.empty() ? "??" : Shortened(use.name, 120),
                         place.empty() ? "" : "  ", place);
}

// Nearly all names need no escapes, and the library takes ten times as long to find that out.
void AppendField(absl::string_view key, absl::string_view value, std::string& json) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!value.empty() && std::ranges::all_of(value, is_plain)) {
    absl::StrAppend(&json, key, "\"", value, "\"");
  } else {
    absl::StrAppend(&json, key, value.empty() ? "null" : JsonText(std::string(value)));
  }
}

}  // namespace

std::string FramesJson(const Trace& trace) {
  std::string json = "[";
  for (const Frame& frame : trace.frames) {
    if (json.size() > 1) json += ',';
    AppendField(R"({"function":)", frame.function, json);
    AppendField(R"(,"module":)", frame.module, json);
    AppendField(R"(,"file":)", frame.file, json);
    absl::StrAppend(&json, R"(,"line":)", frame.line > 0 ? absl::StrCat(frame.line) : "null", "}");
  }
  return json += ']';
}

std::string StackText(const Trace& trace, const Signing& signing, bool explain) {
  constexpr absl::string_view kRoles[] = {"signed", "skipped", "not signed", "not signed"};
  std::string text;
  int callers = 0;
  int folded = 0;
  const auto end_fold = [&] {
    if (folded > 0)
      absl::StrAppend(&text, "         (", folded, folded == 1 ? " frame" : " frames",
                      " folded)\n");
    folded = 0;
  };
  for (size_t i = 0; i < trace.frames.size(); ++i) {
    const FrameUse& use = signing.uses[i];
    const bool shown = explain || use.role == FrameUse::kSigned ||
                       (use.role == FrameUse::kBelow && ++callers <= kCallersShown);
    if (!shown) {
      ++folded;
      continue;
    }
    end_fold();
    text += FrameRow(i, trace.frames[i], use);
    if (explain) {
      absl::StrAppend(&text, "  [", kRoles[use.role], use.reason.empty() ? "" : ": ", use.reason,
                      "]");
    }
    text += "\n";
  }
  end_fold();
  return Printable(text);
}

}  // namespace crashdb
