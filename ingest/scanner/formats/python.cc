// Python's and IPython's tracebacks.
#include "ingest/scanner/formats/python.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/kinds.h"
#include "ingest/scanner/formats/location.h"
#include "signature/symbol.h"

namespace crashdb {
namespace {

constexpr size_t kNone = absl::string_view::npos;
constexpr absl::string_view kHeader = "Traceback (most recent call last)";

size_t Indent(absl::string_view line) {
  return line.size() - absl::StripLeadingAsciiWhitespace(line).size();
}

// pytest-timeout rules off its threads, and pytest and unittest their sections.
bool IsRule(absl::string_view line) {
  return line.size() > 20 && absl::StrContains("~+=", line.front()) &&
         line.back() == line.front() && line.find_first_not_of(line.front()) > 4 &&
         absl::StrContains(line, ' ');
}

bool ParseIPythonRow(absl::string_view line, Frame& frame) {
  static const Pattern pattern(
      R"(^(?:File (\S+):(\d+)|Cell In ?\[\d+\], line \d+|Input In \[\d+\]|(\S+\.py|<ipython-input\S+)(?: |$))(?:,? ?in (?:\w+\.)*(\w+|<\w+>|<cell line.*>))?)");
  const auto match = pattern.Find(line);
  if (!match) return false;
  const absl::string_view file = (*match)[1].empty() ? (*match)[3] : (*match)[1];
  const bool top_level = (*match)[4].empty() || absl::StartsWith((*match)[4], "<cell");
  frame = {.function = top_level ? "<module>" : std::string((*match)[4]),
           .file = file.empty() || file.front() == '<' ? "notebook" : Clipped(file, 500),
           .language = Language::kPython};
  absl::string_view number = (*match)[2];
  ConsumeNumber(number, frame.line);
  return true;
}

// The nearest line above `at` that is not blank; `at` if there is none.
size_t LineAbove(const Stream& stream, size_t at) {
  for (size_t i = at; i > 0 && at - i < 4; --i) {
    if (!absl::StripAsciiWhitespace(stream.lines[i - 1].text).empty()) return i - 1;
  }
  return at;
}

// The "Traceback" line above the row at `at`; `at` if there is none. PowerShell puts an error
// record between the two.
size_t FindHeader(const Stream& stream, size_t at) {
  for (size_t i = at; i > 0 && at - i < 10 && !stream.lines[i - 1].taken; --i) {
    const absl::string_view text = stream.lines[i - 1].text;
    if (absl::StrContains(text, kHeader) && !absl::StrContains(text, "CategoryInfo")) return i - 1;
  }
  return at;
}

// Reads rows and their source lines from `at`, and the exception line. Returns the last line.
size_t ReadRows(Stream& stream, size_t at, bool ipython, Trace& trace) {
  const size_t max_noise = ipython ? 30 : 8;
  if (ipython) ++at;
  if (at == stream.lines.size()) return at - 1;
  const size_t indent = Indent(stream.lines[at].text);
  std::vector<Frame> frames;
  size_t last = at;
  for (size_t i = at; i < stream.lines.size() && i <= last + max_noise; ++i) {
    Line& line = stream.lines[i];
    const absl::string_view text = absl::StripAsciiWhitespace(line.text);
    Frame frame;
    if (ipython ? ParseIPythonRow(line.text, frame)
                : ParsePythonRow(text, frame) == PythonRow::kTraceback) {
      frames.push_back(std::move(frame));
      last = i;
    } else if (absl::StartsWith(text, "[Previous line repeated") && !frames.empty()) {
      if (frames.size() < 8 * kMaxFrames)
        frames.insert(frames.end(), kMaxFrames / 4, Frame(frames.back()));
      last = i;
    } else if (!line.taken && Indent(line.text) <= indent && ParsePythonException(text, trace)) {
      line.taken = true;
      last = i;
      break;
    } else if (line.taken || absl::StrContains(text, kHeader) || IsRule(text)) {
      break;
    } else if (Indent(line.text) <= indent && !(stream.flattened && i == last + 1)) {
      continue;  // Another writer's line.
    }
    line.taken = true;
  }
  SetPythonFrames(std::move(frames), trace);
  return last;
}

void ReadTraceback(Stream& stream, size_t at, std::vector<Report>& reports) {
  // IPython puts the exception's type before the header, and has rows of its own.
  const size_t column = stream.lines[at].text.find(kHeader);
  const bool ipython = column != kNone &&
                       absl::EndsWith(stream.lines[at].text.substr(0, column), "  ") &&
                       !absl::EndsWith(stream.lines[at].text, ":");
  Frame first;
  if (!ipython && ParsePythonRow(absl::StripAsciiWhitespace(stream.lines[at].text), first) !=
                      PythonRow::kTraceback) {
    return;
  }
  const size_t header = ipython ? at : FindHeader(stream, at);
  Trace trace{.format = "python"};
  const size_t last = ReadRows(stream, at, ipython, trace);
  const bool raised = !trace.type.empty() || header != at;
  if (trace.frames.empty()) return;
  if (raised && trace.type.empty()) trace.kind = Kind::kException;  // Its end was cut off.
  // The members of an exception group follow it, each as a traceback of its own.
  if (absl::EndsWith(trace.type, "ExceptionGroup") &&
      absl::StrContains(stream.Text(last, 4), kHeader))
    return;

  Report report = ReportAt(raised ? Role::kCause : Role::kStack, stream, header, last);
  // The innermost frames say most, and they come last.
  if (constexpr size_t kTail = 14; last > header + kTail) {
    report.excerpt = ReportAt(Role::kCause, stream, last - kTail, last).excerpt;
  }
  report.trace = std::move(trace);
  const size_t above = LineAbove(stream, header);
  const Chain chain = ParseChain(stream.lines[above].text);
  if (raised && chain != Chain::kNone && !reports.empty() &&
      reports.back().trace.format == "python" && reports.back().stream == stream.name) {
    return JoinChain(reports.back(), std::move(report), chain);
  }
  const absl::string_view before =
      stream.lines[header].text.substr(0, stream.lines[header].text.find(kHeader));
  const bool logged = (above != header && IntroducesLogged(stream.lines[above].text)) ||
                      (header != at && IntroducesLogged(before));
  report.certainty = logged ? Certainty::kLogged : Certainty::kSurvivable;
  reports.push_back(std::move(report));
}

}  // namespace

PythonRow ParsePythonRow(absl::string_view line, Frame& frame) {
  constexpr absl::string_view kAfterFile = "\", line ";
  if (!absl::ConsumePrefix(&line, "File \"")) return PythonRow::kNone;
  const size_t end = line.find(kAfterFile);
  if (end == kNone) return PythonRow::kNone;
  const absl::string_view file = line.substr(0, end);
  line.remove_prefix(end + kAfterFile.size());
  if (!ConsumeNumber(line, frame.line) && !absl::ConsumePrefix(&line, "???"))
    return PythonRow::kNone;
  const bool comma =
      line.empty() || absl::ConsumePrefix(&line, ",");  // A SyntaxError has no function.
  if (!line.empty() && !absl::ConsumePrefix(&line, " in ")) return PythonRow::kNone;
  frame.file = Clipped(file, 500);
  // TVM writes its C++ frames in the same way.
  const absl::string_view name = line.substr(0, line.find(' '));
  if (absl::EndsWith(file, ".cc") || absl::EndsWith(file, ".h") || absl::EndsWith(file, ".cpp") ||
      absl::StrContains(name, "::")) {
    SetFunction(line, frame);
  } else {
    frame.function = name.empty() ? "<module>" : Clipped(name, 500);
    frame.language = Language::kPython;
  }
  return comma ? PythonRow::kTraceback : PythonRow::kFaulthandler;
}

bool ParsePythonException(absl::string_view line, Trace& trace) {
  const absl::string_view type = line.substr(0, line.find(':'));
  const absl::string_view name = absl::StripPrefix(SplitScope(type).name, "_");
  const auto in_name = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("._<>", c);
  };
  if (name.empty() || !std::ranges::all_of(type, in_name)) return false;
  const bool class_like =
      absl::ascii_isupper(name.front()) && std::ranges::any_of(name, absl::ascii_islower);
  if (!class_like &&
      !(absl::StrContains(type, '.') && (absl::EndsWith(name, "error") || name == "timeout"))) {
    return false;
  }
  trace.type = Clipped(type, 200);
  trace.message = Clipped(line.substr(std::min(line.size(), type.size() + 1)), 1000);
  trace.kind = KindOfException(trace.type, trace.message);
  return true;
}

void SetPythonFrames(std::vector<Frame> outermost_first, Trace& trace) {
  std::ranges::reverse(outermost_first);
  outermost_first.resize(std::min(outermost_first.size(), kMaxFrames));
  trace.frames = std::move(outermost_first);
}

Chain ParseChain(absl::string_view line) {
  if (absl::StrContains(line, "The above exception was the direct cause")) return Chain::kCause;
  return absl::StrContains(line, "During handling of the above exception") ? Chain::kContext
                                                                           : Chain::kNone;
}

void JoinChain(Report& first, Report second, Chain chain) {
  std::vector<Frame>& frames = first.trace.frames;
  const std::vector<Frame>& outer = second.trace.frames;
  // Raising anew in the handler wraps the first exception. Failing deeper in it is a new failure,
  // and so is a test's verdict.
  const bool rewrapped =
      !frames.empty() && !outer.empty() && frames.back().function == outer.front().function;
  if ((chain == Chain::kCause || rewrapped) && second.trace.kind != Kind::kAssertion) {
    frames.insert(frames.end(), outer.begin() + (rewrapped ? 1 : 0), outer.end());
    frames.resize(std::min(frames.size(), kMaxFrames));
  } else {
    first.trace = std::move(second.trace);
    first.excerpt = std::move(second.excerpt);
  }
  first.last_place = second.last_place;
}

Reader PythonReader() { return {{"\", line ", std::string(kHeader)}, ReadTraceback}; }

}  // namespace crashdb
