// Formats and wrappers multiply here, and nowhere in the product.
#include <functional>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tests/ingest/scanner/golden.h"

namespace crashdb {
namespace {

struct Wrapper {
  const char* name;
  std::function<std::string(const std::string& line, int number)> wrap;
  // Logs whose own labels or broken lines could not be told from this wrapper's.
  std::vector<std::string> except;
};

void PrintTo(const Wrapper& wrapper, std::ostream* out) { *out << wrapper.name; }

Wrapper Prefix(const char* name, const char* prefix, std::vector<std::string> except = {}) {
  return {name, [=](const std::string& line, int) { return prefix + line; }, std::move(except)};
}

std::string Record(const nlohmann::ordered_json& record) {
  return record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string GitHubStamped(const std::string& line, int number) {
  return absl::StrFormat("2026-03-02T02:10:11.%07dZ %s", number * 37, line);
}

std::string DockerRecord(const std::string& line, int /*number*/) {
  return Record({{"log", line + "\n"}, {"stream", "stderr"}, {"time", "2026-03-02T02:10:11Z"}});
}

std::vector<Wrapper> Wrappers() {
  return {
      {"GitHub", GitHubStamped},
      {"Docker", DockerRecord},
      Prefix("Jenkins", "[2026-03-02T02:10:11.123Z] ",
             {"gdb-jenkins-split", "gtest-seh-wrapped-80", "jenkins-bare-stamps"}),
      Prefix("GitLab", "2026-03-02T02:10:11.123456Z 01O "),
      Prefix("Buildkite", "\x1b_bk;t=1772417411000\x07"),
      Prefix("TeamCity", "[02:10:11] :\t"),
      Prefix("Kubernetes", "2026-03-02T02:10:11.123456789Z stderr F "),
      Prefix("Journald", "Mar 02 02:10:11 runner job.sh[811]: "),
      Prefix("Compose", "api-1  | "),
      Prefix("BuildKit", "#12 88.41 "),
      Prefix("MsBuild", "1>"),
      Prefix("BitBake", "| "),
      Prefix("Torchrun", "[rank3]: ", {"nccl-watchdog-ranks"}),
      Prefix("Ray", "(Worker pid=4711) "),
      Prefix("Ros", "[planner_node-2] "),
      Prefix("Srun", " 3: ",
             {"page-chrome-gutter", "rust-full-backtrace-srun", "srun-padded-ranks",
              "ubsan-two-findings-ctest"}),
      {"Crlf", [](const std::string& line, int) { return line + "\r"; }},
      {"Padded",
       [](const std::string& line, int) {
         return absl::StrCat(absl::StripSuffix(line, "\r"), "  ");
       },
       {"faulthandler-jenkins-split", "gdb-jenkins-split", "jenkins-bare-stamps",
        "gtest-seh-wrapped-80", "powershell-mid-word-wrap", "powershell-utf16"}},
      {"Colour", [](const std::string& line, int) { return "\x1b[1;31m" + line + "\x1b[0m"; }},
      {"GoTestJson",
       [](const std::string& line, int) {
         return Record({{"Action", "output"}, {"Package", "app"}, {"Output", line + "\n"}});
       }},
      {"ComposeInGitHub",
       [](const std::string& line, int n) { return GitHubStamped("db-1  | " + line, n); }},
      {"RankInDockerInGitHub",
       [](const std::string& line, int n) {
         return GitHubStamped(DockerRecord("[rank0]: " + line, n), n);
       },
       {"nccl-watchdog-ranks"}},
  };
}

std::string Wrapped(absl::string_view text, const Wrapper& wrapper) {
  std::string wrapped;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    absl::StrAppend(&wrapped, wrapper.wrap(std::string(line), ++number), "\n");
  }
  return wrapped;
}

ScanResult ScanInPieces(absl::string_view text, size_t size, Scanner& scanner) {
  for (size_t at = 0; at < text.size(); at += size) scanner.Feed(text.substr(at, size));
  return scanner.Finish();
}

class EveryGolden : public testing::TestWithParam<Wrapper> {};

TEST_P(EveryGolden, KeepsItsSignaturesAtEveryBufferSize) {
  Scanner scanner(Rules::BuiltIn());
  for (const Golden& log : GoldenLogs()) {
    if (std::ranges::count(GetParam().except, log.name) > 0) continue;
    const std::vector<std::string> plain = Signatures(Scan(log.text));
    const std::string wrapped = Wrapped(log.text, GetParam());
    for (const size_t size : {1, 61, 1 << 20}) {
      const std::vector<std::string> found = Signatures(ScanInPieces(wrapped, size, scanner));
      EXPECT_EQ(found, plain) << log.name << ", fed " << size << " bytes at a time";
      if (found != plain) break;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Under, EveryGolden, testing::ValuesIn(Wrappers()),
                         testing::PrintToStringParamName());

TEST(GoldenAfterNoise, KeepsItsSignaturesWhereverTheScannersBlocksEnd) {
  constexpr size_t kBlock = 128 << 10;
  std::mt19937 random(1);
  Scanner scanner(Rules::BuiltIn());
  for (const Golden& log : GoldenLogs()) {
    for (int trial = 0; trial < 3; ++trial) {
      const size_t start = 2 * kBlock - random() % std::min(log.text.size(), kBlock);
      std::string text;
      while (text.size() < start) text += "-- Installing: /usr/local/include/app/error.h\n";
      text += log.text;
      EXPECT_EQ(Signatures(ScanInPieces(text, 1 + random() % 99'999, scanner)),
                Signatures(Scan(log.text)))
          << log.name << " at " << start;
    }
  }
}

}  // namespace
}  // namespace crashdb
