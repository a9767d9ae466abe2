#include "bisect/history/episodes.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace crashdb {
namespace {

constexpr double kTooUnlikely = 0.01;

// The chance of `more` clean runs in a row, at the rate that the earlier runs suggest.
double ChanceOfCleanRow(int crashed, int clean, int more) {
  return std::exp(LogChanceOfRuns(crashed, clean + more) - LogChanceOfRuns(crashed, clean));
}

// A stretch starts with a crash by definition, so its first crash says nothing of its rate.
bool MayBeLuck(const Stretch& before, int gap, const Stretch& after) {
  const int crashed = before.crashed + after.crashed - 2;
  double chance = ChanceOfCleanRow(crashed, before.clean + after.clean, gap);
  // A crash may change its rate, so it is enough that one side is flaky enough.
  for (const Stretch& side : {before, after}) {
    if (side.clean == 0) continue;
    chance = std::max(chance, ChanceOfCleanRow(side.crashed - 1, side.clean, gap));
  }
  // Each crash was one more opportunity for such a gap to follow.
  return chance * (crashed + 1) >= kTooUnlikely;
}

struct Gap {
  size_t end;  // The position of the crash after it.
  int clean;
};

}  // namespace

// Every crashing commit starts as an episode of its own, and neighbours are joined, across the
// shortest gaps first. So a long gap is judged once the rates around it are known.
std::vector<Stretch> FindEpisodes(absl::Span<const CommitRuns> runs) {
  std::map<size_t, Stretch> by_first;
  std::vector<Gap> gaps;
  int clean = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].crashed == 0) {
      clean += runs[i].clean;
      continue;
    }
    if (!by_first.empty()) gaps.push_back({i, clean});
    by_first.emplace_hint(by_first.end(), i, Stretch{i, i, runs[i].crashed, runs[i].clean});
    clean = 0;
  }

  const auto join = [&](const Gap& gap) {
    const auto after = by_first.find(gap.end);
    Stretch& before = std::prev(after)->second;
    if (gap.clean > 0 && !MayBeLuck(before, gap.clean, after->second)) return false;
    before.last = after->second.last;
    before.crashed += after->second.crashed;
    before.clean += gap.clean + after->second.clean;
    by_first.erase(after);
    return true;
  };
  std::ranges::stable_sort(gaps, {}, &Gap::clean);
  while (std::erase_if(gaps, join) > 0) {
  }

  std::vector<Stretch> episodes;
  episodes.reserve(by_first.size());
  for (const auto& [first, episode] : by_first) episodes.push_back(episode);
  return episodes;
}

bool HasEnded(const Stretch& episode, int clean) {
  return ChanceOfCleanRow(episode.crashed - 1, episode.clean, clean) < kTooUnlikely;
}

}  // namespace crashdb
