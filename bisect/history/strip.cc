#include "bisect/history/strip.h"

#include <algorithm>

namespace crashdb {

Strip LayStrip(const Lineage& line, const Timeline& timeline, std::optional<CommitIndex> culprit) {
  constexpr int kMostCells = 72;
  if (culprit && !line.Contains(*culprit)) culprit.reset();
  int32_t last = line.Rank(timeline.runs.back().commit);
  int32_t first = last;
  for (const Episode& episode : timeline.episodes) {
    first = std::min(first, line.Rank(episode.start.value_or(episode.first_commit)));
  }
  if (culprit) {
    first = std::min(first, line.Rank(*culprit));
    last = std::max(last, line.Rank(*culprit));
  }
  const int32_t lead_in = std::max(8, (last - first) / 8);
  first = std::min(first, std::max(first - lead_in, line.Rank(timeline.runs.front().commit)));

  Strip strip{.commits_per_cell = (last - first) / kMostCells + 1};
  const auto cell_at = [&](int32_t rank) { return (rank - first) / strip.commits_per_cell; };
  const auto cell_of = [&](CommitIndex commit) { return cell_at(line.Rank(commit)); };
  for (int32_t rank = first; rank <= last; rank += strip.commits_per_cell) {
    strip.cells.push_back({line.AtRank(std::min(rank + strip.commits_per_cell - 1, last))});
  }
  for (const CommitRuns& runs : timeline.runs) {
    if (line.Rank(runs.commit) < first) continue;
    strip.cells[cell_of(runs.commit)].crashed += runs.crashed;
    strip.cells[cell_of(runs.commit)].clean += runs.clean;
  }
  for (const Episode& episode : timeline.episodes) {
    const int start = cell_of(episode.first_commit);
    strip.episodes.push_back({start, std::max(start, cell_of(episode.last_commit))});
    if (episode.start) strip.suspects.push_back({cell_at(line.Rank(*episode.start) + 1), start});
  }
  if (culprit) strip.culprit = cell_of(*culprit);
  return strip;
}

}  // namespace crashdb
