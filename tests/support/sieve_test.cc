#include "support/sieve.h"

#include <algorithm>
#include <random>

#include "gtest/gtest.h"
#include "support/pattern.h"

namespace crashdb {
namespace {

std::string RandomText(size_t size, std::mt19937& random) {
  std::string text(size, ' ');
  for (char& c : text) c = "a\n\xff"[random() % 3];
  return text;
}

TEST(Sieve, FindsWhatAPlainSearchFinds) {
  std::mt19937 random(1);
  size_t total = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> literals(1 + random() % 20);
    for (std::string& literal : literals) literal = RandomText(5 + random() % 4, random);
    const std::string text = RandomText(random() % (trial % 2 == 0 ? 12 : 3000), random);
    std::vector<std::pair<size_t, int>> expected;
    for (size_t at = 0; at < text.size(); ++at) {
      for (int i = 0; i < std::ssize(literals); ++i) {
        if (text.compare(at, literals[i].size(), literals[i]) == 0) expected.emplace_back(at, i);
      }
    }
    std::vector<Sieve::Hit> hits;
    Sieve(literals).Find(text, hits);
    std::vector<std::pair<size_t, int>> found;
    found.reserve(hits.size());
    for (const Sieve::Hit& hit : hits) found.emplace_back(hit.at, hit.literal);
    ASSERT_EQ(found, expected) << "trial " << trial;
    ASSERT_EQ(CountLines(text), std::ranges::count(text, '\n'));
    total += found.size();
  }
  EXPECT_GT(total, 1000);
}

TEST(Pattern, MatchesBytesAndNamesItsGroups) {
  const Pattern pattern(R"((?P<key>\w+)=(?P<value>[^ ]*))");
  const auto match = pattern.Find("a=1 size=\xff\xfe", 3);
  ASSERT_TRUE(match);
  EXPECT_EQ(match->Named("key"), "size");
  EXPECT_EQ(match->Named("value"), "\xff\xfe");
  EXPECT_EQ(match->Named("other"), "");
  EXPECT_NE(Pattern("(").Error(), "");
}

}  // namespace
}  // namespace crashdb
