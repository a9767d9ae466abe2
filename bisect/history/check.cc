#include "bisect/history/check.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "bisect/history/historian.h"
#include "bisect/history/stored_graph.h"
#include "ingest/recorder/lookup.h"
#include "ingest/source/logs.h"
#include "schema/signer.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

// A crash that waits for its verdict.
struct OpenFinding {
  size_t index;  // Into the findings.
  Signing signing;
};
using OpenByBase = std::map<std::string, std::vector<OpenFinding>>;

Finding Unexplained(const std::string& source, std::string title, int64_t line = 0) {
  return {{Verdict::kUnexplained, "no crash accounts for it"}, {}, std::move(title), source, line};
}

// What failed in a log apart from its crashes. A log must show that it passed to be excused.
std::vector<Finding> OtherFailures(const ScannedLog& log) {
  const ScanResult& result = log.result;
  std::vector<Finding> findings;
  findings.reserve(result.unexplained.size());
  for (const Failure& failure : result.unexplained) {
    findings.push_back(Unexplained(log.source, failure.title, failure.line));
  }
  if (!result.limit_reached.empty())
    findings.push_back(Unexplained(log.source, result.limit_reached));
  if (findings.empty() && result.crashes.empty() && result.facts.outcome != Outcome::kPassed) {
    findings.push_back(Unexplained(log.source, result.facts.outcome == Outcome::kFailed
                                                   ? "the job failed"
                                                   : "the log does not say that the job passed"));
  }
  return findings;
}

// Gives their place to runs whose commits are known only from the checkout.
void PlaceRuns(const CommitIds& ids, std::vector<Sighting>& sightings) {
  for (Sighting& sighting : sightings) {
    const auto place = ids.find(sighting.run->unplaced_commit);
    if (place == ids.end()) continue;
    SeenRun placed = *sighting.run;
    placed.commit = place->second;
    sighting.run = std::make_shared<const SeenRun>(std::move(placed));
  }
}

absl::Status MatchAll(Connection& db, const std::vector<OpenFinding>& open,
                      std::vector<Finding>& findings) {
  absl::flat_hash_map<Signature, std::optional<IssueId>> issues;
  for (const auto& [index, signing] : open) {
    const auto [issue, is_new] = issues.try_emplace(signing.signature);
    if (is_new) {
      ASSIGN_OR_RETURN(const Matched matched, MatchStored(db, signing));
      issue->second = matched.issue;
    }
    findings[index].issue = issue->second;
  }
  return absl::OkStatus();
}

absl::Status JudgeAll(Connection& db, const Repository* repository, const std::string& revision,
                      const std::vector<OpenFinding>& open, std::vector<Finding>& findings) {
  ASSIGN_OR_RETURN(const std::string base, ResolveCommit(db, repository, revision));
  RETURN_IF_ERROR(MatchAll(db, open, findings));
  std::vector<IssueId> ids;
  for (const OpenFinding& crash : open) {
    if (findings[crash.index].issue) ids.push_back(*findings[crash.index].issue);
  }
  if (ids.empty()) return absl::OkStatus();

  ASSIGN_OR_RETURN(Historian historian, Historian::Load(db));
  CommitGraph graph = historian.graph();
  std::vector<CommitLinks> newer;
  if (repository != nullptr) {
    ASSIGN_OR_RETURN(newer, UnstoredCommits(db, *repository, {base}));
  }
  ASSIGN_OR_RETURN(const Extension extension, ExtendGraph(db, newer, {base}, graph));
  if (!extension.ids.contains(base)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the history of the base ", ShortHash(base), " is neither stored nor in this shallow ",
        "clone; run 'git fetch --unshallow --filter=tree:0' first"));
  }
  const Lineage line(graph, extension.ids.at(base));

  ASSIGN_OR_RETURN(std::vector<Issue> issues, historian.List({.ids = ids}));
  absl::flat_hash_map<std::optional<IssueId>, Judgement> judgements;
  for (Issue& issue : issues) {
    PlaceRuns(extension.ids, issue.sightings);
    ASSIGN_OR_RETURN(const Timeline timeline, historian.TimelineAlong(line, issue.sightings));
    judgements[issue.id] = JudgeOnBase(line, issue, issue.sightings, timeline);
  }
  for (const OpenFinding& crash : open) {
    Finding& finding = findings[crash.index];
    if (judgements.contains(finding.issue)) {
      static_cast<Judgement&>(finding) = judgements[finding.issue];
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool CheckResult::Excused() const {
  return unreadable.empty() && std::ranges::all_of(findings, IsExcused, &Finding::verdict);
}

absl::StatusOr<CheckResult> CheckLogs(Connection& db, const Repository* repository,
                                      const std::vector<std::string>& paths,
                                      const std::string& base) {
  ASSIGN_OR_RETURN(const Rules rules, LoadRules(db));
  CheckResult result;
  OpenByBase open;
  if (!base.empty()) open.try_emplace(base);  // A mistyped base is an error even with no crash.
  std::vector<bool> has_log(paths.size());
  RETURN_IF_ERROR(ScanLogs(paths, rules, {}, [&](ScannedLog log) {
    has_log[log.path_index] = true;
    const std::string& log_base = base.empty() ? log.result.facts.base : base;
    for (size_t i = 0; i < log.signings.size(); ++i) {
      if (log_base.empty()) {
        return absl::InvalidArgumentError(
            absl::StrCat(log.source, " does not name its base commit; give --base"));
      }
      const Crash& crash = log.result.crashes[i];
      result.findings.push_back({{Verdict::kNew, "never seen before"},
                                 {},
                                 log.signings[i].title,
                                 log.source,
                                 crash.line,
                                 crash.test});
      open[log_base].push_back({result.findings.size() - 1, std::move(log.signings[i])});
    }
    if (log.status.ok()) {
      std::ranges::move(OtherFailures(log), std::back_inserter(result.findings));
    } else {
      result.unreadable.push_back(log.status);
    }
    return absl::OkStatus();
  }));
  for (size_t i = 0; i < paths.size(); ++i) {
    if (!has_log[i]) result.unreadable.push_back(absl::NotFoundError(paths[i] + " holds no log"));
  }
  RETURN_IF_ERROR(WithSnapshot(db, [&] {
    for (const auto& [revision, crashes] : open) {
      RETURN_IF_ERROR(JudgeAll(db, repository, revision, crashes, result.findings));
    }
    return absl::OkStatus();
  }));
  return result;
}

}  // namespace crashdb
