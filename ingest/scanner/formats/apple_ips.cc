// Apple's .ips reports. They are JSON, but a pasted one is often cut short and no longer parses, so
// its fields are found by pattern.
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/kinds.h"
#include "ingest/scanner/formats/location.h"

namespace crashdb {
namespace {

constexpr char kFaultingThread[] = "\"faultingThread\"";

// The text after `"key" :`; empty if there is none.
absl::string_view After(absl::string_view json, absl::string_view key) {
  const size_t at = json.find(absl::StrCat("\"", key, "\""));
  if (at == absl::string_view::npos) return "";
  json.remove_prefix(at + key.size() + 2);
  return json.substr(std::min(json.find_first_not_of(" :\n"), json.size()));
}

absl::string_view TextOf(absl::string_view json, absl::string_view key) {
  const absl::string_view value = After(json, key);
  return absl::StartsWith(value, "\"") ? value.substr(1, value.find('"', 1) - 1) : "";
}

int NumberOf(absl::string_view json, absl::string_view key, int missing) {
  absl::string_view value = After(json, key);
  ConsumeNumber(value, missing);
  return missing;
}

// The objects of the array that `json` starts with. The last may be cut short.
std::vector<absl::string_view> Objects(absl::string_view json) {
  std::vector<absl::string_view> objects;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < json.size() && (i == 0 || depth > 0); ++i) {
    const char c = json[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if ((c == '{' || c == '[') && ++depth == 2) objects.push_back(json.substr(i));
    if ((c == '}' || c == ']') && --depth == 1) objects.back().remove_suffix(json.size() - i - 1);
  }
  return objects;
}

void ReadIps(Stream& stream, size_t at, std::vector<Report>& reports) {
  if (!absl::StrContains(stream.lines[at].text, kFaultingThread)) return;
  // The exception comes shortly before this line, and the threads and images after it.
  const size_t first = at - std::min<size_t>(at, 12);
  size_t end = at + 1;
  while (end < stream.lines.size() && !absl::StrContains(stream.lines[end].text, kFaultingThread))
    ++end;
  const absl::string_view json = stream.Text(first, end - first);
  const absl::string_view exception = After(json, "exception");
  if (!absl::StartsWith(TextOf(exception, "type"), "EXC_")) return;

  Report report = ReportAt(Role::kSignal, stream, at, at);
  Trace& trace = report.trace;
  trace.format = "macos";
  trace.message =
      Clipped(absl::StrCat(TextOf(exception, "type"), " (", TextOf(exception, "signal"), ")"), 200);
  trace.kind = KindOfWords(trace.message);
  report.excerpt = trace.message + "\n";
  const std::vector<absl::string_view> threads = Objects(After(json, "threads"));
  const std::vector<absl::string_view> images = Objects(After(json, "usedImages"));
  const size_t faulting = NumberOf(json, "faultingThread", 0);
  absl::string_view frames = After(json, "lastExceptionBacktrace");
  if (frames.empty() && faulting < threads.size()) frames = After(threads[faulting], "frames");
  for (const absl::string_view row : Objects(frames)) {
    if (trace.frames.size() == kMaxFrames || !absl::EndsWith(row, "}")) break;
    Frame& frame = trace.frames.emplace_back();
    SetFunction(TextOf(row, "symbol"), frame);
    SetSource(TextOf(row, "sourceFile"), frame);
    SetAddress(NumberOf(row, "imageOffset", 0), frame);
    frame.line = NumberOf(row, "sourceLine", 0);
    frame.offset = NumberOf(row, "symbolLocation", 0);
    const size_t image = NumberOf(row, "imageIndex", -1);
    if (image < images.size())
      frame.module = Clipped(TextOf(images[image].substr(0, 2000), "name"), 500);
  }
  reports.push_back(std::move(report));
}

}  // namespace

// The second trigger only keeps the window open through the frames.
Reader AppleIpsReader() { return {{kFaultingThread, "\"imageIndex\""}, ReadIps, Reach::kFar}; }

}  // namespace crashdb
