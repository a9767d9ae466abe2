#include <gtest/gtest.h>

#include <numeric>

#include "tests/common/simulated_bisection.h"

namespace crashdb {
namespace {

using Commits = std::vector<CommitIndex>;

class SearchTest : public testing::Test {
 protected:
  struct Totals {
    int right = 0;
    int wrong = 0;
    int runs = 0;
    int builds = 0;
    int build_rounds = 0;
  };

  Simulated Run(const Problem& problem, const World& world) {
    return Simulate(problem, world, limits_, random_);
  }

  // Plants 40 culprits in turn, each in a copy of `model`.
  Totals Hunt(const Problem& problem, const World& model) {
    Totals totals;
    for (int trial = 0; trial < kTrials; ++trial) {
      const auto culprit = static_cast<CommitIndex>(1 + (random_() % problem.tip()));
      World world = model;
      world.has_bug = WorldWithCulprit(problem, culprit, model.rate).has_bug;
      const Simulated result = Run(problem, world);
      if (result.conclusion.status == Conclusion::kFound) {
        ++(result.conclusion.candidates == Commits{culprit} ? totals.right : totals.wrong);
      }
      totals.runs += result.runs;
      totals.builds += result.builds;
      totals.build_rounds += result.build_rounds;
    }
    return totals;
  }

  static constexpr int kTrials = 40;
  std::mt19937 random_{7};
  SearchLimits limits_;
  Problem line_ = LinearProblem(256);
};

TEST_F(SearchTest, FindsEveryCulpritOfAHistoryWithMerges) {
  Problem problem = MergedProblem(60, random_);
  for (const int mode : {0, 1, 2, 3, 4, 5, 6, 7}) {
    problem.fix = (mode & 1) != 0;
    problem.deterministic = (mode & 2) != 0;
    limits_.jobs = (mode & 4) != 0 ? 3 : 1;
    for (CommitIndex culprit = 1; culprit <= problem.tip(); ++culprit) {
      const Conclusion conclusion = Run(problem, WorldWithCulprit(problem, culprit, 1)).conclusion;
      EXPECT_EQ(conclusion.status, Conclusion::kFound) << mode << " " << culprit;
      EXPECT_EQ(conclusion.candidates, Commits{culprit}) << mode;
      EXPECT_GE(conclusion.confidence, 0.99);
    }
  }
}

TEST_F(SearchTest, BelievingEveryRunIsPlainHalving) {
  line_.deterministic = true;
  const Totals totals = Hunt(line_, {});
  EXPECT_EQ(totals.right, kTrials);
  EXPECT_EQ(totals.runs, totals.builds);
  EXPECT_LE(totals.runs, kTrials * 10.3);
}

TEST_F(SearchTest, AFlakyCrashCostsRunsAndFewBuilds) {
  for (const bool fix : {false, true}) {
    line_.fix = fix;
    const Totals totals = Hunt(line_, {.rate = 0.3});
    EXPECT_GE(totals.right, kTrials - 1);
    EXPECT_LE(totals.builds, kTrials * 12);
    EXPECT_LE(totals.runs, kTrials * 130);
  }
}

TEST_F(SearchTest, FindsWhereACrashBecameMoreFrequent) {
  EXPECT_GE(Hunt(line_, {.rate = 0.8, .rate_without_bug = 0.15}).right, kTrials - 3);
}

TEST_F(SearchTest, ABuildThatInstallsElsewhereDoesNotMislead) {
  EXPECT_EQ(Hunt(line_, {.shared_install = true}).right, kTrials);
  EXPECT_GE(Hunt(line_, {.rate = 0.5, .shared_install = true}).right, kTrials - 1);
}

TEST_F(SearchTest, JobsThatOverwriteEachOthersInstallBlameNobodyInnocent) {
  limits_.jobs = 3;
  for (const double rate : {1.0, 0.5}) {
    EXPECT_EQ(Hunt(line_, {.rate = rate, .shared_install = true}).wrong, 0) << rate;
  }
}

TEST_F(SearchTest, AMachineThatChangesHalfWayBlamesNobodyInnocent) {
  limits_.max_runs = 200;
  for (const RunVerdict verdict : {RunVerdict::kCrash, RunVerdict::kPass}) {
    for (const int runs : {5, 9, 13}) {
      const World world{.changes_after = runs, .verdict_after_change = verdict};
      EXPECT_EQ(Hunt(line_, world).wrong, 0) << runs;
    }
  }
}

TEST_F(SearchTest, ProductsInTheTreeCostTwoMoreBuilds) {
  const World world = WorldWithCulprit(line_, 77, 1);
  World with_products = world;
  with_products.leaves_products = true;
  EXPECT_EQ(Run(line_, with_products).builds, Run(line_, world).builds + 2);
}

TEST_F(SearchTest, MoreJobsNeedFewerRounds) {
  limits_.jobs = 4;
  const Totals totals = Hunt(line_, {});
  EXPECT_EQ(totals.right, kTrials);
  EXPECT_LE(totals.build_rounds, kTrials * 5.3);
}

TEST_F(SearchTest, AMisleadingPriorCostsOnlyTime) {
  for (double& weight : line_.prior) weight *= 0.01;
  line_.prior[100] += 0.99;
  EXPECT_GE(Hunt(line_, {.rate = 0.5}).right, kTrials - 1);
  EXPECT_EQ(Run(line_, WorldWithCulprit(line_, 100, 1)).builds, 4);
}

TEST_F(SearchTest, EqualEndsAreSaidSoonAndBlameNobody) {
  const Simulated always = Run(line_, WorldWithCulprit(line_, 0, 1));
  EXPECT_EQ(always.conclusion.status, Conclusion::kNoChange);
  EXPECT_LE(always.runs, 8);
  int runs = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Simulated flaky = Run(line_, WorldWithCulprit(line_, 0, 0.5));
    EXPECT_EQ(flaky.conclusion.status, Conclusion::kNoChange);
    runs += flaky.runs;
  }
  EXPECT_LE(runs, kTrials * 40);
  line_.fix = true;
  EXPECT_EQ(Run(line_, {.rate_without_bug = 1}).conclusion.status, Conclusion::kNoChange);
}

TEST_F(SearchTest, NoCrashIsNotReproduced) {
  const Simulated result = Run(line_, {});
  EXPECT_EQ(result.conclusion.status, Conclusion::kNotReproduced);
  EXPECT_EQ(result.builds, 1);
}

TEST_F(SearchTest, AHiddenCulpritGivesTheStretchAndTheCommitAfterIt) {
  for (const int length : {1, 10, 150}) {
    World world = WorldWithCulprit(line_, 60 + (length / 2), 1);
    world.unbuildable.resize(line_.graph.size());
    std::fill_n(world.unbuildable.begin() + 60, length, 1);
    const Simulated result = Run(line_, world);
    Commits expected(length + 1);
    std::iota(expected.begin(), expected.end(), 60);
    EXPECT_EQ(result.conclusion.status, Conclusion::kRange);
    EXPECT_EQ(result.conclusion.candidates, expected);
    EXPECT_LE(result.builds, 35);
  }
}

TEST_F(SearchTest, ScatteredUntestableCommitsNeverLoseTheCulprit) {
  const Problem problem = MergedProblem(200, random_);
  for (int trial = 0; trial < 100; ++trial) {
    const auto culprit = static_cast<CommitIndex>(1 + (random_() % problem.tip()));
    World world = WorldWithCulprit(problem, culprit, 1);
    for (CommitIndex commit = 0; commit <= problem.tip(); ++commit) {
      world.unbuildable.push_back(commit < problem.tip() && random_() % 4 == 0);
    }
    const Conclusion conclusion = Run(problem, world).conclusion;
    EXPECT_TRUE(conclusion.status == Conclusion::kFound || conclusion.status == Conclusion::kRange)
        << trial;
    EXPECT_EQ(std::ranges::count(conclusion.candidates, culprit), 1) << trial;
  }
}

TEST_F(SearchTest, AnUntestableParentIsClearedByItsOtherChild) {
  Problem problem = LinearProblem(4);
  problem.graph = {};
  for (const Commits& parents : {Commits{}, {0}, {1}, {1}, {2, 3}}) problem.graph.Add(parents);
  World world = WorldWithCulprit(problem, 3, 1);
  world.unbuildable = {0, 1, 0, 0, 0};
  world.leaves_products = true;
  const Conclusion conclusion = Run(problem, world).conclusion;
  EXPECT_EQ(conclusion.status, Conclusion::kFound);
  EXPECT_EQ(conclusion.candidates, Commits{3});
}

TEST_F(SearchTest, ACrashThatCameWentAndCameBackEndsAtAnEdgeOrAGap) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const Problem problem = MergedProblem(100, random_);
    Commits edges(3);
    const Commits main_line = problem.graph.FirstParentLine(problem.tip());
    std::sample(main_line.begin() + 1, main_line.end(), edges.begin(), 3, random_);
    World world = WorldWithCulprit(problem, edges[0], 0.6);
    for (const CommitIndex edge : {edges[1], edges[2]}) {
      std::ranges::transform(world.has_bug, problem.graph.Descendants(edge), world.has_bug.begin(),
                             std::bit_xor());
    }
    const Conclusion conclusion = Run(problem, world).conclusion;
    const CommitIndex last = conclusion.candidates.back();
    EXPECT_TRUE(conclusion.status == Conclusion::kGap ? world.has_bug[last] == 0
                                                      : conclusion.status == Conclusion::kFound &&
                                                            (last == edges[0] || last == edges[2]))
        << trial;
  }
}

TEST_F(SearchTest, ASpentBudgetNamesNoCulprit) {
  limits_.max_runs = 9;
  const Simulated result = Run(line_, WorldWithCulprit(line_, 77, 1));
  EXPECT_EQ(result.runs, 9);
  EXPECT_EQ(result.conclusion.status, Conclusion::kOutOfRuns);
  EXPECT_EQ(std::ranges::count(result.conclusion.candidates, 77), 1);
}

TEST_F(SearchTest, AParentThatCrashesInTheRecheckRefutesTheLeader) {
  Search search(line_, limits_);
  Holdings holdings(1);
  bool rechecking = false;
  Step step;
  while (!(step = search.Next(holdings)).conclusion) {
    const Probe& probe = step.probes.front();
    ASSERT_TRUE(probe.recheck || !rechecking);
    rechecking = probe.recheck;
    holdings[0] = {probe.commit};
    const bool crashes = probe.commit >= 100 || rechecking;
    search.Record({.commit = probe.commit,
                   .verdict = crashes ? RunVerdict::kCrash : RunVerdict::kPass,
                   .build_seconds = probe.build ? std::optional(20.0) : std::nullopt,
                   .run_seconds = 1,
                   .on_leftovers = true,
                   .recheck = probe.recheck});
  }
  EXPECT_EQ(step.conclusion->status, Conclusion::kUnsteady);
}

}  // namespace
}  // namespace crashdb
