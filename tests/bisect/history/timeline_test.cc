#include "bisect/history/timeline.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "bisect/history/jobs.h"

namespace crashdb {
namespace {

CommitGraph Chain(int size) {
  CommitGraph graph;
  graph.Add({});
  while (graph.size() < size) graph.Add({graph.size() - 1});
  return graph;
}

// One letter for each commit: x crashed, o clean, and anything else untested.
std::vector<CommitRuns> RunsOf(absl::string_view letters) {
  std::vector<CommitRuns> runs;
  for (const char letter : letters) {
    runs.push_back({static_cast<CommitIndex>(runs.size()), letter == 'x', letter == 'o'});
  }
  return runs;
}

Timeline Along(const CommitGraph& graph, absl::string_view letters) {
  return BuildTimeline(Lineage(graph, graph.size() - 1), RunsOf(letters));
}

Timeline Linear(absl::string_view letters) { return Along(Chain(letters.size()), letters); }

CommitGraph RandomGraph(int size, std::mt19937& random) {
  CommitGraph graph = Chain(2);
  const auto recent = [&] { return std::max<CommitIndex>(0, graph.size() - 1 - random() % 6); };
  while (graph.size() < size) {
    const CommitIndex first = recent();
    const CommitIndex second = recent();
    if (random() % 40 == 0) {
      graph.Add({});
    } else if (first != second && random() % 2 == 0) {
      graph.Add({first, second});
    } else {
      graph.Add({first});
    }
  }
  return graph;
}

std::string Flaky(int commits, int culprit, double rate, std::mt19937& random) {
  std::string letters(commits, 'o');
  for (int i = culprit; i < commits; ++i) {
    if (random() % 1000 < rate * 1000) letters[i] = 'x';
  }
  return letters;
}

TEST(Timeline, SuspectsLieBetweenTheLastCleanRunAndTheFirstCrash) {
  const Timeline timeline = Linear("o.o.o.o.o.o..x.x.x.x.x.x.x.x.x.x");
  ASSERT_EQ(timeline.episodes.size(), 1);
  const Episode& episode = timeline.episodes[0];
  EXPECT_EQ(episode.first_commit, 13);
  EXPECT_EQ(episode.last_clean, 10);
  EXPECT_EQ(episode.good, 8);
  ASSERT_EQ(episode.suspect_count, 5);
  EXPECT_EQ(episode.suspects[0].commit, 13);
  EXPECT_EQ(episode.suspects[2].commit, 11);
  EXPECT_NEAR(episode.suspects[0].chance, 1.0 / 3, 0.02);
  EXPECT_EQ(timeline.CrashRate(), 1);
}

TEST(Timeline, NamesNoGoodCommitOnThinEvidence) {
  const Episode once = Linear("ooox").episodes.at(0);
  EXPECT_EQ(once.last_clean, 2);
  EXPECT_EQ(once.good, std::nullopt);
  EXPECT_EQ(once.start, 0);

  const Episode untested = Linear("...xxx").episodes.at(0);
  EXPECT_EQ(untested.last_clean, std::nullopt);
  EXPECT_TRUE(untested.suspects.empty());
  EXPECT_EQ(Linear("ooo").CrashRate(), std::nullopt);
}

TEST(Timeline, FindsEpisodes) {
  const std::string clean(20, 'o');
  const auto count = [](const std::string& letters) { return Linear(letters).episodes.size(); };
  EXPECT_EQ(count("xxxxxx" + clean + "xxxxxx" + clean + "xxxxxx"), 3);
  EXPECT_EQ(count("xxxxxxxxxxxx" + clean + "x"), 2) << "it has just come back";
  EXPECT_EQ(count("x" + clean + clean + "x"), 1) << "a rare flake";
  EXPECT_EQ(count("xxxxxxxxxxoxxxxxxxxxx"), 1);
  EXPECT_EQ(count(std::string(60, 'x') + "ooxoooxoxooooxooxoooooxoxooox"), 1) << "it got rarer";

  const Timeline back = Linear("xxxxxxxxxxxx" + clean + "xxxxxx");
  EXPECT_GT(back.episodes.at(1).good, back.episodes[0].last_commit);
  EXPECT_EQ(back.CrashRate(), 1);
}

TEST(Timeline, KnowsWhenACrashHasGone) {
  EXPECT_TRUE(Linear("xxxxxxxxoooooo").ended);
  EXPECT_FALSE(Linear("xoooxooxooooxoooooo").ended);
  EXPECT_EQ(Linear("xxo.o").clean_since, 2);
}

TEST(Timeline, GoodIsSafeAndFlakesAreOneEpisode) {
  std::mt19937 random(1);
  for (const double rate : {0.9, 0.5, 0.25, 0.05}) {
    constexpr int kTrials = 500;
    int named = 0;
    int unsafe = 0;
    int divided = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const int culprit = 200 + random() % 100;
      const Timeline timeline = Linear(Flaky(500, culprit, rate, random));
      if (timeline.episodes.empty()) continue;
      named += timeline.episodes[0].good.has_value();
      unsafe += timeline.episodes[0].good >= culprit;
      divided += timeline.episodes.size() > 1;
    }
    EXPECT_GT(named, kTrials * 0.9) << rate;
    EXPECT_LE(unsafe, kTrials * 0.02) << rate;
    EXPECT_LE(divided, kTrials * 0.03) << rate;
  }
}

TEST(Timeline, AJobThatSeldomCrashesDoesNotVouchForOneThatAlwaysDoes) {
  const CommitGraph graph = Chain(100);
  const Lineage line(graph, 99);
  JobRuns plain;
  JobRuns sanitized;  // It exists from commit 50 on.
  for (CommitIndex commit = 0; commit < 100; ++commit) {
    (commit == 80 ? plain.crashed : plain.clean).push_back(commit);
    if (commit >= 50) sanitized.crashed.push_back(commit);
  }
  const auto episode = [&] {
    return BuildTimeline(line, JoinJobs(line, {plain, sanitized})).episodes.at(0);
  };
  EXPECT_EQ(episode().last_clean, 49);
  EXPECT_EQ(episode().good, std::nullopt);

  sanitized.clean.assign(20, 49);
  EXPECT_EQ(episode().good, 49);
}

TEST(Timeline, ACleanBranchSaysNothingOfTheCommitsThatItLacks) {
  CommitGraph graph = Chain(8);  // The bug comes with 6.
  const CommitIndex side = graph.Add({2});
  graph.Add({7, side});
  const Episode episode = Along(graph, "ooo....xox").episodes.at(0);
  EXPECT_EQ(episode.last_clean, 2);
  EXPECT_EQ(episode.clean, 0);
  EXPECT_EQ(episode.last_commit, 9);
}

TEST(Timeline, FollowsACrashIntoAMergedBranch) {
  CommitGraph graph = Chain(6);
  graph.Add({2});
  graph.Add({6});
  graph.Add({5, 7});
  const Timeline timeline = Along(graph, "oooooo.xx");
  ASSERT_EQ(timeline.episodes.size(), 1);
  EXPECT_EQ(timeline.episodes[0].first_commit, 7);
  EXPECT_EQ(timeline.episodes[0].last_clean, 2);
  EXPECT_EQ(timeline.episodes[0].suspects.at(1).commit, 6);
}

TEST(Timeline, ABranchThatMissedTheFixIsNoNewEpisode) {
  CommitGraph graph = Chain(30);
  const CommitIndex side = graph.Add({5});
  graph.Add({29, side});
  const Timeline timeline = Along(graph, "ooxxxxxxxx" + std::string(20, 'o') + "xo");
  EXPECT_EQ(timeline.episodes.size(), 1);
  EXPECT_TRUE(timeline.ended);
}

TEST(Timeline, HoldsItsInvariantsOnRandomGraphs) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    const CommitGraph graph = RandomGraph(80, random);
    std::string letters;
    while (letters.size() < 80) letters.append(1 + random() % 20, "xo."[random() % 3]);
    letters.resize(80);
    const CommitMask on_line = graph.Ancestors(79);
    const Timeline timeline = Along(graph, letters);
    for (const Episode& episode : timeline.episodes) {
      const CommitMask before = graph.Ancestors(episode.first_commit);
      for (const auto& commit : {episode.good, episode.last_clean, episode.start}) {
        ASSERT_TRUE(!commit || (before[*commit] && letters[*commit] == 'o'));
      }
      for (const Suspect& suspect : episode.suspects) {
        ASSERT_TRUE(before[suspect.commit] && suspect.chance >= 0 && suspect.chance <= 1);
      }
    }
    const CommitIndex first = timeline.episodes.empty() ? -1 : timeline.episodes[0].first_commit;
    const CommitMask older = first < 0 ? on_line : graph.Ancestors(first);
    for (CommitIndex commit = 0; commit < 80; ++commit) {
      ASSERT_FALSE(older[commit] && letters[commit] == 'x' && commit != first);
    }
  }
}

TEST(Lineage, AgreesWithTheGraphOnAncestry) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 50; ++trial) {
    const CommitGraph graph = RandomGraph(60, random);
    const Lineage line(graph, 59);
    for (int32_t rank = 0; rank < line.size(); ++rank) {
      const CommitMask ancestors = graph.Ancestors(line.AtRank(rank));
      for (CommitIndex other = 0; other < graph.size(); ++other) {
        ASSERT_EQ(line.Contains(other) && line.Descends(line.AtRank(rank), other),
                  ancestors[other] != 0);
      }
    }
  }
}

TEST(Culprits, LikelihoodsEqualTheirDefinition) {
  std::mt19937 random(4);
  const CommitGraph graph = RandomGraph(200, random);
  std::vector<CommitRuns> runs = RunsOf(Flaky(200, 120, 0.4, random));
  std::vector<CommitIndex> suspects(200);
  std::iota(suspects.begin(), suspects.end(), 0);
  const std::vector<double> logs = LogLikelihoods(graph, suspects, runs);
  for (const CommitIndex suspect : suspects) {
    const CommitMask later = graph.Descendants(suspect);
    CommitRuns with;
    int strays = 0;
    for (const CommitRuns& at : runs) {
      (later[at.commit] ? with.crashed : strays) += at.crashed;
      with.clean += later[at.commit] ? at.clean : 0;
    }
    EXPECT_NEAR(logs[suspect], LogChanceOfRuns(with.crashed, with.clean) + strays * std::log(0.001),
                1e-9);
  }
}

TEST(Culprits, WeightsFavourTheStackAndRuleNobodyOut) {
  const CommitGraph graph = Chain(4);
  const std::vector<double> alone = WeighCulprits(graph, {1, 2, 3}, {}, {false, true, false});
  EXPECT_NEAR(alone[1], 0.7, 1e-9);
  const std::vector<double> with_ci =
      WeighCulprits(graph, {1, 2, 3}, {{1, 50, 0}}, {false, false, false});
  EXPECT_NEAR(with_ci[0] + with_ci[1] + with_ci[2], 1, 1e-9);
  EXPECT_GT(with_ci[0], 0.9);
  EXPECT_GT(with_ci[2], 0.03);
}

TEST(Culprits, AFrameNamesTheFileWithTheLongestSharedEnding) {
  const Trace trace{.frames = {{.file = "C:\\ci\\aten\\util.cc"}, {.file = "pool.cc"}, {}}};
  EXPECT_EQ(FilesOnStack(trace, {"aten/util.cc", "c10/util.cc", "src/pool.cc", "src/spool.cc"}),
            (std::vector<std::string>{"aten/util.cc", "src/pool.cc"}));
}

}  // namespace
}  // namespace crashdb
