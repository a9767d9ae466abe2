#include "signature/rules.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "signature/rule_set.h"
#include "support/file.h"
#include "tests/common/paths.h"
#include "tests/signature/traces.h"

namespace crashdb {
namespace {

using testing::ElementsAre;

Rules Parsed(const std::string& toml) { return Rules::Parse(toml, "own.toml").value(); }

TEST(Rules, TheBuiltInOnesAreValidAsAProjectsOwn) {
  EXPECT_TRUE(Rules::Parse(std::string(Rules::BuiltInText()), "copy").ok());
}

TEST(Rules, TheManualsExampleWorks) {
  const std::string page = ReadFile(SourcePath("docs/signatures.md")).value();
  const size_t start = page.find("[[frame]]");
  const Rules rules = Parsed(page.substr(start, page.find("```", start) - start));
  const auto sign = [&](const char* message) {
    return Sign(TraceOf(Kind::kPanic, {"geo::Grid::Cell", "geo::Paint"}, message), "", rules);
  };
  EXPECT_EQ(sign("").title, "panic in geo::Paint");
  EXPECT_EQ(sign("no tenant north").signature, sign("no tenant south").signature);
  EXPECT_NE(sign("GEO_E1").signature, sign("GEO_E2").signature);
  EXPECT_TRUE(Sign(TraceOf(Kind::kAbort, {"geo::Watchdog::Bark"}), "t", rules).depends_on_test);
  EXPECT_EQ(rules.JobPool("linux (shard 3)"), "linux");
}

TEST(Rules, EachActionDoesItsJob) {
  const auto top = [](const std::string& action, const std::vector<std::string>& stack) {
    const Rules rules = Parsed("[[frame]]\nfunction = 'mem*'\naction = '" + action + "'");
    return Sign(TraceOf(Kind::kSegfault, stack), "", rules).top_frames;
  };
  EXPECT_THAT(top("blame", {"memcpy", "a", "b", "c"}), ElementsAre("memcpy", "a", "b"));
  EXPECT_THAT(top("continue", {"memcpy", "a", "b", "c"}), ElementsAre("memcpy", "a", "b", "c"));
  EXPECT_THAT(top("skip", {"a", "memo", "b"}), ElementsAre("a", "b"));
  EXPECT_THAT(top("cut", {"a", "memo", "b"}), ElementsAre("b"));
  EXPECT_THAT(top("reserve", {"memo", "a"}), ElementsAre("a"));
  EXPECT_THAT(top("reserve", {"memo"}), ElementsAre("memo"));
}

TEST(Rules, AFileAsWindowsSavesItIsTheSame) {
  EXPECT_EQ(Parsed("\uFEFF[[job]]\r\n\r\npattern = '-\\d'\r\n").JobPool("linux-3"), "linux");
}

TEST(Rules, AMistakeIsReportedWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"\n[[frame]\n", "own.toml:2: "},
      {"\n\n[[frames]]\n", "own.toml:3: 'frames' is not one of"},
      {"[[frame]]\nfunction = 'f'\naction = 'drop'", "own.toml:3: 'action' must be one of"},
      {"[[frame]]\naction = 'skip'\nfunktion = 'f'", "own.toml:3: unknown key 'funktion'"},
      {"[[frame]]\naction = 'skip'", "own.toml:1: 'function' or name"},
      {"[[mask]]\npattern = '('", "own.toml:2: 'pattern' is no RE2 pattern"},
      {"[[crash]]\nkind = 'abort'\ntrigger = 'x'", "own.toml:3: 'trigger' must be 5 to 64"},
  };
  for (const auto& [toml, start] : cases) {
    EXPECT_THAT(std::string(Rules::Parse(toml, "own.toml").status().message()),
                testing::StartsWith(start));
  }
}

TEST(Rules, OnlyTheStarIsSpecialInAGlob) {
  EXPECT_TRUE(MatchesGlob("a*b*c", "a::b::c"));
  EXPECT_TRUE(MatchesGlob("operator[]", "operator[]"));
  EXPECT_FALSE(MatchesGlob("ab*ba", "aba"));
  EXPECT_FALSE(MatchesGlob("a?", "ab"));
}

}  // namespace
}  // namespace crashdb
