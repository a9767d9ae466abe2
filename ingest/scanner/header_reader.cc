#include "ingest/scanner/header_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "ingest/scanner/formats/commands.h"
#include "ingest/scanner/formats/kinds.h"
#include "ingest/scanner/formats/location.h"

namespace crashdb {
namespace {

constexpr size_t kLongestHeader = 8 << 10;

bool IsDeath(Role role) { return role <= Role::kEcho; }
bool IsTestMarker(Role role) { return role >= Role::kTestStarted && role <= Role::kTestSection; }

// Whether the words at `column` are source code or a command, and not a program's output.
bool IsQuoted(absl::string_view line, size_t column) {
  const absl::string_view before = line.substr(0, column);
  static const Pattern code(
      R"(^\s*(?:\++ [^E+]|\$ |//|/\*|\* [^t]|\d+ +\| |[+-]\s*(?:#|//))|\b(?:echo|grep|egrep|printf|print\(|sed) |)"
      R"(^Commit message: |HEAD is now at |\.py::\S*\[[^\]]*$|)"
      R"([(,=\[]\s*[rfb]?'[^']*$)");
  return std::ranges::count(before, '"') % 2 == 1 || code.FoundIn(before);
}

// The kind that the match tells; nullopt if it must tell one and does not.
std::optional<Kind> KindOf(const Header& header, const Pattern::Match& match) {
  Kind kind = KindOfWords(match.Named("cause"));
  const absl::string_view status = match.Named("status");
  int signal = 0;
  if (absl::SimpleAtoi(match.Named("signal"), &signal)) kind = KindOfSignal(signal);
  if (!status.empty()) kind = KindOfStatus(status);
  if (kind == Kind::kUnknown) kind = header.kind;
  if (kind == Kind::kException) {
    kind = KindOfException(match.Named("type"), match.Named("message"));
  }
  const bool numbered = signal != 0 || !status.empty();
  if (kind == Kind::kUnknown && (numbered || header.role == Role::kEcho)) return std::nullopt;
  return kind;
}

std::optional<Report> ReadHeader(const Header& header, const Stream& stream, size_t at,
                                 size_t column) {
  // A header in a very long line is read from a little before its trigger.
  const size_t from = column > kLongestHeader ? column - kLongestHeader / 8 : 0;
  const absl::string_view line = stream.lines[at].text;
  const absl::string_view text =
      stream.Text(at, header.lines).substr(std::min(from, line.size()), 2 * kLongestHeader);
  const auto match = header.pattern.Find(text);
  if (!match || (*match)[0].data() > line.end()) return std::nullopt;
  const std::optional<Kind> kind =
      header.role <= Role::kDetail ? KindOf(header, *match) : Kind::kUnknown;
  if (!kind || (IsDeath(header.role) && IsQuoted(text, column - std::min(from, column))))
    return std::nullopt;

  const size_t lines = std::ranges::count((*match)[0], '\n');
  Report report = ReportAt(header.role, stream, at, at + lines);
  report.certainty = header.certainty;
  report.trace.kind = *kind;
  report.trace.format = header.format;
  report.trace.message = Clipped(match->Named("message"), 1000);
  report.test = Clipped(match->Named("test"), 300);
  report.thread = Clipped(match->Named("thread"), 30);
  absl::string_view number = match->Named("count");
  ConsumeNumber(number, report.count);
  if (header.role > Role::kDetail) return report;
  report.trace.type = Clipped(match->Named("type"), 200);
  report.trace.program = Clipped(match->Named("program"), 200);
  if (const absl::string_view command = match->Named("command"); !command.empty()) {
    report.trace.program = ProgramOfCommand(command);
  }
  if (IsDeath(header.role)) report.last_program = ProgramAbove(stream, at);
  report.pid = Clipped(match->Named("pid"), 30);
  SetFunction(match->Named("function"), report.named);
  SetSource(match->Named("file"), report.named);
  number = match->Named("line");
  ConsumeNumber(number, report.named.line);
  return report;
}

}  // namespace

void ReadHeaders(const Stream& stream, size_t at, std::span<const LineHit> hits,
                 const Triggers& triggers, std::vector<Report>& reports) {
  const Header* tried = nullptr;
  bool has_death = false;
  bool has_marker = false;
  for (const LineHit& hit : hits) {
    const Header* header = triggers[hit.literal].header;
    if (header == nullptr || header == std::exchange(tried, header)) continue;
    if ((has_death && IsDeath(header->role)) || (has_marker && IsTestMarker(header->role)))
      continue;
    std::optional<Report> report = ReadHeader(*header, stream, at, hit.column);
    if (!report) continue;
    has_death = has_death || IsDeath(header->role) || header->role == Role::kDetail;
    has_marker = has_marker || IsTestMarker(header->role);
    reports.push_back(std::move(*report));
  }
}

}  // namespace crashdb
