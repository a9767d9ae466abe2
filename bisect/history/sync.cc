#include "bisect/history/sync.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "bisect/history/stored_graph.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

// The main line as one checkout has it.
struct Proposal {
  MainLine main;
  // The ref's commit and that of its namesake on the remote: a local branch often lags.
  std::vector<std::string> tips;
  bool forced = false;  // The user has just named it.
};

std::string BranchName(absl::string_view ref) {
  for (const char* prefix : {"refs/", "heads/", "remotes/", "origin/", "upstream/"}) {
    absl::ConsumePrefix(&ref, prefix);
  }
  return std::string(ref);
}

Proposal Propose(const Repository& repository, const MainLine& stored, const std::string& given) {
  Proposal proposal{.main = {.ref = given.empty() ? stored.ref : given}, .forced = !given.empty()};
  const std::string ref =
      proposal.main.ref.empty() ? repository.DefaultMainLine().value_or("") : proposal.main.ref;
  if (ref.empty()) return proposal;
  proposal.main.branch = BranchName(ref);
  for (const std::string& name : {ref, "refs/remotes/origin/" + ref}) {
    if (absl::StatusOr<std::string> tip = repository.Resolve(name); tip.ok()) {
      proposal.tips.push_back(*std::move(tip));
    }
  }
  return proposal;
}

std::optional<CommitIndex> NewestTip(const CommitGraph& graph, const Proposal& proposal,
                                     const CommitIds& ids) {
  std::optional<CommitIndex> newest;
  for (const std::string& hash : proposal.tips) {
    const auto tip = ids.find(hash);
    if (tip == ids.end()) continue;
    if (!newest || graph.Contains(tip->second, newest) == Ancestry::kYes) newest = tip->second;
  }
  return newest;
}

CommitMask MainMask(const CommitGraph& graph, std::optional<CommitIndex> tip) {
  return tip ? graph.Ancestors(*tip) : CommitMask(graph.size());
}

bool Overlap(const CommitMask& a, const CommitMask& b) {
  return !std::ranges::equal(a, b, [](uint8_t in_a, uint8_t in_b) { return (in_a & in_b) == 0; });
}

absl::Status StoreChanges(Connection& db, const CommitGraph& graph,
                          const std::vector<std::string>& added, const CommitMask& before,
                          const CommitMask& after) {
  const CommitIndex first = graph.size() - static_cast<CommitIndex>(added.size());
  if (!added.empty()) {
    RETURN_IF_ERROR(AddCommits(db, first, added, absl::MakeConstSpan(after).subspan(first)));
    RETURN_IF_ERROR(SaveGraph(db, graph, first));
  }
  std::vector<CommitIndex> joined;
  std::vector<CommitIndex> left;
  for (CommitIndex commit = 0; commit < graph.size(); ++commit) {
    if (before[commit] != after[commit]) (after[commit] != 0 ? joined : left).push_back(commit);
  }
  RETURN_IF_ERROR(MarkMainLine(db, joined, true));
  return MarkMainLine(db, left, false);
}

// Under the writers' lock.
absl::Status Store(Connection& db, const std::vector<CommitLinks>& commits, Proposal proposal,
                   std::vector<std::string>& warnings) {
  ASSIGN_OR_RETURN(const MainLine stored, LoadMainLine(db));
  ASSIGN_OR_RETURN(CommitGraph graph, LoadGraph(db));
  ASSIGN_OR_RETURN(const Extension extension, ExtendGraph(db, commits, proposal.tips, graph));
  const CommitMask before = MainMask(graph, stored.tip);

  MainLine& main = proposal.main;
  main.tip = NewestTip(graph, proposal, extension.ids);
  if (!main.tip) main.tip = stored.tip;
  if (!proposal.forced && (main.ref != stored.ref || !main.tip || before[*main.tip] != 0)) {
    main = stored;
  }
  const CommitMask after = MainMask(graph, main.tip);
  if (!proposal.forced && stored.tip && !Overlap(before, after)) {
    ASSIGN_OR_RETURN(const bool in_use, MainLineHasRuns(db));
    if (in_use) {
      warnings.emplace_back(
          "this checkout shares no history with the stored main line, so it was not used; name "
          "the project's checkout with --repo, or replace the main line with --main");
      return absl::OkStatus();
    }
  }
  RETURN_IF_ERROR(StoreChanges(db, graph, extension.added, before, after));
  return SaveMainLine(db, main);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> SyncHistory(Connection& db, const Repository& repository,
                                                     const std::string& main_ref) {
  ASSIGN_OR_RETURN(const MainLine stored, LoadMainLine(db));
  const Proposal proposal = Propose(repository, stored, main_ref);
  std::vector<std::string> warnings;
  if (proposal.tips.empty()) {
    if (proposal.forced) return WithContext(repository.Resolve(main_ref).status(), "--main");
    if (!stored.tip) warnings.emplace_back("this checkout has no main line; name it with --main");
  }

  ASSIGN_OR_RETURN(std::vector<std::string> tips, UnplacedCommits(db));
  // A log may give only the start of a hash.
  constexpr size_t kHashSize = 40;
  for (std::string& tip : tips) {
    if (tip.size() != kHashSize) tip = repository.Resolve(tip).value_or("");
  }
  std::erase(tips, "");
  tips.insert(tips.begin(), proposal.tips.begin(), proposal.tips.end());
  ASSIGN_OR_RETURN(const std::vector<CommitLinks> commits, UnstoredCommits(db, repository, tips));

  ASSIGN_OR_RETURN(const CommitIds stored_tips, LoadCommitIds(db, proposal.tips));
  if (!proposal.tips.empty() && stored_tips.empty() &&
      std::ranges::find(commits, proposal.tips[0], &CommitLinks::hash) == commits.end()) {
    warnings.emplace_back(
        "this shallow clone does not reach the stored commits, so its runs stay unplaced; run "
        "'git fetch --unshallow --filter=tree:0' before the next ingest");
  }
  const bool moved = std::ranges::any_of(
      stored_tips, [&](const auto& hash_and_id) { return hash_and_id.second != stored.tip; });
  if (!commits.empty() || moved || (proposal.forced && main_ref != stored.ref)) {
    RETURN_IF_ERROR(WithWriteLock(db, [&] { return Store(db, commits, proposal, warnings); }));
  }
  return warnings;
}

}  // namespace crashdb
