#include "tests/ingest/scanner/golden.h"

#include <cstdlib>

#include "gtest/gtest.h"
#include "support/file.h"
#include "tests/common/paths.h"

namespace crashdb {
namespace {

TEST(Golden, EachLogIsReadAsExpected) {
  ASSERT_FALSE(GoldenLogs().empty());
  for (const Golden& log : GoldenLogs()) {
    const std::string path = SourcePath("tests/ingest/scanner/golden/" + log.name + ".expected");
    const std::string described = Describe(Scan(log.text));
    if (std::getenv("CRASHDB_REWRITE_GOLDEN") != nullptr) {
      ASSERT_TRUE(WriteFile(path, described).ok());
    }
    EXPECT_EQ(described, ReadFile(path).value_or(""))
        << log.name << ": set CRASHDB_REWRITE_GOLDEN=1 to accept this";
  }
}

// So that rewriting cannot quietly accept a lost or an invented crash.
TEST(Golden, OnlyLogsNamedNegHaveNoCrash) {
  for (const Golden& log : GoldenLogs()) {
    EXPECT_EQ(Scan(log.text).crashes.empty(), log.name.starts_with("neg-")) << log.name;
  }
}

}  // namespace
}  // namespace crashdb
