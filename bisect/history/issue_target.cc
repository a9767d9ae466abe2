#include "bisect/history/issue_target.h"

#include <algorithm>

#include "bisect/history/historian.h"
#include "schema/occurrences.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

// The runs after the last episode but one, up to the last crash.
absl::Span<const CommitRuns> LatestRuns(const Timeline& timeline) {
  const auto after = [&](const Episode& episode) -> size_t {
    return std::ranges::find(timeline.runs, episode.last_commit, &CommitRuns::commit) -
           timeline.runs.begin() + 1;
  };
  const size_t count = timeline.episodes.size();
  const size_t end = after(timeline.episodes.back());
  const size_t begin = count > 1 ? std::min(end, after(timeline.episodes[count - 2])) : 0;
  return absl::MakeConstSpan(timeline.runs).subspan(begin, end - begin);
}

absl::Status AddHistory(Historian& historian, const Issue& issue, IssueTarget& target) {
  ASSIGN_OR_RETURN(const FirstSeen seen, historian.FindFirstSeen(issue, /*most_suspects=*/0));
  if (seen.episodes.empty()) return absl::OkStatus();
  target.good = seen.Hash(seen.episodes.back().start);
  target.bad = seen.Hash(seen.episodes.back().first_commit);

  const absl::Span<const CommitRuns> runs = LatestRuns(seen);
  std::vector<CommitIndex> commits(runs.size());
  std::ranges::transform(runs, commits.begin(), &CommitRuns::commit);
  ASSIGN_OR_RETURN(const CommitHashes hashes, LoadCommitHashes(historian.db(), commits));
  for (const CommitRuns& at : runs) {
    target.runs.push_back({hashes.at(at.commit), at.crashed, at.clean});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<IssueTarget> LoadIssueTarget(Connection& db, IssueId id) {
  IssueTarget target;
  RETURN_IF_ERROR(WithSnapshot(db, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(Historian historian, Historian::Load(db));
    ASSIGN_OR_RETURN(const Issue issue, historian.Get(id));
    target.title = issue.title;
    ASSIGN_OR_RETURN(target.crashes, LoadVariants(db, id));
    return AddHistory(historian, issue, target);
  }));
  return target;
}

}  // namespace crashdb
