#include "bisect/history/historian.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "bisect/history/jobs.h"
#include "bisect/history/status.h"
#include "bisect/history/stored_graph.h"

namespace crashdb {
namespace {

// Ranks and ids both put ancestors first.
std::optional<CommitIndex> FirstPlace(const Lineage* main, const std::vector<Sighting>& sightings) {
  const auto key = [&](const SeenRun& run) {
    const bool on_main = main != nullptr && IsOnLine(run, *main);
    return std::pair(!on_main, on_main ? main->Rank(*run.commit) : *run.commit);
  };
  const SeenRun* first = nullptr;
  for (const Sighting& sighting : sightings) {
    const SeenRun& run = *sighting.run;
    if (run.commit && (first == nullptr || key(run) < key(*first))) first = &run;
  }
  return first == nullptr ? std::nullopt : first->commit;
}

std::optional<absl::Time> FirstTimeOn(const Lineage& line, const std::vector<Sighting>& sightings) {
  std::optional<absl::Time> first;
  for (const Sighting& sighting : sightings) {
    const SeenRun& run = *sighting.run;
    if (IsOnLine(run, line) && (!first || run.time < *first)) first = run.time;
  }
  return first;
}

// The newest commit that showed the issue and descends from its first.
CommitIndex BranchTip(const CommitGraph& graph, const Issue& issue) {
  const CommitMask later = graph.Descendants(*issue.first_place);
  CommitIndex tip = *issue.first_place;
  for (const Sighting& sighting : issue.sightings) {
    const std::optional<CommitIndex> commit = sighting.run->commit;
    if (commit && later[*commit] != 0) tip = std::max(tip, *commit);
  }
  return tip;
}

std::optional<size_t> EpisodeStartedBy(const Lineage& line, const Timeline& timeline,
                                       std::optional<CommitIndex> culprit) {
  if (!culprit || !line.Contains(*culprit)) return std::nullopt;
  for (size_t i = 0; i < timeline.episodes.size(); ++i) {
    if (line.Descends(timeline.episodes[i].last_commit, *culprit)) return i;
  }
  return std::nullopt;
}

std::vector<CommitIndex> NamedCommits(const FirstSeen& seen) {
  std::vector<CommitIndex> commits;
  for (const Episode& episode : seen.episodes) {
    commits.insert(commits.end(), {episode.first_commit, episode.last_commit});
    if (episode.start) commits.insert(commits.end(), {*episode.start, *episode.last_clean});
    for (const Suspect& suspect : episode.suspects) commits.push_back(suspect.commit);
  }
  for (const Strip::Cell& cell : seen.strip.cells) commits.push_back(cell.commit);
  return commits;
}

}  // namespace

absl::string_view Issue::Status() const {
  return past_fix.empty() ? StateName(state) : "regressed";
}

const SeenRun& Issue::LatestRun() const {
  const auto order = [](const Sighting& seen) { return std::pair(seen.run->time, seen.run->id); };
  return *std::ranges::max_element(sightings, {}, order)->run;
}

std::vector<double> Issue::Trend(absl::Time now, int days) const {
  std::vector<double> crashes(days);
  for (const Sighting& sighting : sightings) {
    const int64_t age = std::max<int64_t>(0, absl::ToInt64Hours(now - sighting.run->time) / 24);
    if (age < days) crashes[days - 1 - age] += sighting.crashes;
  }
  return crashes;
}

std::string FirstSeen::Hash(std::optional<CommitIndex> commit) const {
  return commit ? hashes.at(*commit) : "";
}

absl::StatusOr<Historian> Historian::Load(Connection& db) {
  Historian historian(db);
  ASSIGN_OR_RETURN(const MainLine main, LoadMainLine(db));
  ASSIGN_OR_RETURN(CommitGraph graph, LoadGraph(db));
  historian.graph_ = std::make_unique<CommitGraph>(std::move(graph));
  if (main.tip) historian.main_line_ = std::make_unique<Lineage>(*historian.graph_, *main.tip);
  historian.main_branch_ = main.branch;
  return historian;
}

absl::StatusOr<std::vector<Issue>> Historian::List(const IssueFilter& filter) const {
  ASSIGN_OR_RETURN(std::vector<IssueRow> rows, ListIssues(*db_, filter));
  std::vector<IssueId> ids(rows.size());
  std::ranges::transform(rows, ids.begin(), &IssueRow::id);
  ASSIGN_OR_RETURN(auto sightings, LoadSightings(*db_, ids));

  std::vector<Issue> issues;
  std::vector<CommitIndex> places;
  for (IssueRow& row : rows) {
    Issue& issue = issues.emplace_back(std::move(row));
    issue.sightings = std::move(sightings[issue.id]);
    if (issue.state == IssueState::kResolved) {
      issue.past_fix =
          SightingsPastFix(main_line(), main_branch_, issue.resolution, issue.sightings);
    }
    if (main_line_) issue.first_main_time = FirstTimeOn(*main_line_, issue.sightings);
    issue.on_main = issue.first_main_time.has_value();
    issue.first_place = FirstPlace(main_line(), issue.sightings);
    issue.regressed_place = FirstPlace(main_line(), issue.past_fix);
    for (const std::optional<CommitIndex> place : {issue.first_place, issue.regressed_place}) {
      if (place) places.push_back(*place);
    }
  }
  ASSIGN_OR_RETURN(const CommitHashes hashes, LoadCommitHashes(*db_, places));
  for (Issue& issue : issues) {
    if (issue.first_place) issue.first_commit = hashes.at(*issue.first_place);
    if (issue.regressed_place) issue.regressed_in = hashes.at(*issue.regressed_place);
  }
  return issues;
}

absl::StatusOr<Issue> Historian::Get(IssueId id) const {
  ASSIGN_OR_RETURN(std::vector<Issue> issues, List({.ids = std::vector{id}}));
  if (issues.empty()) return absl::NotFoundError(absl::StrCat("issue ", id, " has no crashes"));
  return std::move(issues[0]);
}

absl::StatusOr<std::vector<Issue>> Historian::Regressed() const {
  ASSIGN_OR_RETURN(std::vector<IssueId> candidates, MaybeRegressed(*db_));
  ASSIGN_OR_RETURN(std::vector<Issue> issues, List({.ids = std::move(candidates)}));
  std::erase_if(issues, [](const Issue& issue) { return issue.past_fix.empty(); });
  std::ranges::sort(issues, {}, &Issue::id);
  return issues;
}

absl::StatusOr<Timeline> Historian::TimelineAlong(const Lineage& line,
                                                  const std::vector<Sighting>& sightings,
                                                  bool with_pull_requests) {
  std::map<absl::string_view, std::vector<const SeenRun*>> by_pool;
  for (const Sighting& sighting : sightings)
    by_pool[sighting.run->pool].push_back(sighting.run.get());
  std::vector<JobRuns> jobs;
  for (const auto& [pool, runs] : by_pool) {
    JobRuns& job = jobs.emplace_back();
    std::vector<CommitIndex> retried;  // These crashed and then passed, which is not clean.
    for (const SeenRun* run : runs) {
      if (!run->commit || (run->pull_request && !with_pull_requests)) continue;
      job.crashed.push_back(*run->commit);
      if (run->passed && !run->pull_request) retried.push_back(*run->commit);
    }
    const auto [passes, is_new] = passes_by_pool_.try_emplace(pool);
    if (is_new) {
      ASSIGN_OR_RETURN(passes->second, LoadPasses(*db_, passes->first));
    }
    std::ranges::sort(retried);
    std::ranges::set_difference(passes->second, retried, std::back_inserter(job.clean));
  }
  return BuildTimeline(line, JoinJobs(line, jobs));
}

absl::StatusOr<FirstSeen> Historian::FindFirstSeen(const Issue& issue, size_t most_suspects) {
  FirstSeen seen;
  for (const Sighting& sighting : issue.sightings) {
    if (sighting.run->commit) continue;
    ++(sighting.run->unplaced_commit.empty() ? seen.without_commit : seen.unplaced);
  }
  if (!issue.first_place) return seen;

  std::optional<Lineage> branch;
  const Lineage& line =
      issue.on_main ? *main_line_ : branch.emplace(*graph_, BranchTip(*graph_, issue));
  ASSIGN_OR_RETURN(static_cast<Timeline&>(seen),
                   TimelineAlong(line, issue.sightings, !issue.on_main));
  for (Episode& episode : seen.episodes) {
    episode.suspects.resize(std::min(episode.suspects.size(), most_suspects));
  }
  seen.bisected_episode = EpisodeStartedBy(line, seen, issue.culprit_commit);
  seen.strip = LayStrip(line, seen, issue.culprit_commit);
  ASSIGN_OR_RETURN(seen.hashes, LoadCommitHashes(*db_, NamedCommits(seen)));
  return seen;
}

}  // namespace crashdb
