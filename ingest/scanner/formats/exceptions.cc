// Exceptions of Java, .NET and JavaScript: a header, then "at" rows, innermost first. The header
// has no words of its own to sift for, so it is found from the rows.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/kinds.h"
#include "ingest/scanner/formats/location.h"

namespace crashdb {
namespace {

constexpr size_t kNone = absl::string_view::npos;

// .NET translates "at".
constexpr absl::string_view kAtWords[] = {"at ", "en ", "à ",  "bei ", "em ",   "in ",
                                          "w ",  "в ",  "於 ", "在 ",  "場所 ", "위치: "};

bool IsScript(absl::string_view place) {
  static const Pattern script(
      R"(^node:|\.(?:[cm]?[jt]sx?|vue)(?:\?\S*)?:\d|^<anonymous>|^\[eval\]|^native$|^index \d|^internal/)");
  return script.FoundIn(place);
}

// f (/app/x.js:9:50), or the place alone.
bool ParseJavaScript(absl::string_view text, Frame& frame) {
  absl::ConsumeSuffix(&text, " {");
  const size_t open = absl::EndsWith(text, ")") ? text.find(" (") : kNone;
  const absl::string_view place = open == kNone ? absl::StripPrefix(text, "async ")
                                                : text.substr(open + 2, text.size() - open - 3);
  if (!IsScript(place) || (open == kNone && absl::StrContains(place, '('))) return false;
  if (open != kNone) frame.function = Clipped(text.substr(0, open), 500);
  SetSource(place, frame);
  frame.language = Language::kJavaScript;
  return true;
}

// java.base/java.util.List.get(List.java:12), or Shop.Settings.Parse(String raw) in /src/S.cs:line
// 31
bool ParseMethod(absl::string_view text, Frame& frame) {
  const size_t open = text.find('(');
  const size_t close = text.find(')', open);
  if (close == kNone) return false;
  const absl::string_view name = text.substr(0, open);
  const absl::string_view inside = text.substr(open + 1, close - open - 1);
  if (!absl::StrContains(name, '.') || absl::StrContains(name.substr(0, name.find('[')), ' '))
    return false;
  frame.function = Clipped(name, 1000);
  const bool java = inside == "Native Method" || absl::StartsWith(inside, "Unknown Source") ||
                    (!absl::StrContains(inside, ' ') &&
                     (absl::StrContains(inside, ':') || absl::EndsWith(inside, ".java") ||
                      inside == "<generated>"));
  frame.language = java ? Language::kJava : Language::kDotnet;
  if (java && absl::StrContains(inside, '.')) SetSource(inside, frame);
  static const Pattern source(R"(^ \S+ (.+):\S+ (\d+))");
  if (const auto match = java ? std::nullopt : source.Find(text.substr(close + 1))) {
    frame.file = Clipped((*match)[1], 500);
    absl::string_view number = (*match)[2];
    ConsumeNumber(number, frame.line);
  }
  return true;
}

bool ParseRow(absl::string_view line, Frame& frame) {
  line = absl::StripAsciiWhitespace(line);
  const auto* at =
      std::ranges::find_if(kAtWords, [&](auto word) { return absl::ConsumePrefix(&line, word); });
  return at != std::end(kAtWords) && (ParseJavaScript(line, frame) || ParseMethod(line, frame));
}

// The last "--->" of a .NET line is the innermost exception.
bool ParseHeader(absl::string_view line, Trace& trace) {
  static const Pattern header(
      R"((?:^|[\s:\[])((?:[\w$]+\.)*(?:[A-Z][\w$]*)?(?:Exception|Error|Throwable|Failure|Warning))(?: \[\w+\]| \(\w+\))?(?: ?: (.*)|:?$))");
  static const Pattern any_class(
      R"(^(?:Exception in thread "[^"]*" |Caused by: )?([a-z]\w*(?:\.[\w$]+)*\.[A-Z][\w$]*)(?:: (.*)|:?$))");
  if (const size_t inner = line.rfind("---> "); inner != kNone) line.remove_prefix(inner + 4);
  line = absl::StripAsciiWhitespace(line);
  auto match = any_class.Find(line);
  if (!match) match = header.Find(line);
  if (!match) return false;
  trace.type = Clipped((*match)[1], 200);
  trace.message = Clipped((*match)[2], 1000);
  trace.kind = KindOfException(trace.type, trace.message);
  return true;
}

// The line above `at` that names the exception, past any further lines of its message.
size_t FindHeader(const Stream& stream, size_t at, Trace& trace) {
  constexpr size_t kLongestMessage = 20;
  for (size_t i = at; i > 0 && at - i < kLongestMessage && !stream.lines[i - 1].taken; --i) {
    if (ParseHeader(stream.lines[i - 1].text, trace)) return i - 1;
  }
  return at;
}

// Reads the rows from `at` and the chain of causes. Returns the last line.
size_t ReadChain(Stream& stream, size_t at, Trace& trace) {
  constexpr size_t kMaxNoise = 3;
  std::vector<Frame> enclosing;
  bool suppressed = false;
  size_t last = at;
  for (size_t i = at; i < stream.lines.size() && i <= last + kMaxNoise && !stream.lines[i].taken;
       ++i) {
    absl::string_view text = absl::StripAsciiWhitespace(stream.lines[i].text);
    int shared = 0;
    Trace other;
    if (Frame frame; ParseRow(text, frame)) {
      if (!suppressed && trace.frames.size() < kMaxFrames) trace.frames.push_back(std::move(frame));
    } else if (absl::ConsumePrefix(&text, "... ") && ConsumeNumber(text, shared)) {
      const size_t count = suppressed
                               ? 0
                               : std::min<size_t>({static_cast<size_t>(shared), enclosing.size(),
                                                   kMaxFrames - trace.frames.size()});
      const auto first = enclosing.end() - std::min<size_t>(shared, enclosing.size());
      trace.frames.insert(trace.frames.end(), first, first + count);
    } else if (absl::StartsWith(text, "Suppressed: ")) {
      suppressed = true;
    } else if (absl::StartsWith(text, "Caused by:") || absl::StartsWith(text, "[cause]: ")) {
      if (text == "Caused by:" && i + 1 < stream.lines.size()) {  // As Gradle writes it.
        stream.lines[i].taken = true;
        text = stream.lines[++i].text;
      }
      suppressed = suppressed && absl::StartsWith(stream.lines[i].text, "\t");
      if (!suppressed && ParseHeader(text, trace)) enclosing = std::exchange(trace.frames, {});
    } else if (!absl::StartsWith(text, "--- ") || absl::StartsWith(text, "--- FAIL")) {
      if (ParseHeader(text, other)) break;
      continue;
    }
    stream.lines[last = i].taken = true;
  }
  if (trace.frames.empty()) trace.frames = std::move(enclosing);
  return last;
}

Certainty CertaintyOf(const Stream& stream, size_t header, size_t last) {
  static const Pattern uncaught(
      R"(Exception in thread "main"|Unhandled [Ee]xception|Fatal error\.|FATAL EXCEPTION|(?m)^ *\^+$)");
  const size_t first = header - std::min<size_t>(header, 3);
  const absl::string_view above = stream.Text(first, header - first + 1);
  if (uncaught.FoundIn(above) || absl::StrContains(stream.Text(last, 12), "\nNode.js v"))
    return Certainty::kFatal;
  if (absl::StrContains(stream.lines[header].text, "Exception in thread \""))
    return Certainty::kSurvivable;
  const bool logged = header > 0 && !absl::StrContains(above, "<<< ") &&
                      IntroducesLogged(stream.lines[header - 1].text);
  return logged ? Certainty::kLogged : Certainty::kBare;
}

const char* FormatOf(Language language) {
  return language == Language::kJava ? "java" : language == Language::kDotnet ? "dotnet" : "node";
}

void ReadException(Stream& stream, size_t at, std::vector<Report>& reports) {
  Frame first;
  if (!ParseRow(stream.lines[at].text, first)) return;
  Trace trace{.format = FormatOf(first.language)};
  const size_t header = FindHeader(stream, at, trace);
  const size_t last = ReadChain(stream, at, trace);
  if (absl::EndsWith(trace.type, "Warning") || absl::EndsWith(first.function, ".dumpStack")) return;
  Report report = ReportAt(trace.type.empty() ? Role::kStack : Role::kCause, stream, header, last);
  report.certainty = CertaintyOf(stream, header, last);
  report.trace = std::move(trace);
  stream.lines[header].taken = true;
  reports.push_back(std::move(report));
}

// Node's test runner in TAP: the error's fields, then "stack: |-" and rows without "at".
void ReadTap(Stream& stream, size_t at, std::vector<Report>& reports) {
  Trace trace{.format = "node", .type = "Error"};
  size_t last = at;
  for (Frame frame;
       last + 1 < stream.lines.size() && trace.frames.size() < kMaxFrames &&
       ParseJavaScript(absl::StripAsciiWhitespace(stream.lines[last + 1].text), frame);) {
    trace.frames.push_back(std::exchange(frame, {}));
    stream.lines[++last].taken = true;
  }
  if (trace.frames.empty()) return;
  size_t first = at;
  while (first > 0 && at - first < 40 &&
         !absl::StrContains(stream.lines[first - 1].text, "not ok "))
    --first;
  static const Pattern name(R"(\sname: '(\w+)')");
  static const Pattern error(R"re(\serror: (?:"([^"]*)"|'([^']*)'|\|-\n *(.*)))re");
  const absl::string_view fields = stream.Text(first, at - first + 1);
  if (const auto match = name.Find(fields)) trace.type = Clipped((*match)[1], 200);
  if (const auto match = error.Find(fields)) {
    trace.message = Clipped(std::max({(*match)[1], (*match)[2], (*match)[3]}), 1000);
  }
  trace.kind = KindOfException(trace.type, trace.message);
  reports.push_back(ReportAt(Role::kCause, stream, first, last));
  reports.back().trace = std::move(trace);
}

}  // namespace

Reader ExceptionReader() {
  return {{"\n\tat ",   " \tat ",    "\t\tat ", "   at ",   "\n  at ",  "\nat java.",
           "\nat org.", "\nat com.", ".java:",  ".js:1",    ".js:2",    ".js:3",
           ".js:4",     ".js:5",     ".js:6",   ".js:7",    ".js:8",    ".js:9",
           "(node:",    ".cs:line ", "   en ",  "   à ",    "   bei ",  "   em ",
           "   в ",     "   在 ",    "   於 ",  "   場所 ", "   위치: "},
          ReadException};
}

Reader TapReader() { return {{"stack: |"}, ReadTap}; }

}  // namespace crashdb
