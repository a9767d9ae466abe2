// A failure's section in pytest's own layouts, long and short. The native one is Python's.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/location.h"
#include "ingest/scanner/formats/python.h"

namespace crashdb {
namespace {

bool IsSectionTitle(absl::string_view line) {
  static const Pattern title(R"(^_+ [A-Za-z].* _+$|^_{3,} [A-Za-z]\S* _{3,} )");
  return absl::StartsWith(line, "_") && title.FoundIn(line);
}

bool EndsSection(absl::string_view line) {
  return IsSectionTitle(line) || absl::StartsWith(line, "====") || absl::StartsWith(line, "----") ||
         absl::StartsWith(line, "Traceback (most");
}

// "path.py:12: in f" heads a short entry. "path.py:12: " or "path.py:12: KeyError" ends a long one,
// whose function is the first that its listing defines.
bool ParseEntry(absl::string_view line, absl::string_view defined, Frame& frame) {
  const size_t colon = line.find(':', 2);
  if (colon == absl::string_view::npos || line.front() == ' ') return false;
  const absl::string_view file = line.substr(0, colon);
  line.remove_prefix(colon + 1);
  if (!absl::EndsWith(file, ".py") && !absl::EndsWith(file, ".pyx") && !absl::StartsWith(file, "<"))
    return false;
  if (!ConsumeNumber(line, frame.line) || !absl::ConsumePrefix(&line, ":")) return false;
  const absl::string_view function =
      absl::ConsumePrefix(&line, " in ") ? line.substr(0, line.find(' ')) : defined;
  frame.function = function.empty() ? "<module>" : Clipped(function, 500);
  frame.file = Clipped(file, 500);
  frame.language = Language::kPython;
  return true;
}

absl::string_view DefinedFunction(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(absl::StripPrefix(line, ">"));
  absl::ConsumePrefix(&line, "async ");
  if (absl::ConsumePrefix(&line, "def ")) return line.substr(0, line.find('('));
  return "";
}

// Reads one exception of the section, from line `at`. Returns the line that ended it.
size_t ReadException(Stream& stream, size_t at, Report& report) {
  constexpr size_t kLongestListing = 2000;
  std::vector<Frame> frames;
  absl::string_view defined;
  size_t last = at;
  bool explained = false;  // The first "E" line names the exception.
  for (; at < stream.lines.size() && at < last + kLongestListing; ++at) {
    Line& line = stream.lines[at];
    absl::string_view text = line.text;
    if (line.taken || EndsSection(text) || ParseChain(text) != Chain::kNone) break;
    if (Frame frame; ParseEntry(text, defined, frame)) {
      frames.push_back(std::move(frame));
      defined = "";
      last = at;
    } else if (absl::ConsumePrefix(&text, "E ")) {
      if (explained) {  // The rest of the message may hold a native stack.
        line.text = text;
        continue;
      }
      explained = ParsePythonException(absl::StripAsciiWhitespace(text), report.trace) ||
                  absl::StartsWith(absl::StripLeadingAsciiWhitespace(text), "assert ");
      if (explained && report.trace.type.empty())
        ParsePythonException("AssertionError", report.trace);
      last = at;
    } else if (absl::StartsWith(text, "!!! Recursion detected") && !frames.empty()) {
      const auto turn = std::ranges::find(frames, frames.back());
      const std::vector<Frame> cycle(turn + 1, frames.end());
      for (int i = 0; i < 3; ++i) frames.insert(frames.end(), cycle.begin(), cycle.end());
      ParsePythonException("RecursionError: maximum recursion depth exceeded", report.trace);
    } else if (defined.empty()) {
      defined = DefinedFunction(text);
    }
    if (last == at || absl::StartsWith(text, ">")) AddToExcerpt(report.excerpt, line.text);
    line.taken = true;
    report.last_place = stream.lines[last].place;
  }
  SetPythonFrames(std::move(frames), report.trace);
  return at;
}

void ReadSection(Stream& stream, size_t at, std::vector<Report>& reports) {
  if (!IsSectionTitle(stream.lines[at].text) || at + 1 == stream.lines.size()) return;
  // Underscores also rule off other output, which must be left to the other formats.
  constexpr size_t kFirstEntryWithin = 400;
  size_t first = at + 1;
  const size_t end = std::min(stream.lines.size(), first + kFirstEntryWithin);
  for (Frame frame; first < end && !ParseEntry(stream.lines[first].text, "", frame); ++first) {
    if (EndsSection(stream.lines[first].text)) return;
  }
  if (first == end) return;

  std::optional<Report> whole;
  for (Chain chain = Chain::kNone; ++at < stream.lines.size();) {
    Report report = ReportAt(Role::kCause, stream, at, at);
    report.excerpt.clear();
    report.trace.format = "pytest";
    at = ReadException(stream, at, report);
    if (whole && !report.trace.type.empty())
      JoinChain(*whole, std::move(report), chain);
    else if (!report.trace.type.empty())
      whole = std::move(report);
    chain = at == stream.lines.size() ? Chain::kNone : ParseChain(stream.lines[at].text);
    if (chain == Chain::kNone) break;
  }
  if (whole) reports.push_back(std::move(*whole));
}

}  // namespace

Reader PytestReader() {
  return {{"____ ", "_ Test", "_ test_", "_ ERROR ", " _ _ \n"}, ReadSection, Reach::kFar};
}

}  // namespace crashdb
