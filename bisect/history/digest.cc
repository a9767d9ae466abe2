#include "bisect/history/digest.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"

namespace crashdb {
namespace {

// Shares are compared, and not counts, so that a busy day is no rise and a weekend no relief.
DigestEntry Measure(const Issue& issue, const Period& period) {
  DigestEntry entry{&issue};
  const absl::Time earliest = period.EarliestCompared();
  absl::flat_hash_set<absl::string_view> pools;
  for (const Sighting& sighting : issue.sightings) {
    const SeenRun& run = *sighting.run;
    if (run.time < earliest) continue;
    ++(run.time >= period.since ? entry.lately : entry.before).shown;
    if (!pools.insert(run.pool).second) continue;
    if (period.runs.contains(run.pool)) entry.lately.runs += period.runs.at(run.pool);
    if (period.runs_before.contains(run.pool)) entry.before.runs += period.runs_before.at(run.pool);
  }
  return entry;
}

double LogChoose(double n, double k) {
  return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
}

// Fisher's exact test, one-sided: whether `high` has the larger share by more than chance.
bool Exceeds(const Share& high, const Share& low) {
  constexpr double kChance = 0.05;
  if (high.shown * low.runs < 2 * low.shown * high.runs || high.runs == 0 || low.runs == 0) {
    return false;
  }
  const int64_t shown = high.shown + low.shown;
  const double all_ways = LogChoose(high.runs + low.runs, shown);
  double chance = 0;
  for (int64_t k = high.shown; k <= std::min(shown, high.runs) && chance < kChance; ++k) {
    chance += std::exp(LogChoose(high.runs, k) + LogChoose(low.runs, shown - k) - all_ways);
  }
  return chance < kChance;
}

std::optional<Topic> TopicOf(const DigestEntry& entry, const Period& period) {
  const Issue& issue = *entry.issue;
  const bool regressed = !issue.past_fix.empty();
  if (issue.state != IssueState::kOpen && !regressed) return std::nullopt;
  if (entry.lately.shown == 0) {
    return Exceeds(entry.before, entry.lately) ? std::optional(Topic::kQuiet) : std::nullopt;
  }
  if (regressed) return Topic::kRegressed;
  // What a pull request showed is news again when it lands.
  if (issue.first_time >= period.since || issue.first_main_time >= period.since) return Topic::kNew;
  const bool rising = entry.lately.shown > 1 && Exceeds(entry.lately, entry.before);
  return rising ? Topic::kRising : Topic::kWorst;
}

}  // namespace

absl::StatusOr<Period> LoadPeriod(Connection& db, absl::Time since, absl::Time now) {
  Period period{since, now};
  ASSIGN_OR_RETURN(period.runs, CountRuns(db, since, std::nullopt));
  ASSIGN_OR_RETURN(period.runs_before, CountRuns(db, period.EarliestCompared(), since));
  return period;
}

absl::string_view TopicName(Topic topic) {
  constexpr absl::string_view kNames[] = {"regressed", "new", "rising", "worst", "quiet"};
  return kNames[static_cast<size_t>(topic)];
}

Digest ComposeDigest(const std::vector<Issue>& issues, const Period& period) {
  Digest digest;
  for (const Issue& issue : issues) {
    const DigestEntry entry = Measure(issue, period);
    if (const std::optional<Topic> topic = TopicOf(entry, period)) {
      digest.entries[static_cast<size_t>(*topic)].push_back(entry);
    }
  }
  for (std::vector<DigestEntry>& entries : digest.entries) {
    std::ranges::stable_sort(entries, std::greater(), [](const DigestEntry& entry) {
      return std::tuple(entry.issue->on_main, entry.lately.shown, entry.before.shown);
    });
  }
  return digest;
}

}  // namespace crashdb
