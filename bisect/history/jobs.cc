#include "bisect/history/jobs.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace crashdb {
namespace {

// For each job, what one of its clean runs is worth: its crash rate as a share of the common one,
// both from the first crash to the last.
std::vector<double> Worths(const Lineage& line, absl::Span<const JobRuns> jobs) {
  int32_t first = line.size();
  int32_t last = -1;
  for (const JobRuns& job : jobs) {
    for (const CommitIndex commit : job.crashed) {
      if (!line.Contains(commit)) continue;
      first = std::min(first, line.Rank(commit));
      last = std::max(last, line.Rank(commit));
    }
  }
  if (last < 0) return std::vector<double>(jobs.size(), 1);
  const auto within = [&](CommitIndex commit) {
    return line.Contains(commit) && line.Rank(commit) >= first && line.Rank(commit) <= last;
  };
  struct Tally {
    double crashed = 0;
    double runs = 0;
  };
  std::vector<Tally> tallies;
  Tally all;
  for (const JobRuns& job : jobs) {
    const double crashed = std::ranges::count_if(job.crashed, within);
    tallies.push_back({crashed, crashed + std::ranges::count_if(job.clean, within)});
    all.crashed += crashed;
    all.runs += tallies.back().runs;
  }
  // One more crash, both seen and expected, keeps a job with few runs near the common rate.
  std::vector<double> worths;
  worths.reserve(tallies.size());
  for (const Tally& job : tallies) {
    worths.push_back(std::min(1.0, (job.crashed + 1) / (job.runs * all.crashed / all.runs + 1)));
  }
  return worths;
}

}  // namespace

std::vector<CommitRuns> JoinJobs(const Lineage& line, absl::Span<const JobRuns> jobs) {
  absl::flat_hash_map<CommitIndex, size_t> positions;
  std::vector<CommitRuns> runs;
  const auto at = [&](CommitIndex commit) -> CommitRuns& {
    const auto [entry, is_new] = positions.try_emplace(commit, runs.size());
    return is_new ? runs.emplace_back(commit) : runs[entry->second];
  };
  const std::vector<double> worths = Worths(line, jobs);
  for (size_t i = 0; i < jobs.size(); ++i) {
    for (const CommitIndex commit : jobs[i].crashed) {
      if (line.Contains(commit)) ++at(commit).crashed;
    }
    double excess = 0;
    for (const CommitIndex commit : jobs[i].clean) {
      if (!line.Contains(commit)) continue;
      excess += 1 - worths[i];
      const bool weak = excess >= 0.5;
      excess -= weak;
      CommitRuns& here = at(commit);
      ++here.clean;
      here.weak += weak;
    }
  }
  return runs;
}

}  // namespace crashdb
