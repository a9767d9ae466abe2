// What changed lately: the sections of the morning report.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "bisect/history/historian.h"

namespace crashdb {

// A period is compared with this many of its length before it.
inline constexpr int kPeriodsCompared = 7;

struct Period {
  absl::Time since;
  absl::Time now;
  // The number of runs by pool of jobs, in the period and in those before it.
  absl::flat_hash_map<std::string, int64_t> runs;
  absl::flat_hash_map<std::string, int64_t> runs_before;

  absl::Time EarliestCompared() const {
    return std::max(absl::UnixEpoch(), since - (now - since) * kPeriodsCompared);
  }
};

absl::StatusOr<Period> LoadPeriod(Connection& db, absl::Time since, absl::Time now);

// Of the runs of an issue's jobs, how many showed it.
struct Share {
  int64_t shown = 0;
  int64_t runs = 0;
};

struct DigestEntry {
  const Issue* issue = nullptr;
  Share lately;
  Share before;
};

enum class Topic { kRegressed, kNew, kRising, kWorst, kQuiet };
inline constexpr Topic kTopics[] = {Topic::kRegressed, Topic::kNew, Topic::kRising, Topic::kWorst,
                                    Topic::kQuiet};
absl::string_view TopicName(Topic topic);

struct Digest {
  // An issue is under the first topic that fits it, and the main line's come first, by the runs
  // that they failed.
  std::array<std::vector<DigestEntry>, std::size(kTopics)> entries;

  const std::vector<DigestEntry>& Under(Topic topic) const {
    return entries[static_cast<size_t>(topic)];
  }
};

// Ignored issues are left out, and so are resolved ones that have not regressed. Pure. The result
// points into `issues`.
Digest ComposeDigest(const std::vector<Issue>& issues, const Period& period);

}  // namespace crashdb
