// Prints the simulated results of docs/bisect.md: the real planner beside plain and retrying
// bisection, on the same seeded histories. Usage: bisect_simulation [TRIALS [WORD]], where WORD
// chooses the rows whose history or method contains it.

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdio>
#include <functional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "tests/common/simulated_bisection.h"

namespace crashdb {
namespace {

constexpr int kSuspects = 1024;
constexpr std::array kRates = {1.0, 0.9, 0.6, 0.5, 0.3, 0.1};

enum class Scenario {
  kLinear,
  kMerged,
  kMasked,
  kUnbuildable,
  kMoreFrequent,
  kProducts,
  kNoCulprit
};
constexpr std::array kScenarioNames = {"linear",      "merged",        "masking crash",
                                       "unbuildable", "more frequent", "build products",
                                       "no culprit"};

struct Case {
  Problem problem;
  CommitIndex culprit = 0;
  World world;
};

// Marks `length` commits in a row, and spares both ends of the history.
void MarkStretch(CommitMask& mask, int length, std::mt19937& random) {
  mask.resize(kSuspects + 1);
  std::fill_n(mask.begin() + 1 + (random() % (kSuspects - length)), length, 1);
}

Case MakeCase(Scenario scenario, double rate, std::mt19937& random) {
  Case made{scenario == Scenario::kMerged ? MergedProblem(kSuspects, random)
                                          : LinearProblem(kSuspects)};
  made.culprit = static_cast<CommitIndex>(1 + (random() % made.problem.tip()));
  if (scenario == Scenario::kNoCulprit) made.culprit = made.problem.start;
  made.world = WorldWithCulprit(made.problem, made.culprit, rate);
  made.world.leaves_products = scenario == Scenario::kProducts;
  if (scenario == Scenario::kMasked) MarkStretch(made.world.masked, kSuspects / 4, random);
  if (scenario == Scenario::kMoreFrequent) made.world.rate_without_bug = rate / 10;
  for (int i = 0; i < 3 && scenario == Scenario::kUnbuildable; ++i) {
    MarkStretch(made.world.unbuildable, 32, random);
  }
  return made;
}

// A range is right only if untestable commits do hide the culprit.
bool IsRight(const Case& trial, const Conclusion& conclusion) {
  if (trial.culprit == trial.problem.start) return conclusion.status == Conclusion::kNoChange;
  if (std::ranges::count(conclusion.candidates, trial.culprit) == 0) return false;
  const auto is_hidden = [&](CommitIndex commit) {
    const World& world = trial.world;
    return (!world.masked.empty() && world.masked[commit] != 0) ||
           (!world.unbuildable.empty() && world.unbuildable[commit] != 0);
  };
  return conclusion.status == Conclusion::kFound ||
         (conclusion.status == Conclusion::kRange &&
          (is_hidden(trial.culprit) || is_hidden(trial.culprit - 1)));
}

// As `git bisect run` with a script that runs up to `tries` times, takes any failure as bad, and
// skips what does not build. It does not test the ends. After a skip it picks at random.
Simulated Halve(const Case& trial, int tries, std::mt19937& random) {
  using Commits = std::bitset<kSuspects + 64>;
  const CommitGraph& graph = trial.problem.graph;
  std::vector<Commits> ancestors(graph.size());
  for (CommitIndex commit = 0; commit < graph.size(); ++commit) {
    for (const CommitIndex parent : graph.Parents(commit)) ancestors[commit] |= ancestors[parent];
    ancestors[commit].set(commit);
  }
  Commits suspects = ancestors.back() & ~ancestors.front();
  Commits tried = Commits().set(trial.problem.tip());
  Simulated result;
  RunVerdict verdict = RunVerdict::kPass;
  while ((suspects & ~tried).any()) {
    std::vector<std::pair<size_t, CommitIndex>> splits;
    const size_t total = suspects.count();
    for (CommitIndex commit = 0; commit < graph.size(); ++commit) {
      if (!suspects[commit] || tried[commit]) continue;
      const size_t inside = (ancestors[commit] & suspects).count();
      splits.emplace_back(std::min(inside, total - inside), commit);
    }
    const CommitIndex commit = verdict == RunVerdict::kUntestable
                                   ? splits[random() % splits.size()].second
                                   : std::ranges::max(splits).second;
    tried.set(commit);
    ++result.builds;
    verdict = RunVerdict::kPass;
    for (int run = 0; run < tries && verdict == RunVerdict::kPass; ++run) {
      verdict = trial.world.Run(commit, random);
      result.runs += verdict == RunVerdict::kUntestable ? 0 : 1;
    }
    if (verdict == RunVerdict::kUntestable) continue;
    suspects &= verdict == RunVerdict::kPass ? ~ancestors[commit] : ancestors[commit];
  }
  for (CommitIndex commit = 0; commit < graph.size(); ++commit) {
    if (suspects[commit]) result.conclusion.candidates.push_back(commit);
  }
  result.conclusion.status = suspects.count() == 1 ? Conclusion::kFound : Conclusion::kRange;
  return result;
}

struct Row {
  Scenario scenario;
  std::string method;
  std::function<Simulated(const Case&, std::mt19937&)> bisect;
};

std::vector<Row> Rows() {
  std::vector<Row> rows;
  const auto add_planner = [&](Scenario scenario, const std::string& method, int jobs) {
    rows.push_back({scenario, method, [jobs](const Case& trial, std::mt19937& random) {
                      Simulated result =
                          Simulate(trial.problem, trial.world, {.jobs = jobs}, random);
                      if (jobs > 1) result.builds = result.build_rounds;
                      return result;
                    }});
  };
  for (size_t i = 0; i < kScenarioNames.size(); ++i) {
    const auto scenario = static_cast<Scenario>(i);
    for (const int tries : {1, 10}) {
      // Halving always names a culprit, and takes no notice of products.
      if (scenario == Scenario::kNoCulprit || scenario == Scenario::kProducts) break;
      rows.push_back({scenario, tries == 1 ? "halving" : "halving, 10 tries",
                      [tries](const Case& trial, std::mt19937& random) {
                        return Halve(trial, tries, random);
                      }});
    }
    add_planner(scenario, "crashdb", 1);
  }
  for (const int jobs : {2, 4, 8}) {
    add_planner(Scenario::kLinear, absl::StrFormat("crashdb, %d jobs", jobs), jobs);
  }
  return rows;
}

// Adds to `innocent` the trials that named one commit, and the wrong one.
std::string Cell(const Row& row, double rate, int trials, int& innocent) {
  double right = 0;
  double runs = 0;
  double builds = 0;
  for (int seed = 0; seed < trials; ++seed) {
    std::mt19937 random(seed);
    const Case trial = MakeCase(row.scenario, rate, random);
    const Simulated result = row.bisect(trial, random);
    if (IsRight(trial, result.conclusion)) {
      ++right;
    } else if (result.conclusion.status == Conclusion::kFound) {
      ++innocent;
    }
    runs += result.runs;
    builds += result.builds;
  }
  return absl::StrFormat("%.1f / %.0f / %.1f", 100 * right / trials, runs / trials,
                         builds / trials);
}

void PrintTable(int trials, absl::string_view word) {
  absl::PrintF("%% right / runs / builds (with jobs: rounds of builds), %d trials each\n\n",
               trials);
  absl::PrintF("| History | Method |");
  for (const double rate : kRates) absl::PrintF(" rate %g |", rate);
  absl::PrintF(" Wrong commit |\n|---|---|---|");
  for (size_t i = 0; i < kRates.size(); ++i) absl::PrintF("---|");
  for (const Row& row : Rows()) {
    const std::string label =
        absl::StrFormat("| %s | %s |", kScenarioNames[static_cast<int>(row.scenario)], row.method);
    if (!absl::StrContains(label, word)) continue;
    absl::PrintF("\n%s", label);
    int innocent = 0;
    for (const double rate : kRates) absl::PrintF(" %s |", Cell(row, rate, trials, innocent));
    absl::PrintF(" %.2f%% |", 100.0 * innocent / trials / kRates.size());
    std::fflush(stdout);
  }
  absl::PrintF("\n");
}

}  // namespace
}  // namespace crashdb

int main(int argc, char** argv) {
  int trials = 1000;
  if (argc > 3 || (argc > 1 && (!absl::SimpleAtoi(argv[1], &trials) || trials < 1))) {
    absl::FPrintF(stderr, "usage: bisect_simulation [TRIALS [WORD]]\n");
    return 2;
  }
  crashdb::PrintTable(trials, argc > 2 ? argv[2] : "");
}
