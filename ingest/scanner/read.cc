#include "ingest/scanner/read.h"

#include <algorithm>
#include <span>

#include "ingest/scanner/header_reader.h"
#include "ingest/scanner/stack_reader.h"

namespace crashdb {
namespace {

using Hits = std::span<const LineHit>;

std::vector<Hits> HitsByLine(const Stream& stream) {
  std::vector<Hits> by_line(stream.lines.size());
  for (const LineHit& hit : stream.hits) {
    Hits& hits = by_line[hit.line];
    hits = {hits.empty() ? &hit : hits.data(), hits.size() + 1};
  }
  return by_line;
}

// In a run of test markers only those near its ends can matter to a crash, so the rest are not
// read.
void DropInnerMarkers(std::vector<Hits>& by_line, const Triggers& triggers) {
  constexpr size_t kKept = 2;
  std::vector<size_t> run;
  const auto end_run = [&] {
    for (size_t i = kKept; i + kKept < run.size(); ++i) by_line[run[i]] = {};
    run.clear();
  };
  for (size_t line = 0; line < by_line.size(); ++line) {
    if (by_line[line].empty()) continue;
    const auto is_marker = [&](const LineHit& hit) {
      return triggers[hit.literal].reach == Reach::kMarker;
    };
    if (std::ranges::all_of(by_line[line], is_marker)) {
      run.push_back(line);
    } else {
      end_run();
    }
  }
  end_run();
}

}  // namespace

void ReadStream(Stream& stream, const Triggers& triggers, std::vector<Report>& reports) {
  const Reader* tried = nullptr;
  size_t tried_at = 0;
  for (const LineHit& hit : stream.hits) {
    if (reports.size() >= kMaxReports) return;
    const Reader* reader = triggers[hit.literal].reader;
    if (reader == nullptr || stream.lines[hit.line].taken ||
        (reader == tried && hit.line == tried_at))
      continue;
    tried = reader;
    tried_at = hit.line;
    reader->read(stream, hit.line, reports);
  }

  std::vector<Hits> by_line = HitsByLine(stream);
  DropInnerMarkers(by_line, triggers);
  StackReader stacks(stream, triggers, reports);
  for (size_t at = 0; at < stream.lines.size() && reports.size() < kMaxReports; ++at) {
    for (const LineHit& hit : by_line[at]) stacks.Notice(triggers[hit.literal], at);
    if (stream.lines[at].taken || stacks.Read(at)) continue;
    const size_t before = reports.size();
    ReadHeaders(stream, at, by_line[at], triggers, reports);
    // Runners and launchers write into the middle of a stack; a new report or label ends it.
    const auto ends_stack = [](const Report& report) {
      return report.role <= Role::kBreakpoint && report.role != Role::kEcho;
    };
    if (std::any_of(reports.begin() + before, reports.end(), ends_stack)) stacks.Close();
  }
  stacks.Close();
}

}  // namespace crashdb
