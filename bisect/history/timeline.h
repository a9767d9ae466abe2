// When a crash started, judged by ancestry and by the runs that passed. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bisect/history/culprits.h"
#include "bisect/history/lineage.h"

namespace crashdb {

struct Suspect {
  CommitIndex commit = 0;
  double chance = 0;
};

inline constexpr size_t kMostSuspects = 1000;

struct Episode {
  CommitIndex first_commit = 0;
  CommitIndex last_commit = 0;
  int crashed = 0;  // Runs.
  int clean = 0;
  // The newest ancestor of first_commit with a clean run.
  std::optional<CommitIndex> last_clean;
  // The newest clean ancestor that is under 1% likely to have the bug.
  std::optional<CommitIndex> good;
  // Where the suspects start: `good`, or failing that the oldest clean ancestor.
  std::optional<CommitIndex> start;
  // The likeliest first, and at most kMostSuspects of them. None without a clean ancestor.
  std::vector<Suspect> suspects;
  int64_t suspect_count = 0;
};

struct Timeline {
  std::vector<CommitRuns> runs;   // In the line's order.
  std::vector<Episode> episodes;  // Oldest first.
  int clean_since = 0;            // Runs on descendants of the last crash.
  bool ended = false;             // Whether those are too many to be luck.

  // The share of runs that crashed, within episodes.
  std::optional<double> CrashRate() const;
};

// `runs` has at most one entry for each commit. Those off the line are ignored.
Timeline BuildTimeline(const Lineage& line, std::vector<CommitRuns> runs);

// Moves chance to the suspects that touch a file on the stack, and sorts them again.
void FavourStack(std::vector<Suspect>& suspects, const std::vector<bool>& touches_stack);

}  // namespace crashdb
