#include "bisect/history/dossier.h"

#include <algorithm>
#include <map>

#include "ingest/recorder/lookup.h"
#include "schema/signatures.h"

namespace crashdb {
namespace {

// A checkout only refines the order, so one that lacks a commit is no error.
void RankByStack(const Repository& repository, const Trace& trace, Episode& episode, Onset& onset) {
  if (episode.suspects.size() < 2) return;
  const auto all_files = repository.ListFiles(onset.Hash(episode.first_commit));
  if (!all_files.ok()) return;
  const std::vector<std::string> files = FilesOnStack(trace, *all_files);
  if (files.empty()) return;
  std::vector<bool> touches;
  for (const Suspect& suspect : episode.suspects) {
    const auto changed = repository.ChangedFiles(onset.Hash(suspect.commit), files);
    touches.push_back(changed.ok() && !changed->empty());
    if (touches.back()) onset.touch_stack.insert(suspect.commit);
  }
  FavourStack(episode.suspects, touches);
}

void Describe(const Repository& repository, const std::string& hash, Onset& onset) {
  absl::StatusOr<CommitDescription> description = repository.Describe(hash);
  if (description.ok()) onset.descriptions[hash] = *std::move(description);
}

absl::StatusOr<Crash> LoadExample(Connection& db, IssueId id) {
  ASSIGN_OR_RETURN(auto examples, LoadExamples(db, {id}));
  return std::move(examples[id]);
}

absl::StatusOr<std::vector<SimilarIssue>> LoadSimilar(Connection& db, IssueId id) {
  ASSIGN_OR_RETURN(const std::vector<Similar> nearest, SimilarIssues(db, id));
  std::vector<SimilarIssue> similar;
  for (const auto& [other, score] : nearest) {
    ASSIGN_OR_RETURN(std::string title, LoadTitle(db, other));
    similar.push_back({other, std::move(title), score});
  }
  return similar;
}

}  // namespace

absl::StatusOr<Onset> FindOnset(Historian& historian, const Issue& issue,
                                const Repository* repository, size_t most_suspects) {
  Onset onset;
  ASSIGN_OR_RETURN(static_cast<FirstSeen&>(onset), historian.FindFirstSeen(issue, most_suspects));
  if (repository == nullptr) return onset;
  if (!issue.culprit.empty()) Describe(*repository, issue.culprit, onset);
  ASSIGN_OR_RETURN(const Crash example, LoadExample(historian.db(), issue.id));
  for (Episode& episode : onset.episodes) {
    // Only these two show their suspects.
    if (&episode != &onset.episodes.front() && &episode != &onset.episodes.back()) continue;
    RankByStack(*repository, example.trace, episode, onset);
    Describe(*repository, onset.Hash(episode.first_commit), onset);
    for (const Suspect& suspect : absl::MakeSpan(episode.suspects).subspan(0, kLeadingSuspects)) {
      Describe(*repository, onset.Hash(suspect.commit), onset);
    }
  }
  return onset;
}

absl::StatusOr<Dossier> LoadDossier(Historian& historian, const Issue& issue, const Rules& rules,
                                    const Repository* repository, size_t most_suspects) {
  Connection& db = historian.db();
  Dossier dossier{.jobs = CountByJob(issue)};
  ASSIGN_OR_RETURN(dossier.onset, FindOnset(historian, issue, repository, most_suspects));
  ASSIGN_OR_RETURN(dossier.example, LoadExample(db, issue.id));
  dossier.signing = Sign(dossier.example.trace, dossier.example.test, rules);
  ASSIGN_OR_RETURN(dossier.tests, CountByTest(db, issue.id));
  ASSIGN_OR_RETURN(dossier.similar, LoadSimilar(db, issue.id));
  ASSIGN_OR_RETURN(dossier.events, LoadEvents(db, issue.id));
  ASSIGN_OR_RETURN(dossier.url, LoadRunUrl(db, issue.LatestRun().id));
  return dossier;
}

std::vector<NamedCount> CountByJob(const Issue& issue) {
  std::map<absl::string_view, int64_t> by_pool;
  for (const Sighting& sighting : issue.sightings) by_pool[sighting.run->pool] += sighting.crashes;
  std::vector<NamedCount> counts;
  for (const auto& [pool, count] : by_pool) {
    if (!pool.empty()) counts.push_back({std::string(pool), count});
  }
  std::ranges::stable_sort(counts, std::greater(), &NamedCount::count);
  return counts;
}

}  // namespace crashdb
