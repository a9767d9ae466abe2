#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "ingest/source/place.h"
#include "support/process.h"
#include "tests/common/paths.h"
#include "tests/ingest/source/fixture.h"

namespace crashdb {
namespace {

const Strings kFilters = {"gzip", "zstd", "xz"};

class LogsTest : public testing::Test {
 protected:
  std::vector<ScannedLog> ScanFile(const std::string& name, const std::string& content) {
    return ScanAll({folder_.Write(name, content)});
  }

  std::string WriteFolder(const std::string& name, const Members& members) {
    for (const auto& [path, content] : members)
      folder_.Write(absl::StrCat(name, "/", path), content);
    return folder_.Path(name);
  }

  // The one error in `logs` must name its file and say `why`.
  static void ExpectRefused(const std::vector<ScannedLog>& logs, absl::string_view why) {
    ASSERT_FALSE(logs.empty());
    const absl::Status& status = logs.back().status;
    EXPECT_TRUE(absl::StartsWith(status.message(), logs.back().source + ": ")) << status;
    EXPECT_TRUE(absl::StrContains(status.message(), why)) << status;
  }

  ScratchFolder folder_;
};

TEST_F(LogsTest, WalksFoldersInNameOrderAndCountsEachFileOnce) {
  const std::string logs = WriteFolder("logs", {{"b/2.log", CrashIn("two")},
                                                {"c.log", ""},
                                                {"a.log", CrashIn("one")},
                                                {".git/HEAD", "ref"},
                                                {"._a.log", "attributes"}});
  const std::string outside = folder_.Write("elsewhere.log", CrashIn("three"));
  ASSERT_EQ(symlink("a.log", (logs + "/latest.log").c_str()), 0);
  ASSERT_EQ(symlink(".", (logs + "/loop").c_str()), 0);
  ASSERT_EQ(symlink(outside.c_str(), (logs + "/linked.log").c_str()), 0);
  ASSERT_EQ(mkfifo((logs + "/fifo").c_str(), 0600), 0);
  const std::vector<ScannedLog> found = ScanAll({logs + "/"});
  EXPECT_EQ(Outline(found), (Strings{"a.log one", "b/2.log two", "c.log", "linked.log three"}));
  EXPECT_EQ(found[1].source, logs + "/b/2.log");
}

TEST_F(LogsTest, NamesAMissingFileAndReadsTheRest) {
  const auto logs = ScanAll({folder_.Path("gone.log"), folder_.Write("a.log", CrashIn("one"))});
  ASSERT_EQ(Outline(logs), (Strings{"gone.log ERROR", "a.log one"}));
  ExpectRefused({logs[0]}, "No such file");
  EXPECT_EQ(logs[1].path_index, 1);
}

TEST_F(LogsTest, ALogIsTheSamePackedOrUnpacked) {
  const Members members = {{"a.log", Noise(2'500'000) + CrashIn("one")},
                           {"süb/b ✓.log", CrashIn("two")},
                           {"süb/empty.log", ""}};
  const std::vector<ScannedLog> plain = ScanAll({WriteFolder("logs", members)});
  ASSERT_EQ(Outline(plain), (Strings{"a.log one", "süb/b ✓.log two", "süb/empty.log"}));
  for (const auto& [name, bytes] : Members{{"logs.zip", Zip(members)},
                                           {"logs.tar", Tar(members)},
                                           {"logs.tgz", Compress("gzip", Tar(members))},
                                           {"logs.zip.zst", Compress("zstd", Zip(members))}}) {
    const std::vector<ScannedLog> packed = ScanFile(name, bytes);
    ASSERT_EQ(Outline(packed), Outline(plain)) << name;
    EXPECT_EQ(packed[0].source, folder_.Path(name) + "!/a.log");
    EXPECT_EQ(packed[0].content, HashOf(members[0].second));
    EXPECT_EQ(packed[0].size, members[0].second.size());
  }
}

TEST_F(LogsTest, FillsTheHolesOfASparseFile) {
  const std::string path = folder_.Write("logs/a.log", "start\n");
  std::filesystem::resize_file(path, 100'000);
  std::ofstream(path, std::ios::app) << "\n" << CrashIn("one");
  std::filesystem::resize_file(path, 300'000);
  const std::string tar = folder_.Path("logs.tar");
  ASSERT_TRUE(
      RunAndCapture({.argv = {"tar", "--sparse", "-cf", tar, "-C", folder_.Path("logs"), "."}})
          .ok());
  const std::vector<ScannedLog> logs = ScanAll({tar, path});
  ASSERT_EQ(Outline(logs), (Strings{"a.log one", "a.log one"}));
  EXPECT_EQ(logs[0].content, logs[1].content);
}

TEST_F(LogsTest, ReadsEachCompressionAlsoInSeveralParts) {
  const std::string first = Noise(300'000), second = CrashIn("one");
  for (const std::string& filter : kFilters) {
    const auto logs = ScanFile("job", Compress(filter, first) + Compress(filter, second));
    ASSERT_EQ(Outline(logs), Strings{"job one"}) << filter;
    EXPECT_EQ(logs[0].content, HashOf(first + second)) << filter;
    EXPECT_EQ(Outline(ScanFile("empty", Compress(filter, ""))), Strings{"empty"}) << filter;
  }
}

TEST_F(LogsTest, NamesMembersOfNestedArchives) {
  const std::string inner = Compress("xz", Tar({{"./x.log.gz", Compress("gzip", CrashIn("one"))}}));
  const auto logs = ScanFile("outer.zip", Zip({{"inner.tar.xz", inner}}));
  ASSERT_EQ(Outline(logs), Strings{"inner/x.log one"});
  EXPECT_EQ(logs[0].source, folder_.Path("outer.zip!/inner.tar.xz!/x.log.gz"));
}

TEST_F(LogsTest, ReadsAnArchiveFromAPipe) {
  const std::string pipe = folder_.Path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&] {
    EXPECT_TRUE(WriteFile(pipe, Zip({{"a.log", Noise(500'000) + CrashIn("one")}})).ok());
  });
  EXPECT_EQ(Outline(ScanAll({pipe})), Strings{"a.log one"});
}

TEST_F(LogsTest, LogsThatResembleArchivesAreLogs) {
  for (const std::string& start : {std::string(1024, '\0'), std::string("#mtree"),
                                   std::string(256, '.') + "mustard", std::string("PK")}) {
    EXPECT_EQ(Outline(ScanFile("a.log", start + "\n" + CrashIn("one"))), Strings{"a.log one"});
  }
}

TEST_F(LogsTest, NoticesCutAndAlteredData) {
  const std::string log = Noise(400'000);
  Members files = {{"logs.zip", Zip({{"a.log", log}})},
                   {"logs.tgz", Compress("gzip", Tar({{"a.log", log}}))}};
  for (const std::string& filter : kFilters) files.emplace_back(filter, Compress(filter, log));
  for (const auto& [name, bytes] : files) {
    SCOPED_TRACE(name);
    ExpectRefused(ScanFile(name, bytes.substr(0, bytes.size() / 2)), "fetch the file again");
    if (name == "zstd") continue;  // Its checksum is optional, and libarchive may write none.
    std::string altered = bytes;
    altered[altered.size() / 2] ^= 1;
    ExpectRefused(ScanFile(name, altered), "fetch the file again");
  }
}

TEST_F(LogsTest, NoticesAWrongGzipChecksum) {
  for (const std::string& content : {CrashIn("one"), Tar({{"a.log", CrashIn("one")}})}) {
    std::string bytes = Compress("gzip", content);
    bytes[bytes.size() - 6] ^= 1;
    ExpectRefused(ScanFile("a.gz", bytes), "damaged");
  }
}

TEST_F(LogsTest, ADamagedMemberSparesTheOthers) {
  std::string zip =
      Zip({{"a.log", CrashIn("one")}, {"b.log", Noise(100'000)}, {"c.log", CrashIn("two")}});
  zip.replace(zip.size() / 2, 100, 100, '\xff');
  EXPECT_EQ(Outline(ScanAll({folder_.Write("logs.zip", zip)}, {.threads = 1})),
            (Strings{"a.log one", "b.log ERROR", "c.log two"}));
}

TEST_F(LogsTest, RefusesWhatItCannotUnpack) {
  ExpectRefused(ScanFile("logs.zip", R"({"message": "Not Found"})"), "not packed as its name says");
  ExpectRefused(ScanFile("job.log.gz", ""), "not packed as its name says");
  ExpectRefused(ScanFile("logs.7z", "7z\xbc\xaf\x27\x1c...."), "unpack it yourself");
}

TEST_F(LogsTest, LimitsNesting) {
  for (const std::string filter : {"gzip", "zstd"}) {
    std::string bytes = CrashIn("one");
    for (int i = 0; i < kMaxNesting; ++i) bytes = Compress(filter, bytes);
    EXPECT_EQ(Outline(ScanFile("deep", bytes)), Strings{"deep one"});
    ExpectRefused(ScanFile("deep", Compress(filter, bytes)), "layers deep");
  }
}

TEST_F(LogsTest, LimitsExpansion) {
  // The zeros are padding between gzip members, which keeps the scanner out of this test.
  const std::string zeros = Compress("zstd", std::string(16 << 20, '\0'));
  std::string bomb = Compress("zstd", Compress("gzip", "start\n"));
  for (int i = 0; i < 10'000; ++i) bomb += zeros;
  ExpectRefused(ScanFile("bomb", Compress("zstd", bomb)), "times its size");
}

TEST_F(LogsTest, DecodesByByteOrderMark) {
  const std::string text = Noise(200'000) + CrashIn("one");
  const auto widen = [&](std::string bytes, size_t width, size_t place) {
    for (const char c : text) bytes.append(width, '\0')[bytes.size() - width + place] = c;
    return bytes;
  };
  const ScannedLog plain = ScanFile("a.log", text).at(0);
  for (const std::string& bytes : {"\xef\xbb\xbf" + text, widen("\xff\xfe", 2, 0),
                                   widen("\xfe\xff", 2, 1), widen({"\xff\xfe\0\0", 4}, 4, 0)}) {
    const auto logs = ScanFile("a.log", bytes);
    ASSERT_EQ(Outline(logs), Strings{"a.log one"});
    EXPECT_EQ(logs[0].result.crashes[0].line, plain.result.crashes.at(0).line);
  }
  EXPECT_EQ(Outline(ScanFile("mark.log", "\xff\xfe")), Strings{"mark.log"});
}

TEST_F(LogsTest, HashesTheStartsThatALogMayHaveGrownFrom) {
  const std::string text = Noise(3 * kPieceSize);
  const std::vector<uint64_t> sizes = {0, 7, kPieceSize, kPieceSize + 1, text.size(), 1 << 30};
  const auto logs = ScanAll({folder_.Write("a.log.gz", Compress("gzip", text))},
                            {.prefix_sizes = [&](size_t, const std::string& name) {
                              return name == "a.log" ? sizes : std::vector<uint64_t>();
                            }});
  ASSERT_EQ(logs.at(0).prefixes.size(), sizes.size() - 1);
  for (size_t i = 0; i + 1 < sizes.size(); ++i) {
    EXPECT_EQ(logs[0].prefixes[i], HashOf(text.substr(0, sizes[i]))) << sizes[i];
  }
}

std::string Stamped(const std::string& text) {
  const std::string stamp = "2026-03-02T02:10:11.1234567Z ";
  return "\xef\xbb\xbf" + stamp + absl::StrReplaceAll(text, {{"\n", "\n" + stamp}});
}

TEST_F(LogsTest, CountsEachGitHubJobOnce) {
  const Members members = {{"linux (gcc)/1_Set up job.txt", Stamped("ready\n")},
                           {"linux (gcc)/3_Test.txt", Stamped(CrashIn("one"))},
                           {"linux (gcc)/system.txt", Stamped("waiting\n")},
                           {"0_linux (gcc).txt", Stamped(CrashIn("one"))},
                           {"mac/1_Set up job.txt", Stamped("ready\n")},
                           {"mac/2_Test.txt", Stamped(CrashIn("two"))}};
  for (const std::string& path :
       {WriteFolder("logs", members), folder_.Write("a.zip", Zip(members)),
        folder_.Write("a.tar", Tar(members))}) {
    EXPECT_EQ(Outline(ScanAll({path})),
              (Strings{"0_linux (gcc).txt [linux (gcc)] one", "mac/1_Set up job.txt [mac]",
                       "mac/2_Test.txt [mac] two"}))
        << path;
  }
}

TEST_F(LogsTest, OtherNumberedFilesAreNotGitHubs) {
  const Members members = {{"1_unit.txt", CrashIn("one")}, {"unit/2_more.txt", CrashIn("two")}};
  EXPECT_EQ(Outline(ScanFile("a.zip", Zip(members))),
            (Strings{"1_unit.txt one", "unit/2_more.txt two"}));
}

TEST_F(LogsTest, GivesTheSameResultOnAnyNumberOfThreads) {
  std::mt19937 random(5);
  Members members;
  Strings expected;
  for (int i = 0; i < 400; ++i) {
    const std::string name = absl::StrFormat("%03d.log", i);
    const std::string function = absl::StrCat("parse_", std::string(1 + i % 7, 'x'));
    const size_t size = i % 150 == 1 ? 1'200'000 : random() % 3000;
    members.emplace_back(name, Noise(size, i) + CrashIn(function));
    expected.push_back(absl::StrCat(name, " ", function));
  }
  for (const std::string& path :
       {WriteFolder("logs", members), folder_.Write("a.zip", Zip(members)),
        folder_.Write("a.tar", Tar(members))}) {
    for (const int threads : {1, 2, 7}) {
      EXPECT_EQ(Outline(ScanAll({path}, {.threads = threads})), expected) << path << threads;
    }
  }
}

TEST_F(LogsTest, StopsWhenTheCallerFails) {
  Members members;
  for (int i = 0; i < 20'000; ++i) members.emplace_back(absl::StrCat(i), "fine\n");
  int calls = 0;
  const absl::Status status =
      ScanLogs({folder_.Write("a.tar", Tar(members))}, Rules::BuiltIn(), {.threads = 3},
               [&](const ScannedLog&) {
                 return ++calls < 3 ? absl::OkStatus() : absl::UnavailableError("no server");
               });
  EXPECT_EQ(status, absl::UnavailableError("no server"));
  EXPECT_EQ(calls, 3);
}

TEST_F(LogsTest, ReportsProgress) {
  const std::string text = Noise(1000);
  std::pair<uint64_t, uint64_t> last;
  ScanAll({WriteFolder("logs", {{"a", text}, {"b", text}})},
          {.progress = [&](uint64_t done, uint64_t total) { last = {done, total}; }});
  EXPECT_EQ(last.first, 2 * text.size());
  EXPECT_EQ(last.second, 2 * text.size());
}

}  // namespace
}  // namespace crashdb
