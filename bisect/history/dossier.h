// All that is known of one issue. Text, JSON and the HTML page are views of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "bisect/history/historian.h"
#include "bisect/repository.h"
#include "schema/occurrences.h"
#include "schema/triage.h"
#include "signature/sign.h"

namespace crashdb {

// When an issue started, with what a checkout adds.
struct Onset : FirstSeen {
  absl::flat_hash_set<CommitIndex> touch_stack;  // The suspects that change a file on the stack.
  // By hash: the culprit, and each episode's first commit and leading suspects.
  absl::flat_hash_map<std::string, CommitDescription> descriptions;
};

inline constexpr size_t kLeadingSuspects = 5;

// `repository` may be null, or lack any commit.
absl::StatusOr<Onset> FindOnset(Historian& historian, const Issue& issue,
                                const Repository* repository, size_t most_suspects = kMostSuspects);

struct SimilarIssue {
  IssueId id = 0;
  std::string title;
  double score = 0;
};

struct Dossier {
  Onset onset;
  Crash example;
  Signing signing;
  std::vector<NamedCount> jobs;
  std::vector<NamedCount> tests;
  std::vector<SimilarIssue> similar;
  std::vector<Event> events;
  std::string url;  // Of the latest run.
};

absl::StatusOr<Dossier> LoadDossier(Historian& historian, const Issue& issue, const Rules& rules,
                                    const Repository* repository,
                                    size_t most_suspects = kMostSuspects);

// Crashes by pool of jobs, the commonest first.
std::vector<NamedCount> CountByJob(const Issue& issue);

}  // namespace crashdb
