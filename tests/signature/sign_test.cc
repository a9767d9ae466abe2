#include "signature/sign.h"

#include <random>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/signature/traces.h"

namespace crashdb {
namespace {

using testing::ElementsAre;

bool SameSignature(const Trace& a, const Trace& b) {
  return Signed(a).signature == Signed(b).signature;
}

TEST(Sign, HashesTaggedFieldsFromTheFirstFrameToBlame) {
  const Signing signing =
      Signed(TraceOf(Kind::kAbort, {"on_fatal", "<signal handler called>", "raise", "abort",
                                    "std::vector<int>::at", "??", "db::Seek(int)", "db::Find",
                                    "db::Serve", "main"}));
  EXPECT_EQ(signing.hashed,
            "version 1\nkind abort\nframe db::Seek\nframe db::Find\nframe db::Serve\n");
  EXPECT_EQ(signing.signature, HashOf(signing.hashed));
  EXPECT_EQ(signing.title, "abort in db::Seek");
}

TEST(Sign, AHelperIsSignedButItsCallerIsBlamed) {
  const Signing signing = Signed(TraceOf(Kind::kSegfault, {"db::CheckRange", "a", "b", "c", "d"}));
  EXPECT_THAT(signing.top_frames, ElementsAre("db::CheckRange", "a", "b", "c"));
  EXPECT_EQ(signing.title, "segfault in a");
}

TEST(Sign, TheNearestExportIsNoName) {
  Trace trace = TraceOf(Kind::kSegfault, {"default_instance", "db::Seek"});
  trace.frames[0].offset = 0xffff;
  EXPECT_THAT(Signed(trace).top_frames, ElementsAre("default_instance", "db::Seek"));
  trace.frames[0].offset = 0x10000;
  EXPECT_THAT(Signed(trace).top_frames, ElementsAre("db::Seek"));
}

TEST(Sign, ARecursionIsTheSameWhereverItWasCutAndWhateverWasOnTop) {
  std::mt19937 random(1);
  for (int period = 1; period <= 7; ++period) {
    const auto overflow = [&] {
      std::vector<std::string> stack(random() % 4);
      for (std::string& leaf : stack) leaf = "leaf" + std::to_string(random());
      for (size_t i = random() % period, end = i + 40 + random() % 60; i < end; ++i) {
        stack.push_back("step" + std::to_string(i % period));
      }
      return Signed(TraceOf(Kind::kStackOverflow, stack));
    };
    const Signing first = overflow();
    EXPECT_EQ(first.top_frames.size(), period);
    for (int trial = 0; trial < 30; ++trial) EXPECT_EQ(overflow().hashed, first.hashed);
  }
}

TEST(Sign, ARaceIsTheSameFromEitherSide) {
  Trace a = TraceOf(Kind::kDataRace, {"Push", "Produce"});
  Trace b = TraceOf(Kind::kDataRace, {"Pop", "Consume"});
  a.related = b.frames;
  b.related = a.frames;
  EXPECT_TRUE(SameSignature(a, b));
}

TEST(Sign, MasksValuesAndKeepsCodesAndConditions) {
  const auto same = [](Kind kind, const char* a, const char* b) {
    return SameSignature(TraceOf(kind, {"Run"}, a), TraceOf(kind, {"Run"}, b));
  };
  EXPECT_TRUE(
      same(Kind::kException, "shape [2, 3] of 'x' in /tmp/a1", "shape [7] of 'y' in /var/b"));
  EXPECT_FALSE(same(Kind::kException, "SEH code 0xc00000fd", "SEH code 0xc0000005"));
  EXPECT_FALSE(same(Kind::kGpuError, "CUDNN_STATUS_BAD_PARAM", "CUDNN_STATUS_INTERNAL_ERROR"));
  EXPECT_FALSE(same(Kind::kAssertion, "Assertion `n > 0' failed", "Assertion `n > 1' failed"));
  EXPECT_TRUE(
      same(Kind::kAssertion, "Check failed: a == b (1 vs. 2)", "Check failed: a == b (7 vs. 9)"));
}

TEST(Sign, DeathsWithNoStackAreNotOneBucket) {
  Trace bare = TraceOf(Kind::kSegfault, {}, "Segmentation fault");
  EXPECT_NE(Signed(bare, "Io.Read").signature, Signed(bare, "Io.Write").signature);
  EXPECT_EQ(Signed(bare, "test_io[3]").signature, Signed(bare, "test_io[4]").signature);
  Trace other = bare;
  bare.program = "./reader";
  other.program = "./writer";
  EXPECT_FALSE(SameSignature(bare, other));
}

TEST(Sign, AWatchdogsStackIsSignedWithItsTest) {
  const Trace hang = TraceOf(Kind::kTimeout, {"Group::watchdogHandler"});
  EXPECT_NE(Signed(hang, "test_a").signature, Signed(hang, "test_b").signature);
  const Trace fault = TraceOf(Kind::kSegfault, {"Group::watchdogHandler"});
  EXPECT_EQ(Signed(fault, "test_a").signature, Signed(fault, "test_b").signature);
}

TEST(Encoding, RoundTripsAndRefusesWhatIsCut) {
  Trace trace = TraceOf(Kind::kUseAfterFree, {"Read", "main"}, "READ of size 4");
  trace.frames[0] = {"Read", "libdb.so", "db.cc", 12, uint64_t{1} << 40, 0xfff, Language::kGo};
  trace.related = trace.frames;
  const std::string bytes = EncodeTrace(trace);
  EXPECT_EQ(DecodeTrace(bytes), trace);
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(DecodeTrace(bytes.substr(0, size)));
  const Fingerprint print = Signed(trace).fingerprint;
  EXPECT_EQ(DecodeFingerprint(EncodeFingerprint(print)), print);
}

}  // namespace
}  // namespace crashdb
