// First seen, the main line, triage and check, through the command line.
#include <random>

#include "absl/strings/match.h"
#include "bisect/history/issue_target.h"
#include "bisect/history/stored_graph.h"
#include "tests/bisect/history/project.h"

namespace crashdb {
namespace {

using History = ProjectTest;

TEST_F(History, FirstSeenFollowsAncestryAndCountsOnlyCleanRuns) {
  AddCommits(20);
  AddRuns("oooooo......xxxxxxxx");
  AddRun(7, "the build broke\n");
  AddRun(8, kPassed, {{"job", "lint"}});
  AddRun(9, kPassed, {{"base", Hash(2)}});
  AddRun(13, BugLog(1), {{"outcome", "passed"}});
  Ingest();
  const Json seen = scratch_.RunJson({"first-seen", "1"}).at(0);  // With no checkout.
  EXPECT_EQ(seen["first_commit"], Hash(12));
  EXPECT_EQ(seen["last_clean"], Hash(5));
  EXPECT_EQ(seen["crash_rate"], 1);
  EXPECT_EQ(seen["suspects"][0], Hash(12));
  EXPECT_TRUE(
      absl::StrContains(scratch_.Run({"first-seen", "1"}).out, seen["bisect"].get<std::string>()));

  const absl::StatusOr<IssueTarget> target = LoadIssueTarget(scratch_.connection(), 1);
  ASSERT_TRUE(target.ok()) << target.status();
  EXPECT_EQ(seen["good"], target->good);
  EXPECT_EQ(target->bad, Hash(12));
  EXPECT_EQ(target->runs.size(), 14);
}

TEST_F(History, ACheckoutRanksSuspectsByTheStack) {
  for (int i = 0; i < 14; ++i) {
    repository_.Add({.files = {{i == 6 ? "src/cache.cc" : "other.cc", std::to_string(i)}}});
  }
  repository_.Build();
  AddRuns("oooo");
  for (int i = 10; i < 14; ++i) {
    AddRun(i,
           "==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x60 at pc 0x51\n"
           "    #0 0x51 in cache::evict() /build/src/cache.cc:12:3\n"
           "    #1 0x52 in main /build/main.cc:4:1\n");
  }
  Ingest();
  EXPECT_EQ(Only({"first-seen", "1"})["suspects"][0], Hash(6));
}

TEST_F(History, RunsArePlacedAndCountedWhenTheirCommitsArrive) {
  AddCommits(6);
  Git(scratch_.path(), {"clone", "-q", "--depth=2", "file://" + repository_.folder(), "shallow"});
  AddRuns("..x..x");
  Ingest(scratch_.Path("shallow"));
  EXPECT_EQ(Only({"first-seen", "1"})["unplaced"], 2);
  EXPECT_EQ(Only({"issues"})["main_runs"], 0);
  AddRun(0, kPassed);
  Ingest();
  EXPECT_EQ(Only({"first-seen", "1"})["first_commit"], Hash(2));
  EXPECT_EQ(Only({"issues"})["main_runs"], 2);

  // From now on, a shallow clone that reaches a stored commit is enough.
  AddCommits(1);
  Git(scratch_.path(), {"clone", "-q", "--depth=1", "file://" + repository_.folder(), "tip"});
  AddRun(6, BugLog(1));
  Ingest(scratch_.Path("tip"));
  EXPECT_EQ(Only({"issues"})["main_runs"], 3);
}

TEST_F(History, OnlyTheUserMovesTheMainLineBackOrAway) {
  AddCommits(4);
  Git(scratch_.path(), {"clone", "-q", repository_.folder(), "stale"});
  AddCommits(2);
  const int release = repository_.Add({.parents = {{1}}, .branch = "release"});
  repository_.Build();
  AddRuns("....xx");
  AddRun(release, BugLog(1), {{"branch", "release"}});
  Ingest();
  RepositoryBuilder stranger(scratch_.Path("stranger"));
  stranger.Add({.message = "Another project"});
  stranger.Build();
  for (const char* checkout : {"stale", "stranger"}) {
    AddRun(0, kPassed);
    Ingest(scratch_.Path(checkout));
    EXPECT_EQ(Only({"issues"})["main_runs"], 2) << checkout;
  }
  EXPECT_EQ(Only({"issues", "--main", "release"})["main_runs"], 1);
  AddRun(0, kPassed);
  Ingest();
  EXPECT_EQ(Only({"issues"})["first_commit"], Hash(release));
  Lines({"issues", "--main", "nonesuch"}, 1);
}

TEST_F(History, TheStoredGraphSurvivesPacking) {
  std::mt19937 random(5);
  CommitGraph graph;
  for (const CommitIndex size : {1, 2, 32'768, 32'770, 70'000}) {
    const CommitIndex first = graph.size();
    while (graph.size() < size) {
      std::vector<CommitIndex> parents(graph.size() == 0 ? 0 : random() % 4);
      for (CommitIndex& parent : parents) {
        parent = random() % 2 == 0 ? graph.size() - 1 : random() % graph.size();
      }
      graph.Add(parents);
    }
    ASSERT_TRUE(SaveGraph(scratch_.connection(), graph, first).ok());
    const absl::StatusOr<CommitGraph> loaded = LoadGraph(scratch_.connection());
    ASSERT_TRUE(loaded.ok()) << loaded.status();
    ASSERT_EQ(loaded->size(), size);
    for (CommitIndex i = 0; i < size; ++i) ASSERT_EQ(loaded->Parents(i), graph.Parents(i));
  }
}

TEST_F(History, OnlyTheMainLinePastTheFixRegresses) {
  AddCommits(10);
  const int topic = repository_.Add({.parents = {{7}}, .branch = "topic"});
  repository_.Build();
  AddRun(2, BugLog(1));
  Ingest();
  Lines({"resolve", "1", "--fixed-in", "topic"}, 1);
  EXPECT_EQ(Only({"resolve", "1", "--fixed-in", "main~4"})["fixed_in"], Hash(5));

  repository_.Add({.parents = {{9, topic}}});
  repository_.Build();
  AddRun(4, BugLog(1));
  AddRun(topic, BugLog(1), {{"branch", "topic"}});
  AddRun(8, BugLog(1), {{"base", Hash(3)}});
  EXPECT_EQ(Ingest()["regressed_issues"], Json::array());
  EXPECT_EQ(Column({"issues", "--status", "resolved"}, "id"), Json({1}));

  AddRun(5, BugLog(1));
  EXPECT_EQ(Ingest()["regressed_issues"], Json({1}));
  EXPECT_EQ(Column({"issues", "--status", "resolved,open"}, "id"), Json::array());
  EXPECT_EQ(Column({"issues", "--status", "regressed"}, "status"), Json({"regressed"}));
  EXPECT_EQ(Only({"reopen", "1"})["status"], "open");
}

TEST_F(History, ResolvingAtACrashingTipHoldsUntilTheNextCrash) {
  AddCommits(3);
  AddRuns("..x");
  Ingest();
  EXPECT_EQ(Only({"resolve", "1"})["status"], "resolved");
  AddRuns("..x");
  EXPECT_EQ(Ingest()["regressed_issues"], Json({1}));
}

TEST_F(History, TriageChangesAllOrNothing) {
  AddCommits(1);
  AddRun(0, BugLog(1) + BugLog(2));
  Ingest();
  Lines({"ignore", "1", "99"}, 1);
  Lines({"ignore", scratch_.Path("logs/1")}, 1);
  EXPECT_EQ(Column({"issues"}, "status"), Json({"open", "open"}));
  EXPECT_EQ(Column({"ignore", "1", "#2"}, "status"), Json({"ignored", "ignored"}));

  const std::string url = "https://tracker.example/7";
  Lines({"link", "1", "2", url});
  EXPECT_EQ(Only({"link", "1", url})["links"], Json({url}));
  EXPECT_EQ(Only({"link", "1", url, "--remove"})["links"], Json::array());
  EXPECT_EQ(Only({"link", "1", "https://me:hunter2secret@x.example/"}).dump().find("hunter2"),
            std::string::npos);
  Lines({"link", "1", "2"}, 2);
}

TEST_F(History, ALaterBisectionReplacesAWrongOne) {
  AddCommits(5);
  AddRuns("o...x");
  Ingest();
  const auto culprit_after = [&](const BisectionRecord& bisection) {
    EXPECT_TRUE(RecordBisection(scratch_.connection(), 1, bisection).ok());
    return Only({"first-seen", "1"})["culprit"];
  };
  EXPECT_EQ(culprit_after({"found", Hash(2)}), Hash(2));
  EXPECT_EQ(culprit_after({"found", Hash(3)}), Hash(3));
  EXPECT_EQ(culprit_after({"not-reproduced"}), Hash(3));
  EXPECT_EQ(culprit_after({.status = "found", .first_bad = Hash(4), .fix = true}), Hash(3));
  EXPECT_EQ(culprit_after({"range", "", {Hash(1), Hash(2)}}), nullptr);
  EXPECT_EQ(Only({"show", "1"})["bisections"].size(), 5);
  EXPECT_TRUE(absl::StrContains(scratch_.Run({"show", "1"}).out, "not-reproduced"));
}

TEST_F(History, ACulpritBelongsToTheEpisodeThatItStarted) {
  AddCommits(30);
  AddRuns("oo.xxxxxxxooooooooooo.xxxxxxxx");
  Ingest();
  ASSERT_TRUE(RecordBisection(scratch_.connection(), 1, {"found", Hash(2)}).ok());
  const Json episodes = Only({"first-seen", "1"})["episodes"];
  EXPECT_EQ(episodes[0]["culprit"]["commit"], Hash(2));
  EXPECT_EQ(episodes[1]["culprit"], nullptr);
  const std::string text = scratch_.Run({"first-seen", "1"}).out;
  EXPECT_LT(text.find("Bisected to"), text.find("Episode 2"));
  EXPECT_TRUE(Says(text, "To bisect, with"));
}

TEST_F(History, APullRequestsCrashIsNewAgainWhenItLands) {
  AddCommits(4);
  AddRun(1, BugLog(1), {{"base", Hash(0)}, {"time", HoursAgo(100)}});
  Ingest();
  const auto gate = [&](int commit, int exit_status) {
    return Lines({"ingest", scratch_.Write("job.log", BugLog(1)), "--commit", Hash(commit),
                  "--fail-on", "new"},
                 exit_status)[0]["new_on_main_line"];
  };
  EXPECT_EQ(gate(2, 3), Json({1}));
  EXPECT_EQ(gate(3, 0), Json::array());
  EXPECT_EQ(Only({"report"})["topic"], "new");
}

TEST_F(History, TheGateDoesNotPassARunThatItCannotPlace) {
  AddCommits(3);
  AddRuns("x");
  Ingest();
  Lines({"resolve", "1", "--fixed-in", Hash(1)});
  const auto gate = [&](const std::string& run, const std::string& branch, int exit_status) {
    return Lines({"ingest", scratch_.Write("job.log", BugLog(1)), "--run", run, "--branch", branch,
                  "--commit", std::string(40, 'a'), "--fail-on", "regressed"},
                 exit_status)[0]["possibly_regressed_issues"];
  };
  EXPECT_EQ(gate("a", "main", 1), Json({1}));
  EXPECT_EQ(gate("b", "topic", 0), Json::array());
}

class Check : public ProjectTest {
 protected:
  Json Verdicts(const std::string& log, int base, int exit_status) {
    return Column({"check", scratch_.Write("job.log", log), "--base", Hash(base)}, "verdict",
                  exit_status);
  }
};

TEST_F(Check, JudgesCrashesByTheHistoryOfTheBase) {
  AddCommits(30);
  AddRuns("..xxxxxxxx..........oooooooooo");
  AddRun(3, BugLog(2));
  AddRun(4, BugLog(3), {{"base", Hash(1)}});
  Ingest();
  Lines({"resolve", scratch_.Write("2.log", BugLog(2)), "--fixed-in", Hash(15)});
  EXPECT_EQ(Verdicts(BugLog(1), 12, 0), Json({"known"}));
  EXPECT_EQ(Verdicts(BugLog(1), 1, 3), Json({"new"}));
  EXPECT_EQ(Verdicts(BugLog(1), 29, 3), Json({"regressed"})) << "it had gone, though still open";
  EXPECT_EQ(Verdicts(BugLog(2), 12, 0), Json({"fixed"}));
  EXPECT_EQ(Verdicts(BugLog(2), 1, 3), Json({"new"}));
  EXPECT_EQ(Verdicts(BugLog(2), 20, 3), Json({"regressed"}));
  EXPECT_EQ(Verdicts(BugLog(3) + BugLog(4), 12, 3), Json({"new", "new"}));

  AddRun(18, BugLog(2));
  Ingest();
  EXPECT_EQ(Verdicts(BugLog(2), 19, 0), Json({"known"})) << "the base itself has regressed";
}

TEST_F(Check, DoesNotExcuseARevertedChangeThatLandsAgain) {
  AddCommits(30);
  AddRuns("oox" + std::string(27, 'o'));
  Ingest();
  EXPECT_EQ(Verdicts(BugLog(1), 5, 0), Json({"known"})) << "it may well be flaky";
  EXPECT_EQ(Verdicts(BugLog(1), 29, 3), Json({"regressed"}));
}

TEST_F(Check, DoesNotExcuseWhatABranchFixedBeforeItsMerge) {
  AddCommits(2);
  const int unfinished = repository_.Add({.branch = "topic"});
  const int finished = repository_.Add({.branch = "topic"});
  const int merge = repository_.Add({.parents = std::vector{1, finished}});
  repository_.Build();
  AddRun(unfinished, BugLog(1), {{"branch", "topic"}});
  AddRun(merge, kPassed);
  Ingest();
  EXPECT_EQ(Verdicts(BugLog(1), merge, 3), Json({"regressed"}));
}

TEST_F(Check, TakesABaseThatIsNewerThanTheDatabaseAndStoresNothing) {
  AddCommits(3);
  AddRuns("..x");
  Ingest();
  AddCommits(3);
  EXPECT_EQ(Verdicts(BugLog(1), 5, 0), Json({"known"}));
  EXPECT_EQ(scratch_.Count("SELECT count(*) FROM commits"), 3);
  scratch_.RunJson({"check", "job.log", "--base", Hash(5)}, "", 1);
  scratch_.RunJson({"check", "job.log", "--base", Hash(2).substr(0, 9)}, "", 0);
}

TEST_F(Check, ExcusesNothingThatItCannotExplain) {
  AddCommits(1);
  AddRuns("x");
  Ingest();
  EXPECT_EQ(Verdicts(kPassed, 0, 0), Json::array());
  EXPECT_EQ(Verdicts("", 0, 3), Json({"unexplained"}));
  EXPECT_EQ(Verdicts("##[error]Process completed with exit code 2.\n", 0, 3),
            Json({"unexplained"}));
  EXPECT_EQ(
      Verdicts("[ RUN      ] A.B\n[  FAILED  ] A.B (1 ms)\n[ RUN      ] A.C\n" + BugLog(1), 0, 3),
      Json({"known", "unexplained"}));
  Lines({"check", scratch_.Path("missing.log"), "--base", "main"}, 1);
  Lines({"check", scratch_.Path("job.log")}, 2);
}

}  // namespace
}  // namespace crashdb
