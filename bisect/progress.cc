#include "bisect/progress.h"

#include <algorithm>

namespace crashdb {
namespace {

constexpr CommitIndex kStripParts = 60;
constexpr size_t kLeaders = 3;
constexpr double kRuledOut = 0.001;  // A part of the strip with less than this shows as empty.

}  // namespace

BisectProgress DescribeProgress(const Brief& brief, const Inquiry& inquiry,
                                const std::vector<Probe>& probes) {
  const Range& range = inquiry.range();
  const JointPosterior& posterior = inquiry.search().posterior();
  const CommitIndex suspects = range.graph.size() - range.roots;
  BisectProgress progress{.strip = std::vector<double>(std::min(suspects, kStripParts))};
  std::vector<CommitIndex> ranked(suspects);
  for (CommitIndex i = 0; i < suspects; ++i) {
    ranked[i] = range.roots + i;
    progress.strip[i * progress.strip.size() / suspects] += posterior.Probability(ranked[i]);
  }
  std::ranges::replace_if(progress.strip, [](double part) { return part < kRuledOut; }, 0.0);
  const auto leaders_end = ranked.begin() + std::min(kLeaders, ranked.size());
  std::ranges::partial_sort(ranked, leaders_end, std::greater(),
                            [&](CommitIndex commit) { return posterior.Probability(commit); });
  for (auto leader = ranked.begin(); leader != leaders_end; ++leader) {
    const auto commit = brief.repository.Describe(range.hashes[*leader]);
    if (commit.ok()) progress.leaders.push_back({*commit, posterior.Probability(*leader)});
  }
  for (const Probe& probe : probes) {
    const bool builds = probe.build && !brief.options.reproducer.build.empty();
    (builds ? progress.building : progress.running).push_back(range.hashes[probe.commit]);
  }
  if (posterior.tried().size() >= 2) progress.left = absl::Seconds(inquiry.search().SecondsLeft());
  return progress;
}

}  // namespace crashdb
