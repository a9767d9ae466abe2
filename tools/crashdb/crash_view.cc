#include "tools/crashdb/crash_view.h"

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

}  // namespace

Json FramesJson(const Trace& trace) {
  Json frames = Json::array();
  for (const Frame& frame : trace.frames) {
    Json& row = frames.emplace_back(Json::object());
    row.get_ref<Json::object_t&>().reserve(4);
    row["function"] = OrNull(frame.function);
    row["module"] = OrNull(frame.module);
    row["file"] = OrNull(frame.file);
    row["line"] = frame.line > 0 ? Json(frame.line) : Json();
  }
  return frames;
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
