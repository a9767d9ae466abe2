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

Observation RunProbe(const World& world, const Probe& probe, std::vector<CommitIndex>& held,
                     CommitIndex& newest_build, std::mt19937& random) {
  Observation seen{.commit = probe.commit};
  if (std::erase(held, probe.commit) == 0) {
    held = probe.keep;
    newest_build = probe.commit;
    seen.build_seconds = world.build_cost;
  }
  seen.used_spare = newest_build != probe.commit;
  seen.verdict = world.Run(world.shared_install ? newest_build : probe.commit, random);
  if (seen.verdict != RunVerdict::kUntestable) {
    seen.run_seconds = 1;
    held.insert(seen.used_spare ? held.end() : held.begin(), probe.commit);
  }
  return seen;
}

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
  Search search(problem, limits);
  Holdings holdings(limits.jobs);
  std::vector<CommitIndex> newest_builds(limits.jobs);
  Simulated result;
  while (true) {
    const Step step = search.Next(holdings);
    if (step.conclusion) {
      result.conclusion = *step.conclusion;
      return result;
    }
    const int builds_before = result.builds;
    for (const Probe& probe : step.probes) {
      const Observation seen =
          RunProbe(world, probe, holdings[probe.job], newest_builds[probe.job], random);
      search.Record(seen);
      result.builds += seen.build_seconds ? 1 : 0;
      result.runs += seen.run_seconds ? 1 : 0;
    }
    result.build_rounds += result.builds > builds_before ? 1 : 0;
  }
}

}  // namespace crashdb
