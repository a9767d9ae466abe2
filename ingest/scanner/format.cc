#include "ingest/scanner/format.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace crashdb {
namespace {

constexpr size_t kExcerptBytes = 2000;
constexpr size_t kExcerptLineBytes = 300;

absl::string_view WholeWords(absl::string_view text, size_t size) {
  if (text.size() <= size) return text;
  const size_t space = text.rfind(' ', size);
  return text.substr(0, space == absl::string_view::npos ? 0 : space);
}

}  // namespace

Reach ReachOf(const Header& header) {
  const Role role = header.role;
  // CTest's tests are whole programs, so its lines must not hide the last marker inside one.
  const bool is_suite = absl::string_view(header.format) == "ctest";
  if ((role == Role::kTestStarted || role == Role::kTestPassed) && !is_suite) return Reach::kMarker;
  if (role == Role::kTestSection || role <= Role::kBreakpoint) return Reach::kReport;
  return Reach::kLine;
}

Report ReportAt(Role role, const Stream& stream, size_t first, size_t last) {
  const Line& line = stream.lines[first];
  Report report{.role = role,
                .stream = stream.name,
                .line = line.number,
                .offset = line.offset,
                .place = line.place,
                .last_place = stream.lines[last].place};
  if (role > Role::kOtherStack) return report;
  for (size_t i = first; i <= last && report.excerpt.size() < kExcerptBytes; ++i) {
    AddToExcerpt(report.excerpt, stream.lines[i].text);
  }
  return report;
}

void AddToExcerpt(std::string& excerpt, absl::string_view line) {
  if (excerpt.size() >= kExcerptBytes || line.empty()) return;
  absl::StrAppend(&excerpt, WholeWords(line, kExcerptLineBytes),
                  line.size() > kExcerptLineBytes ? " ...\n" : "\n");
}

std::string Clipped(absl::string_view text, size_t size) {
  return std::string(WholeWords(absl::StripAsciiWhitespace(text), size));
}

}  // namespace crashdb
