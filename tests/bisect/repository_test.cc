#include "bisect/repository.h"

#include <gtest/gtest.h>

#include <random>

#include "bisect/commit_graph.h"
#include "tests/common/paths.h"
#include "tests/common/repository_builder.h"

namespace crashdb {
namespace {

using Paths = std::vector<std::string>;

bool NothingIsKnown(const std::string&) { return false; }

TEST(CommitGraph, AllAnswersAboutAncestryAgree) {
  std::mt19937 random(1);
  CommitGraph graph;
  graph.Add({});
  for (CommitIndex n = 1; n < 60; ++n) {
    std::vector<CommitIndex> parents(1 + (random() % 2));
    for (CommitIndex& parent : parents) parent = static_cast<CommitIndex>(random() % n);
    graph.Add(parents);
    EXPECT_EQ(graph.Contains(n, parents.back()), Ancestry::kYes);
    EXPECT_EQ(graph.FirstParentLine(n).rbegin()[1], parents.front());
  }
  for (CommitIndex a = 0; a < graph.size(); ++a) {
    for (CommitIndex b = 0; b < graph.size(); ++b) {
      const bool contains = graph.Contains(a, b) == Ancestry::kYes;
      EXPECT_EQ(graph.Ancestors(a)[b], contains);
      EXPECT_EQ(graph.Descendants(b)[a], contains);
    }
  }
  EXPECT_EQ(graph.Contains(3, std::nullopt), Ancestry::kUnknown);
}

class RepositoryTest : public testing::Test {
 protected:
  RepositoryTest() {
    history_.Add({.files = {{"src/a.c", "1"}, {"src/deep/b.c", "1"}}});
    history_.Add({.files = {{"src/a.c", "2"}}, .message = "Speed up a\n\nIt was slow.\n"});
    history_.Add({.files = {{"src/deep/b.c", "2"}}, .parents = {{0}}, .branch = "topic"});
    history_.Add({.files = {{"src/deep/b.c", "2"}}, .parents = {{1, 2}}});
    history_.Build();
  }

  Repository Clone(const std::string& option) {
    Git(history_.folder(), {"config", "uploadpack.allowFilter", "true"});
    Git(scratch_.path(), {"clone", "-q", option, "file://" + history_.folder(), "clone"});
    return *Repository::Discover(scratch_.Path("clone"));
  }

  ScratchFolder scratch_;
  RepositoryBuilder history_{scratch_.Path("repo")};
};

TEST_F(RepositoryTest, ResolvesFromASubfolder) {
  Git(history_.folder(), {"tag", "-a", "-m", "Release", "v1", "main~1"});
  const auto repository = Repository::Discover(history_.folder() + "/src/deep");
  ASSERT_TRUE(repository.ok());
  EXPECT_EQ(*repository->Resolve("v1"), history_.Hash(1));
  EXPECT_TRUE(absl::IsNotFound(repository->Resolve("nowhere").status()));
  EXPECT_EQ(repository->DefaultMainLine(), "refs/heads/main");
  EXPECT_EQ(repository->Describe(history_.Hash(1))->subject, "Speed up a");
  EXPECT_EQ(repository->ReadLinks(history_.Hash(1))->commit_time, 1'700'000'600);
  EXPECT_TRUE(absl::IsNotFound(Repository::Discover(scratch_.path()).status()));
}

TEST_F(RepositoryTest, LoadsUnknownCommitsParentsFirst) {
  const auto commits =
      Repository::Discover(history_.folder())
          ->LoadCommits({history_.Hash(3), history_.Hash(2)},
                        [&](const auto& hash) { return hash == history_.Hash(1); });
  std::vector<int> numbers;
  for (const CommitLinks& commit : *commits) numbers.push_back(history_.Number(commit.hash));
  EXPECT_EQ(numbers, (std::vector<int>{0, 2, 3}));
}

TEST_F(RepositoryTest, ListsChangedFilesWithoutTheirContent) {
  const Repository repository = Clone("--filter=blob:none");
  EXPECT_EQ(repository.DefaultMainLine(), "refs/remotes/origin/main");
  EXPECT_EQ(*repository.ChangedFiles(history_.Hash(2)), (Paths{"number", "src/deep/b.c"}));
  EXPECT_EQ(*repository.ChangedFiles(history_.Hash(2), {"src"}), Paths{"src/deep/b.c"});
  EXPECT_EQ(*repository.ChangedFiles(history_.Hash(2), {"src/a.c", "src/de"}), Paths{});
  EXPECT_EQ(*repository.ChangedFiles(history_.Hash(3)), Paths{"number"});
  EXPECT_EQ(*repository.ListFiles(history_.Hash(3)), (Paths{"number", "src/a.c", "src/deep/b.c"}));
}

TEST_F(RepositoryTest, TheEdgeOfAShallowCloneIsNotARoot) {
  const Repository repository = Clone("--depth=1");
  EXPECT_TRUE(repository.IsShallow());
  EXPECT_EQ(repository.ReadLinks(history_.Hash(3))->parents.size(), 2);
  EXPECT_TRUE(repository.LoadCommits({history_.Hash(3)}, NothingIsKnown)->empty());
  const auto parents_are_known = [&](const auto& hash) { return hash != history_.Hash(3); };
  EXPECT_EQ(repository.LoadCommits({history_.Hash(3)}, parents_are_known)->size(), 1);
}

}  // namespace
}  // namespace crashdb
