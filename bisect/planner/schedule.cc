#include "bisect/planner/schedule.h"

#include <algorithm>
#include <array>

#include "bisect/planner/candidates.h"
#include "bisect/planner/scoring.h"

namespace crashdb {
namespace {

// A job stays idle rather than run a probe that is worth less than this part of the best.
constexpr double kWorthAJob = 0.2;

bool Has(const std::vector<CommitIndex>& commits, CommitIndex commit) {
  return std::ranges::find(commits, commit) != commits.end();
}

// The tried commits in the order in which they are likely to be run again: the nearest on each side
// of the culprit, then the others by how much doubt there is about their side.
std::vector<CommitIndex> ByWorthOfKeeping(const JointPosterior& posterior) {
  struct Tried {
    CommitIndex commit;
    bool after;
    double doubt;
  };
  std::vector<Tried> tried;
  for (size_t i = 0; i < posterior.tried().size(); ++i) {
    std::array<double, 2> sides = {};
    for (const JointPosterior::Cell& cell : posterior.cells()) {
      sides[cell.in_tried[i] ? 1 : 0] += cell.probability;
    }
    tried.push_back({posterior.tried()[i], sides[1] > 0.9, std::min(sides[0], sides[1])});
  }
  std::ranges::stable_sort(tried, std::greater(), &Tried::doubt);
  for (const bool after : {false, true}) {
    const auto nearest = std::ranges::find(tried, after, &Tried::after);
    if (nearest != tried.end()) std::rotate(tried.begin(), nearest, nearest + 1);
  }
  std::vector<CommitIndex> commits(tried.size());
  std::ranges::transform(tried, commits.begin(), &Tried::commit);
  return commits;
}

Probe MakeProbe(const Scheduler& scheduler, CommitIndex commit, size_t job) {
  Probe probe{.commit = commit, .job = static_cast<int>(job)};
  const std::vector<CommitIndex>& held = scheduler.holdings[job];
  if (Has(held, commit)) return probe;
  probe.build = true;
  probe.keep = ByWorthOfKeeping(scheduler.posterior);
  std::erase_if(probe.keep, [&](CommitIndex kept) {
    return !Has(held, kept) || scheduler.testability[kept] == 0;
  });
  probe.keep.resize(std::min<size_t>(probe.keep.size(), scheduler.spares));
  return probe;
}

struct Scored {
  CommitIndex commit = 0;
  double score = -1;
};

// The best candidate for someone who holds `held`.
Scored Best(const Scheduler& scheduler, const Scorer& scorer,
            const std::vector<Candidate>& candidates, const std::vector<CommitIndex>& held,
            bool may_build) {
  Scored best;
  for (const Candidate& candidate : candidates) {
    const bool built = Has(held, candidate.commit);
    const float chance = scheduler.testability[candidate.commit];
    if (chance == 0 || (!built && !may_build)) continue;
    const double score = chance * scorer.Score(candidate, built ? 0 : scheduler.build);
    if (score > best.score) best = {candidate.commit, score};
  }
  return best;
}

std::vector<CommitIndex> AllHeld(const Holdings& holdings) {
  std::vector<CommitIndex> all;
  for (const auto& held : holdings) all.insert(all.end(), held.begin(), held.end());
  return all;
}

// A round lasts as long as its slowest job, so beside a run the others build only if that is quick.
std::vector<Probe> RunBeside(const Scheduler& scheduler, const Scorer& scorer,
                             const std::vector<Candidate>& candidates, const Scored& best) {
  std::vector<Probe> probes = scheduler.Assign({best.commit});
  const size_t busy = probes.front().job;
  const bool may_build = scheduler.build <= 1 || !Has(scheduler.holdings[busy], best.commit);
  for (size_t job = 0; job < scheduler.holdings.size(); ++job) {
    if (job == busy || scheduler.problem.deterministic) continue;
    const Scored own = Best(scheduler, scorer, candidates, scheduler.holdings[job], may_build);
    if (own.score >= kWorthAJob * best.score) {
      probes.push_back(MakeProbe(scheduler, own.commit, job));
    }
  }
  return probes;
}

}  // namespace

std::vector<Probe> Scheduler::Explore(bool untried_only) const {
  const std::vector<CommitIndex> held = AllHeld(holdings);
  const std::vector<Candidate> untried = UntriedCandidates(problem, posterior, testability, held);
  const Scorer scorer(posterior, problem.fix, std::nullopt);
  const Scored fresh = Best(*this, scorer, untried, held, true);
  if (!untried_only) {
    const std::vector<Candidate> tried = TriedCandidates(posterior);
    const Scored again = Best(*this, scorer, tried, held, true);
    if (again.score > fresh.score) return RunBeside(*this, scorer, tried, again);
  }
  if (fresh.score < 0) return {};
  if (holdings.size() == 1 || Has(held, fresh.commit)) return Assign({fresh.commit});
  std::vector<CommitIndex> commits = ChooseTogether(untried, testability, holdings.size());
  // Jobs to spare go to the best single probe, and to the commits that the result will need.
  for (const CommitIndex commit : {fresh.commit, posterior.LeadingCommit()}) {
    if (!Has(commits, commit) && std::ranges::count(untried, commit, &Candidate::commit) != 0) {
      commits.push_back(commit);
    }
  }
  return Assign(commits);
}

std::vector<Probe> Scheduler::Confirm(int cell) const {
  const std::vector<Candidate> tried = TriedCandidates(posterior);
  const Scorer scorer(posterior, problem.fix, cell);
  const Scored best = Best(*this, scorer, tried, AllHeld(holdings), true);
  return best.score > 1e-9 ? RunBeside(*this, scorer, tried, best) : std::vector<Probe>();
}

std::vector<Probe> Scheduler::Assign(const std::vector<CommitIndex>& commits) const {
  std::vector<Probe> probes;
  std::vector<bool> busy(holdings.size());
  for (const CommitIndex commit : commits) {
    // An idle job that holds the commit, else the one that has least to lose.
    const auto rank = [&](size_t job) {
      return Has(holdings[job], commit) ? 0 : 1 + holdings[job].size();
    };
    std::optional<size_t> chosen;
    for (size_t job = 0; job < holdings.size(); ++job) {
      if (!busy[job] && (!chosen || rank(job) < rank(*chosen))) chosen = job;
    }
    if (!chosen) break;
    busy[*chosen] = true;
    probes.push_back(MakeProbe(*this, commit, *chosen));
  }
  return probes;
}

}  // namespace crashdb
