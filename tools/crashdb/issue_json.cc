#include "tools/crashdb/issue_json.h"

#include <nlohmann/json.hpp>

#include "support/timestamp.h"
#include "tools/crashdb/crash_view.h"
#include "tools/crashdb/issue_text.h"

namespace crashdb {
namespace {

template <typename Items, typename ToJson>
Json ArrayOf(const Items& items, ToJson to_json) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(to_json(item));
  return array;
}

Json TimeJson(std::optional<absl::Time> time) { return OrNull(time ? FormatTimestamp(*time) : ""); }

Json CommitJson(const Onset& onset, const std::string& hash) {
  const auto found = onset.descriptions.find(hash);
  const bool known = found != onset.descriptions.end();
  return {{"commit", hash},
          {"subject", OrNull(known ? found->second.subject : "")},
          {"author", OrNull(known ? found->second.author : "")}};
}

Json EpisodeJson(const Issue& issue, const Onset& onset, const Episode& episode) {
  const auto leading = absl::MakeSpan(episode.suspects).subspan(0, kLeadingSuspects);
  return {{"first_commit", onset.Hash(episode.first_commit)},
          {"last_commit", onset.Hash(episode.last_commit)},
          {"good", OrNull(onset.Hash(episode.good))},
          {"last_clean", OrNull(onset.Hash(episode.last_clean))},
          {"culprit", onset.IsBisected(episode) ? CommitJson(onset, issue.culprit) : Json()},
          {"crashed_runs", episode.crashed},
          {"clean_runs", episode.clean},
          {"suspect_count", episode.suspect_count},
          {"leading_suspects", ArrayOf(leading, [&](const Suspect& suspect) {
             Json object = CommitJson(onset, onset.Hash(suspect.commit));
             object["chance"] = suspect.chance;
             object["touches_stack"] = onset.touch_stack.contains(suspect.commit);
             return object;
           })}};
}

Json StripJson(const Onset& onset) {
  const Strip& strip = onset.strip;
  const auto range = [](const Strip::Range& cells) {
    return Json::array({cells.first, cells.last});
  };
  const auto cell = [&](const Strip::Cell& at) {
    return Json::array({onset.Hash(at.commit), at.crashed, at.clean});
  };
  return {{"commits_per_cell", strip.commits_per_cell},
          {"cells", ArrayOf(strip.cells, cell)},
          {"episodes", ArrayOf(strip.episodes, range)},
          {"suspects", ArrayOf(strip.suspects, range)},
          {"culprit", strip.culprit ? Json(*strip.culprit) : Json()}};
}

Json EventJson(const Event& event) {
  Json object = {{"type", event.type}, {"time", FormatTimestamp(event.time)}};
  object.update(Json::parse(event.detail));
  return object;
}

}  // namespace

Json CountsJson(const std::vector<NamedCount>& counts) {
  return ArrayOf(counts, [](const NamedCount& entry) {
    return Json{{"name", entry.name}, {"count", entry.count}};
  });
}

Json IssueJson(const Issue& issue, absl::Time now) {
  const std::vector<double> trend = issue.Trend(now, kTrendDays);
  return {{"id", issue.id},
          {"title", issue.title},
          {"kind", issue.kind},
          {"status", std::string(issue.Status())},
          {"count", issue.count},
          {"runs", issue.runs},
          {"main_runs", issue.main_runs},
          {"signatures", issue.signatures},
          {"first_commit", OrNull(issue.first_commit)},
          {"first_time", TimeJson(issue.first_time)},
          {"last_time", TimeJson(issue.last_time)},
          {"fixed_in", OrNull(issue.resolution.fixed_in)},
          {"regressed_in", OrNull(issue.regressed_in)},
          {"culprit", OrNull(issue.culprit)},
          {"links", issue.links},
          {"trend", std::vector<int64_t>(trend.begin(), trend.end())}};
}

Json OnsetJson(const Issue& issue, const Onset& onset) {
  const Episode none;
  const Episode& first = onset.episodes.empty() ? none : onset.episodes.front();
  const std::optional<double> rate = onset.CrashRate();
  return {{"issue", issue.id},
          {"first_commit", OrNull(issue.first_commit)},
          {"last_clean", OrNull(onset.Hash(first.last_clean))},
          {"good", OrNull(onset.Hash(first.good))},
          {"suspects", ArrayOf(first.suspects,
                               [&](const Suspect& suspect) { return onset.Hash(suspect.commit); })},
          {"crash_rate", rate ? Json(*rate) : Json()},
          {"unplaced", onset.unplaced},
          {"without_commit", onset.without_commit},
          {"episodes",
           ArrayOf(onset.episodes,
                   [&](const Episode& episode) { return EpisodeJson(issue, onset, episode); })},
          {"on_main_line", issue.on_main},
          {"clean_since", onset.clean_since},
          {"ended", onset.ended},
          {"culprit", OrNull(issue.culprit)},
          {"bisect", OrNull(BisectCommand(issue, onset))}};
}

void AddCrashJson(const Crash& crash, const Signing& signing, Json& object) {
  constexpr const char* kRoles[] = {"signed", "skipped", "repeated", "below"};
  Json frames = Json::parse(FramesJson(crash.trace));
  for (size_t i = 0; i < frames.size(); ++i) frames[i]["role"] = kRoles[signing.uses[i].role];
  object["format"] = crash.trace.format;
  object["type"] = OrNull(crash.trace.type);
  object["message"] = OrNull(crash.trace.message);
  object["test"] = OrNull(crash.test);
  object["top_frames"] = signing.top_frames;
  object["frames"] = std::move(frames);
}

Json DossierJson(const Issue& issue, const Dossier& dossier, absl::Time now) {
  Json object = IssueJson(issue, now);
  AddCrashJson(dossier.example, dossier.signing, object);
  object["excerpt"] = OrNull(dossier.example.excerpt);
  object["url"] = OrNull(dossier.url);
  object["jobs"] = CountsJson(dossier.jobs);
  object["tests"] = CountsJson(dossier.tests);
  object["first_seen"] = OnsetJson(issue, dossier.onset);
  object["strip"] = StripJson(dossier.onset);
  object["similar"] = ArrayOf(dossier.similar, [](const SimilarIssue& other) {
    return Json{{"id", other.id}, {"title", other.title}, {"score", other.score}};
  });
  Json bisections = Json::array();
  Json triage = Json::array();
  for (const Event& event : dossier.events) {
    (event.type == "bisection" ? bisections : triage).push_back(EventJson(event));
  }
  object["bisections"] = std::move(bisections);
  object["events"] = std::move(triage);
  return object;
}

}  // namespace crashdb
