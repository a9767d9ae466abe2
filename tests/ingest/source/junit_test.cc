#include "ingest/source/junit.h"

#include <gtest/gtest.h>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "tests/common/paths.h"
#include "tests/ingest/source/fixture.h"

namespace crashdb {
namespace {

ScannedLog ScanReport(const std::string& xml) {
  const ScratchFolder folder;
  return ScanAll({folder.Write("report.xml", xml)}).at(0);
}

constexpr char kReport[] = R"(<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by a test runner. -->
<testsuites><testsuite name="all" timestamp="2026-03-02T02:10:11">
<testcase classname="CacheTest" name="Fills"/>
<testcase classname="CacheTest" name="Evicts"><failure message="Failed"/>
<system-out>starting
==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020
READ of size 8 at 0x6020 thread T0
    #0 0x55d1c2a01b2c in Cache&lt;int&gt;::Evict() /ci/src/cache.cc:41:5
</system-out></testcase>
<testcase classname="com.shop.CartTest" name="total"><error message="no price" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: no price
	at com.shop.Cart.total(Cart.java:31)
	at com.shop.CartTest.total(CartTest.java:12)
]]></error></testcase>
<testcase classname="sums" name="sums"><failure message="expected 3, got 4"/></testcase>
<testcase name="later"><skipped>Segmentation fault (core dumped)</skipped></testcase>
</testsuite></testsuites>
)";

TEST(JUnitTest, FindsCrashesUnderTheirTestsAndLines) {
  const ScannedLog log = ScanReport(kReport);
  EXPECT_TRUE(log.status.ok()) << log.status;
  ASSERT_EQ(log.result.crashes.size(), 2);
  EXPECT_EQ(log.result.crashes[0].test, "CacheTest.Evicts");
  EXPECT_EQ(log.result.crashes[0].line, 7);
  EXPECT_EQ(log.result.crashes[0].trace.frames.at(0).function, "Cache<int>::Evict()");
  EXPECT_EQ(log.result.crashes[1].test, "com.shop.CartTest.total");
  EXPECT_EQ(log.result.crashes[1].line, 11);
  EXPECT_EQ(log.result.facts.outcome, Outcome::kFailed);
  EXPECT_EQ(log.result.facts.time, absl::FromUnixSeconds(1772417411));
  ASSERT_EQ(log.result.unexplained.size(), 1);
  EXPECT_TRUE(absl::StrContains(log.result.unexplained[0].title, "sums"));
}

TEST(JUnitTest, PassesOnlyIfATestRanAndNoneFailed) {
  const auto outcome = [](const std::string& xml) { return ScanReport(xml).result.facts.outcome; };
  EXPECT_EQ(outcome(R"(<testsuite><testcase name="a"/></testsuite>)"), Outcome::kPassed);
  EXPECT_EQ(outcome(R"(<testsuite><testcase name="a"><skipped/></testcase></testsuite>)"),
            Outcome::kUnknown);
  EXPECT_EQ(outcome(R"(<testsuite errors="1"><testcase name="a"/></testsuite>)"), Outcome::kFailed);
  EXPECT_EQ(outcome(R"(<testsuite><testcase name="a"/><testcase na)"), Outcome::kUnknown);
}

TEST(JUnitTest, ACutReportIsDamagedButKeepsItsCrashes) {
  const std::string report = kReport;
  const ScannedLog log = ScanReport(report.substr(0, report.find("<![CDATA[")));
  EXPECT_TRUE(absl::StrContains(log.status.message(), "damaged at line 11")) << log.status;
  ASSERT_FALSE(log.result.crashes.empty());
  EXPECT_EQ(log.result.crashes[0].test, "CacheTest.Evicts");
}

TEST(JUnitTest, ALogThatQuotesAReportIsALog) {
  const ScannedLog log = ScanReport("<6>starting\n<testsuite>\n" + CrashIn("one"));
  EXPECT_EQ(Outline({log}), Strings{"report.xml one"});
}

TEST(JUnitTest, RefusesAReportPastTheLimit) {
  const ScannedLog log = ScanReport("<testsuite>" + std::string(kMaxJUnitBytes, ' '));
  EXPECT_TRUE(absl::IsResourceExhausted(log.status)) << log.status;
}

TEST(JUnitTest, RefusesAReportWhoseTreeWouldFillMemory) {
  std::string xml = "<testsuite>";
  while (xml.size() < kMaxJUnitBytes / 4) xml += "<a/>";
  const ScannedLog log = ScanReport(xml + "</testsuite>");
  EXPECT_TRUE(absl::IsResourceExhausted(log.status)) << log.status;
}

TEST(JUnitTest, CountsLinesWithAnyEnding) {
  for (const char* ending : {"\r\n", "\r"}) {
    const ScannedLog log = ScanReport(absl::StrReplaceAll(kReport, {{"\n", ending}}));
    ASSERT_EQ(log.result.crashes.size(), 2);
    EXPECT_EQ(log.result.crashes[1].line, 11);
  }
}

}  // namespace
}  // namespace crashdb
