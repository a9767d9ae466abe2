#include "tests/common/simulated_bisection.h"

#include <algorithm>

namespace crashdb {
namespace {

Problem WithUniformPrior(CommitGraph graph) {
  std::vector<double> prior(graph.size(), 1.0 / (graph.size() - 1));
  prior[0] = 0;
  return {.graph = std::move(graph), .prior = std::move(prior)};
}

bool In(const CommitMask& mask, CommitIndex commit) { return !mask.empty() && mask[commit] != 0; }

// The jobs, as far as the search can tell.
class SimulatedLab {
 public:
  SimulatedLab(const World& world, int jobs) : world_(world), holdings_(jobs), newest_(jobs) {}

  const Holdings& holdings() const { return holdings_; }
  void Forget() { std::ranges::fill(holdings_, std::vector<CommitIndex>()); }

  Observation Run(const Probe& probe, std::mt19937& random) {
    Observation seen{
        .commit = probe.commit, .on_leftovers = world_.leaves_products, .recheck = probe.recheck};
    if (probe.base) Forget();
    std::vector<CommitIndex>& held = holdings_[probe.job];
    if (std::erase(held, probe.commit) == 0 || probe.build) {
      held = probe.keep;
      installed_ = newest_[probe.job] = probe.commit;
      seen.build_seconds = world_.build_cost;
    }
    seen.used_spare = newest_[probe.job] != probe.commit;
    seen.verdict = world_.Run(world_.shared_install ? installed_ : probe.commit, random);
    if (seen.verdict == RunVerdict::kUntestable) return seen;
    if (++runs_ > world_.changes_after) seen.verdict = world_.verdict_after_change;
    seen.run_seconds = 1;
    held.insert(seen.used_spare ? held.end() : held.begin(), probe.commit);
    return seen;
  }

 private:
  const World& world_;
  Holdings holdings_;
  std::vector<CommitIndex> newest_;  // Each job's last build.
  CommitIndex installed_ = 0;        // The last build of all.
  int runs_ = 0;
};

}  // namespace

Problem LinearProblem(int suspects) {
  CommitGraph graph;
  graph.Add({});
  while (graph.size() <= suspects) graph.Add({graph.size() - 1});
  return WithUniformPrior(std::move(graph));
}

Problem MergedProblem(int suspects, std::mt19937& random) {
  CommitGraph graph;
  std::vector<CommitIndex> main_line = {graph.Add({})};
  while (graph.size() <= suspects) {
    CommitIndex topic = main_line.rbegin()[random() % std::min<size_t>(main_line.size(), 20)];
    for (auto length = 1 + (random() % 7); length > 0; --length) topic = graph.Add({topic});
    main_line.push_back(graph.Add({main_line.back(), topic}));
  }
  return WithUniformPrior(std::move(graph));
}

RunVerdict World::Run(CommitIndex commit, std::mt19937& random) const {
  if (In(unbuildable, commit)) return RunVerdict::kUntestable;
  if (In(masked, commit)) return RunVerdict::kNoEvidence;
  const double chance = In(has_bug, commit) ? rate : rate_without_bug;
  return static_cast<double>(random()) < chance * 0x1p32 ? RunVerdict::kCrash : RunVerdict::kPass;
}

World WorldWithCulprit(const Problem& problem, CommitIndex culprit, double rate) {
  World world{.has_bug = problem.graph.Descendants(culprit), .rate = rate};
  for (uint8_t& has_bug : world.has_bug) has_bug ^= problem.fix ? 1 : 0;
  return world;
}

Simulated Simulate(const Problem& problem, const World& world, const SearchLimits& limits,
                   std::mt19937& random) {
  SimulatedLab lab(world, limits.jobs);
  std::optional<Search> search(std::in_place, problem, limits);
  Simulated result;
  while (true) {
    const Step step = search->Next(lab.holdings());
    if (step.conclusion) {
      result.conclusion = *step.conclusion;
      if (result.conclusion.status != Conclusion::kUnsteady || result.started_over) return result;
      result.started_over = true;
      SearchLimits left = limits;
      left.max_runs -= result.runs;
      search.emplace(problem, left);
      lab.Forget();
    }
    const int builds_before = result.builds;
    for (const Probe& probe : step.probes) {
      const Observation seen = lab.Run(probe, random);
      search->Record(seen);
      result.builds += seen.build_seconds ? 1 : 0;
      result.runs += seen.run_seconds ? 1 : 0;
    }
    result.build_rounds += result.builds > builds_before ? 1 : 0;
  }
}

}  // namespace crashdb
