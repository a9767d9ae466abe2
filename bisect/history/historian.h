// Answers questions about stored issues, by giving their runs and the commit graph to the pure
// functions of timeline.h and status.h. It only reads. Use one inside one snapshot.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "bisect/history/lineage.h"
#include "bisect/history/strip.h"
#include "bisect/history/timeline.h"
#include "schema/commits.h"
#include "schema/evidence.h"
#include "schema/issue_list.h"

namespace crashdb {

struct Issue : IssueRow {
  std::vector<Sighting> sightings;
  std::vector<Sighting> past_fix;  // Not empty if it has regressed.
  // The oldest commit that showed it: on the main line, or failing that on a branch.
  std::optional<CommitIndex> first_place;
  std::string first_commit;
  bool on_main = false;
  std::optional<absl::Time> first_main_time;  // Of the earliest run on the main line.
  // The oldest commit of `past_fix`.
  std::optional<CommitIndex> regressed_place;
  std::string regressed_in;

  // "open", "resolved", "ignored" or "regressed".
  absl::string_view Status() const;
  // The sighting with the latest time. Every issue has one.
  const SeenRun& LatestRun() const;
  // The number of crashes on each of the last `days` days, the oldest first.
  std::vector<double> Trend(absl::Time now, int days) const;
};

struct FirstSeen : Timeline {
  int unplaced = 0;        // Runs that showed the issue at a commit that is not stored.
  int without_commit = 0;  // Runs that showed it and name no commit.
  // The episode that the issue's bisected culprit started. A crash that came back has another.
  std::optional<size_t> bisected_episode;
  Strip strip;
  CommitHashes hashes;  // Of the episodes' commits and suspects, and of the strip's cells.

  bool IsBisected(const Episode& episode) const {
    return bisected_episode && &episodes[*bisected_episode] == &episode;
  }
  // Empty for no commit.
  std::string Hash(std::optional<CommitIndex> commit) const;
};

class Historian {
 public:
  static absl::StatusOr<Historian> Load(Connection& db);

  Connection& db() const { return *db_; }
  // Null if no main line is known.
  const Lineage* main_line() const { return main_line_.get(); }
  const std::string& main_branch() const { return main_branch_; }

  absl::StatusOr<std::vector<Issue>> List(const IssueFilter& filter) const;
  absl::StatusOr<Issue> Get(IssueId id) const;
  // Those that are regressed, by id.
  absl::StatusOr<std::vector<Issue>> Regressed() const;

  // Along the main line if the issue showed there, else along the branch that first showed it.
  absl::StatusOr<FirstSeen> FindFirstSeen(const Issue& issue, size_t most_suspects = kMostSuspects);

  // The crashes of `sightings` on `line`, and the clean runs of the jobs that showed them.
  absl::StatusOr<Timeline> TimelineAlong(const Lineage& line,
                                         const std::vector<Sighting>& sightings,
                                         bool with_pull_requests = false);

  const CommitGraph& graph() const { return *graph_; }

 private:
  explicit Historian(Connection& db) : db_(&db) {}

  Connection* db_;
  // On the heap, since a line points to its graph.
  std::unique_ptr<CommitGraph> graph_;
  std::unique_ptr<Lineage> main_line_;
  std::string main_branch_;
  absl::flat_hash_map<std::string, std::vector<CommitIndex>> passes_by_pool_;
};

}  // namespace crashdb
