#include "bisect/history/timeline.h"

#include <algorithm>
#include <tuple>

#include "bisect/history/episodes.h"

namespace crashdb {
namespace {

constexpr double kSafeChance = 0.01;

// The prior that a crash is older than all clean runs. It is fixed, since otherwise the years of
// commits before CI's records began would outweigh any evidence.
constexpr double kOlderThanRecords = 0.1;

// Puts runs in the order in which episodes are read, and drops those that cannot bear on the rate.
// A merged branch counts where it landed, since it may have brought the crash. But one that forked
// after a crash may only have carried it along, perhaps past its fix, and counts where it forked.
std::vector<CommitRuns> InEpisodeOrder(const Lineage& line,
                                       const std::vector<CommitRuns>& by_rank) {
  const auto first_on_line = std::ranges::find_if(by_rank, [&](const CommitRuns& runs) {
    return runs.crashed > 0 && line.IsFirstParent(runs.commit);
  });
  const auto forked_after_crash = [&](const CommitRuns& runs) {
    return first_on_line != by_rank.end() && line.Descends(runs.commit, first_on_line->commit);
  };
  std::vector<CommitRuns> ordered;
  std::optional<CommitIndex> last_crash;
  for (const CommitRuns& runs : by_rank) {
    if (runs.crashed > 0) last_crash = runs.commit;
    if (forked_after_crash(runs) || (last_crash && line.Descends(runs.commit, *last_crash))) {
      ordered.push_back(runs);
    }
  }
  std::ranges::stable_sort(ordered, {}, [&](const CommitRuns& runs) {
    return line.Rank(forked_after_crash(runs) ? line.ForkPoint(runs.commit) : runs.commit);
  });
  return ordered;
}

// The clean ancestors of `commit` from the rank `from` on, oldest first.
std::vector<CommitRuns> CleanAncestors(const Lineage& line, const std::vector<CommitRuns>& by_rank,
                                       int32_t from, CommitIndex commit) {
  const auto rank = [&](const CommitRuns& runs) { return line.Rank(runs.commit); };
  std::vector<CommitRuns> clean;
  for (auto runs = std::ranges::lower_bound(by_rank, from, {}, rank);
       runs != by_rank.end() && rank(*runs) < line.Rank(commit); ++runs) {
    if (runs->crashed == 0 && line.Descends(commit, runs->commit)) clean.push_back(*runs);
  }
  return clean;
}

bool Likelier(const Suspect& a, const Suspect& b) {
  return std::tie(a.chance, a.commit) > std::tie(b.chance, b.commit);
}

// The chance that each ancestor of the episode's first commit is the culprit, in the line's order.
// The first entry is the oldest of `evidence`, and stands for itself and all that is older.
std::vector<Suspect> WeighAncestors(const Lineage& line, std::vector<CommitRuns> evidence,
                                    CommitIndex first_commit, bool may_be_older) {
  const int32_t from = line.Rank(evidence.front().commit);
  std::erase_if(evidence, [&](const CommitRuns& runs) { return line.Rank(runs.commit) < from; });
  CommitRuns all;
  int32_t to = from;
  for (CommitRuns& runs : evidence) {
    to = std::max(to, line.Rank(runs.commit));
    all.crashed += runs.crashed;
    all.clean += runs.clean;
    runs.commit = line.Rank(runs.commit) - from;
  }
  const CommitGraph slice = line.Slice(from, to);
  const CommitMask ancestors = slice.Ancestors(line.Rank(first_commit) - from);
  std::vector<CommitIndex> places = {0};
  for (CommitIndex place = 1; place < slice.size(); ++place) {
    if (ancestors[place] != 0) places.push_back(place);
  }

  std::vector<double> logs = LogLikelihoods(slice, places, evidence);
  std::vector<double> chances(places.size(), (1 - kOlderThanRecords) / (places.size() - 1));
  logs[0] = LogChanceOfRuns(all.crashed, all.clean);
  chances[0] = may_be_older ? kOlderThanRecords : chances[1];
  chances = Posterior(std::move(chances), logs);

  std::vector<Suspect> weighed(places.size());
  for (size_t i = 0; i < places.size(); ++i)
    weighed[i] = {line.AtRank(from + places[i]), chances[i]};
  return weighed;
}

// Fills in what lies before an episode, given its clean ancestors since the last episode.
void FindStart(const Lineage& line, const std::vector<CommitRuns>& clean,
               absl::Span<const CommitRuns> own_runs, bool is_first, Episode& episode) {
  std::vector<CommitRuns> evidence = clean;
  for (CommitRuns& runs : evidence) runs.clean -= runs.weak;
  evidence.insert(evidence.end(), own_runs.begin(), own_runs.end());
  std::vector<Suspect> suspects =
      WeighAncestors(line, std::move(evidence), episode.first_commit, is_first);

  // A commit's ancestors all come before it, so the running sum bounds its chance to have the bug.
  double sum = 0;
  auto next_clean = clean.begin();
  for (const Suspect& suspect : suspects) {
    sum += suspect.chance;
    if (sum >= kSafeChance || next_clean == clean.end()) break;
    if (suspect.commit == next_clean->commit) episode.good = (next_clean++)->commit;
  }
  episode.last_clean = clean.back().commit;
  episode.start = episode.good.value_or(clean.front().commit);

  std::erase_if(suspects, [&](const Suspect& suspect) {
    return line.Descends(*episode.start, suspect.commit);
  });
  episode.suspect_count = std::ssize(suspects);
  episode.suspects.resize(std::min(suspects.size(), kMostSuspects));
  // The likeliest are near the end, and meeting them first keeps the partial sort linear.
  std::partial_sort_copy(suspects.rbegin(), suspects.rend(), episode.suspects.begin(),
                         episode.suspects.end(), Likelier);
}

}  // namespace

std::optional<double> Timeline::CrashRate() const {
  if (episodes.empty()) return std::nullopt;
  double crashed = 0;
  double clean = 0;
  for (const Episode& episode : episodes) {
    crashed += episode.crashed;
    clean += episode.clean;
  }
  return crashed / (crashed + clean);
}

Timeline BuildTimeline(const Lineage& line, std::vector<CommitRuns> runs) {
  std::erase_if(runs, [&](const CommitRuns& at) {
    return !line.Contains(at.commit) || at.crashed + at.clean == 0;
  });
  std::ranges::sort(runs, {}, [&](const CommitRuns& at) { return line.Rank(at.commit); });
  Timeline timeline{.runs = std::move(runs)};

  const std::vector<CommitRuns> ordered = InEpisodeOrder(line, timeline.runs);
  const std::vector<Stretch> stretches = FindEpisodes(ordered);
  int32_t from = 0;
  for (const Stretch& stretch : stretches) {
    Episode episode{.first_commit = ordered[stretch.first].commit,
                    .last_commit = ordered[stretch.last].commit,
                    .crashed = stretch.crashed,
                    .clean = stretch.clean};
    const std::vector<CommitRuns> clean =
        CleanAncestors(line, timeline.runs, from, episode.first_commit);
    if (!clean.empty()) {
      FindStart(
          line, clean,
          absl::MakeConstSpan(ordered).subspan(stretch.first, stretch.last - stretch.first + 1),
          timeline.episodes.empty(), episode);
    }
    // The last crash may be on a branch that landed late; what follows starts where it forked.
    const CommitIndex last = episode.last_commit;
    const bool carried = line.ForkPoint(last) >= 0 &&
                         line.Descends(line.ForkPoint(last), ordered[stretches[0].first].commit);
    from = line.Rank(carried ? line.ForkPoint(last) : last) + 1;
    timeline.episodes.push_back(std::move(episode));
  }
  if (stretches.empty()) return timeline;
  int weak = 0;
  for (size_t i = stretches.back().last + 1; i < ordered.size(); ++i) {
    timeline.clean_since += ordered[i].clean;
    weak += ordered[i].weak;
  }
  timeline.ended = HasEnded(stretches.back(), timeline.clean_since - weak);
  return timeline;
}

void FavourStack(std::vector<Suspect>& suspects, const std::vector<bool>& touches_stack) {
  const std::vector<double> prior = StackPrior(touches_stack);
  double before = 0;
  double after = 0;
  for (size_t i = 0; i < suspects.size(); ++i) {
    before += suspects[i].chance;
    after += suspects[i].chance *= prior[i];
  }
  for (Suspect& suspect : suspects) suspect.chance *= before / after;
  std::ranges::sort(suspects, Likelier);
}

}  // namespace crashdb
