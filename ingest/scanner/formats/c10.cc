// The line by which PyTorch's exceptions introduce their stack. Their message stands above it.
#include "absl/strings/match.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/kinds.h"
#include "ingest/scanner/formats/location.h"

namespace crashdb {
namespace {

absl::string_view MessageAbove(const Stream& stream, size_t at) {
  static const Pattern advice(
      R"(^\s*(?:$|(?:CUDA|HIP) kernel errors|For debugging|Compile with|Search for|Device-side))");
  constexpr size_t kLongestAdvice = 7;
  for (size_t i = at; i > 0 && at - i < kLongestAdvice; --i) {
    const absl::string_view line = stream.lines[i - 1].text;
    if (!advice.FoundIn(line)) return absl::StrContains(line, "frame #") ? "" : line;
  }
  return "";
}

void ReadRaisedFrom(Stream& stream, size_t at, std::vector<Report>& reports) {
  static const Pattern raised(R"(Exception raised from (.+?) at (.*:\d+) \(most recent)");
  const auto match = raised.Find(stream.lines[at].text);
  if (!match) return;
  const absl::string_view message = MessageAbove(stream, at);
  Report report = ReportAt(Role::kSignal, stream, at, at);
  report.certainty = IntroducesLogged(message) ? Certainty::kLogged : Certainty::kSurvivable;
  report.trace = {
      .kind = KindOfException("", message), .format = "c10", .message = Clipped(message, 1000)};
  SetFunction((*match)[1], report.named);
  SetSource((*match)[2], report.named);
  reports.push_back(std::move(report));
}

}  // namespace

Reader C10Reader() { return {{"Exception raised from "}, ReadRaisedFrom}; }

}  // namespace crashdb
