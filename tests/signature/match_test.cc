#include "signature/match.h"

#include "gtest/gtest.h"
#include "tests/signature/traces.h"

namespace crashdb {
namespace {

Fingerprint Print(Kind kind, const std::vector<std::string>& functions,
                  const std::string& message = "") {
  return Signed(TraceOf(kind, functions, message)).fingerprint;
}

Matched MatchAgainst(const Fingerprint& filed, const Fingerprint& newcomer) {
  IssueIndex index;
  index.Add(1, filed);
  return index.Match(newcomer);
}

TEST(Match, AnotherCallerOrReporterJoins) {
  const Fingerprint filed = Print(Kind::kUseAfterFree, {"Evict", "Insert", "Load", "main"});
  EXPECT_EQ(MatchAgainst(filed, Print(Kind::kUseAfterFree, {"Evict", "Insert", "Warm"})).issue, 1);
  EXPECT_EQ(MatchAgainst(filed, Print(Kind::kSegfault, {"Evict", "Load", "main"})).issue, 1);
  EXPECT_FALSE(MatchAgainst(filed, Print(Kind::kLeak, {"Evict", "Insert", "Load", "main"})).issue);
}

TEST(Match, SharedCallersAreOnlySimilar) {
  const Matched matched =
      MatchAgainst(Print(Kind::kSegfault, {"Evict", "Insert", "Load", "Start", "main"}),
                   Print(Kind::kSegfault, {"Rehash", "Insert", "Load", "Start", "main"}));
  EXPECT_FALSE(matched.issue);
  ASSERT_EQ(matched.similar.size(), 1);
  EXPECT_EQ(matched.similar[0].issue, 1);
}

TEST(Match, TwoBugsInOneHelperStayApart) {
  for (const char* helper : {"memcpy", "abort", "util::RequireThat", "Span::operator[]"}) {
    EXPECT_FALSE(MatchAgainst(Print(Kind::kSegfault, {helper, "Encode", "main"}),
                              Print(Kind::kSegfault, {helper, "Decode", "main"}))
                     .issue)
        << helper;
  }
}

TEST(Match, TwoAssertionsOfOneFunctionStayApart) {
  EXPECT_FALSE(MatchAgainst(Print(Kind::kAssertion, {"Evict", "main"}, "Assertion `page' failed"),
                            Print(Kind::kAssertion, {"Evict", "main"}, "Assertion `!dirty' failed"))
                   .issue);
}

TEST(Match, ACrashWithNoStackJoinsNothing) {
  const Fingerprint bare = Print(Kind::kSegfault, {}, "Segmentation fault");
  EXPECT_TRUE(CandidateKeys(bare).empty());
  EXPECT_FALSE(MatchAgainst(bare, bare).issue);
}

TEST(Match, EvidenceForTwoIssuesIsEvidenceForNeither) {
  IssueIndex index;
  index.Add(1, Print(Kind::kSegfault, {"Evict", "Load"}));
  index.Add(2, Print(Kind::kSegfault, {"Evict", "Store"}));
  const Matched matched = index.Match(Print(Kind::kSegfault, {"Evict", "Warm"}));
  EXPECT_FALSE(matched.issue);
  EXPECT_EQ(matched.similar.size(), 2);
}

TEST(Match, SimilarityIsNotChained) {
  const Fingerprint member = Print(Kind::kSegfault, {"Rehash", "Grow"});
  const Fingerprint newcomer = Print(Kind::kSegfault, {"Rehash", "Shrink"});
  ASSERT_EQ(MatchAgainst(member, newcomer).issue, 1);
  IssueIndex index;
  index.Add(1, Print(Kind::kSegfault, {"Evict", "Load"}));
  index.Add(1, member);
  EXPECT_FALSE(index.Match(newcomer).issue);
}

TEST(Match, AStrippedStackJoinsTheSymbolizedOneOfItsBuild) {
  Trace named = TraceOf(Kind::kSegfault, {"Evict", "Insert", "Load"});
  for (int i = 0; i < 3; ++i) {
    named.frames[i].module = "libdb.so";
    named.frames[i].page_offset = 0x100 * (i + 1);
  }
  Trace stripped = named;
  for (Frame& frame : stripped.frames) frame.function.clear();
  EXPECT_EQ(MatchAgainst(Signed(named).fingerprint, Signed(stripped).fingerprint).issue, 1);
  for (Frame& frame : stripped.frames) frame.page_offset += 8;
  EXPECT_FALSE(MatchAgainst(Signed(named).fingerprint, Signed(stripped).fingerprint).issue);
}

}  // namespace
}  // namespace crashdb
