#include "support/text.h"

#include <gtest/gtest.h>

#include "support/hash.h"
#include "support/timestamp.h"

namespace crashdb {
namespace {

TEST(Text, BadBytesAndNulsAreReplaced) {
  EXPECT_EQ(ValidUtf8({"a\0b\xe4z\xc3\xa4", 7}), "a\uFFFDb\uFFFDz\u00e4");
}

TEST(Text, ShorteningKeepsCharactersWhole) {
  EXPECT_EQ(Shortened("ab\u00e4\u00e4\u00e4", 6), "ab...");
  EXPECT_EQ(Shortened("abcdef", 6), "abcdef");
}

TEST(Hash, IsXxh3InCanonicalOrder) {
  EXPECT_EQ(HashOf("").Hex(), "99aa06d3014798d86001c324468d497f");
  Hasher hasher;
  hasher.Add("ab");
  hasher.Add("c");
  EXPECT_EQ(hasher.Digest(), Hash128::FromBytes(HashOf("abc").Bytes()));
}

TEST(Timestamp, ReadsWhatPeopleType) {
  const absl::Time now = absl::FromUnixSeconds(1773057600);  // 2026-03-09, noon.
  const auto read = [&](const char* text) {
    return FormatTimestamp(ParseTimestamp(text, now).value());
  };
  for (const char* text : {"7d", "1 week ago", "168H", "2026-03-02T12:00:00Z", "2026-03-02 12:00",
                           "2026-03-02t13:00:00.25+01:00", "2026-03-02 12:00:00 UTC"}) {
    EXPECT_EQ(read(text), "2026-03-02T12:00:00Z") << text;
  }
  for (const char* text : {"2026-03-02", " 2026/3/2", "2 March 2026", "mar 2, 2026"}) {
    EXPECT_EQ(read(text), "2026-03-02T00:00:00Z") << text;
  }
}

TEST(Timestamp, RefusesWhatIsUnclear) {
  for (const char* text : {"01/02/2026", "26-03-02", "7", "2026-02-30", "", "soon"}) {
    EXPECT_FALSE(ParseTimestamp(text, absl::UnixEpoch()).ok()) << text;
  }
}

}  // namespace
}  // namespace crashdb
