// Makes the inputs of tools/bench/run. The same arguments always give the same bytes.
//
//   bench_generate log MEGABYTES    a CI log with one crash in each megabyte
//   bench_generate history COMMITS  a stream for git fast-import, in which a fifth are merges
//   bench_generate runs BUGS        for each commit on standard input, a log of 100 crashes in the
//                                   working directory; prints their manifest
#include <cstdint>
#include <iostream>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "support/file.h"
#include "support/timestamp.h"

namespace crashdb {
namespace {

constexpr int64_t kStartTime = 1'700'000'000;

// Many of these words also start a crash report, as in real logs.
constexpr absl::string_view kWords[] = {
    "socket", "queue", "error",  "matrix", "signal", "merge",  "timeout", "layer",
    "stack",  "route", "assert", "vector", "fatal",  "column", "thread",  "codec",
    "memory", "scale", "abort",  "lookup", "panic",  "filter", "trace",   "exception"};

size_t Below(size_t limit) {
  static std::mt19937_64 random(1);
  return random() % limit;
}

std::string Name() {
  const absl::string_view first = kWords[Below(std::size(kWords))];
  return absl::StrCat(first, "_", kWords[Below(std::size(kWords))]);
}

// One or two lines of what fills a log. `kind` is below 8.
std::string Chatter(size_t kind) {
  const std::string name = Name();
  const size_t number = Below(900);
  if (kind < 4) return absl::StrFormat("tests/test_%s.py::test_%s PASSED [ 62%%]\n", name, name);
  if (kind < 6) {
    return absl::StrFormat("[ RUN      ] Unit.%s\n[       OK ] Unit.%s (%d ms)\n", name, name,
                           number);
  }
  if (kind < 7) return absl::StrFormat("[%d/900] Building CXX object lib/%s.cc.o\n", number, name);
  return absl::StrFormat("g++ -O2 -Werror -I/work/deps/%s/include -DLIMIT=%d -c /work/lib/%s.cc\n",
                         name, number, name);
}

// A report of the `bug`-th of any number of unrelated bugs, with fresh addresses.
std::string Report(size_t bug) {
  std::string module = "m";
  for (const char digit : std::to_string(bug)) module += static_cast<char>('a' + digit - '0');
  std::string text = absl::StrFormat(
      "==4242==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x%012x\n"
      "WRITE of size 4 at 0x602000000014 thread T0\n",
      Below(size_t{1} << 44));
  int number = 0;
  for (const absl::string_view verb : {"put", "append", "flush", "commit", "handle"}) {
    absl::StrAppendFormat(&text, "    #%d 0x%09x%03x in %s::%s_%s(int) /work/lib/%s.cc:%d:7\n",
                          number, Below(size_t{1} << 35), number * 37, module, verb, module, module,
                          20 + number);
    ++number;
  }
  return text + "\n==4242==ABORTING\n";
}

std::string Stamped(absl::string_view text) {
  std::string stamped;
  text.remove_suffix(1);
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    absl::StrAppend(&stamped, "2026-05-04T01:22:33.", 1'000'000 + Below(9'000'000), "Z ", line,
                    "\n");
  }
  return stamped;
}

void WriteLog(size_t megabytes) {
  for (size_t n = 0; n < megabytes; ++n) {
    std::string text;
    while (text.size() < 1'000'000) {
      const size_t kind = Below(8);
      for (int i = 0; i < 60; ++i) text += Stamped(Chatter(kind));
    }
    std::cout << text << Stamped("[ RUN      ] Unit.dies\n" + Report(n));
  }
}

// Topic branches fork from a recent commit of main and are merged back. The file "broken" appears
// at three fifths of the history.
void WriteHistory(size_t commits) {
  size_t last = 0;
  const auto commit = [&](size_t parent, size_t merged) {
    ++last;
    std::cout << "commit refs/heads/main\nmark :" << last
              << "\ncommitter Bench <bench@example.invalid> " << kStartTime + last
              << " +0000\ndata 0\n";
    if (parent != 0) std::cout << "from :" << parent << "\n";
    if (merged != 0) std::cout << "merge :" << merged << "\n";
    if (last >= commits / 5 * 3) std::cout << "M 100644 inline broken\ndata 0\n";
    return last;
  };
  std::vector<size_t> main_line = {commit(0, 0)};
  while (last < commits) {
    size_t topic = main_line[main_line.size() - 1 - Below(std::min<size_t>(main_line.size(), 30))];
    for (size_t length = 1 + Below(7); length > 0; --length) topic = commit(topic, 0);
    main_line.push_back(commit(main_line.back(), topic));
  }
}

// Bug 0 is half of all crashes.
absl::Status WriteRuns(size_t bugs) {
  std::string commit;
  for (int run = 0; std::getline(std::cin, commit); ++run) {
    std::string text;
    for (int test = 0; test < 100; ++test) {
      absl::StrAppend(&text, "[ RUN      ] Unit.case", test, "\n",
                      Report(test % 2 == 0 ? 0 : Below(bugs)));
    }
    RETURN_IF_ERROR(WriteFile(absl::StrCat(run, ".log"), text));
    std::cout << absl::StreamFormat(
        R"({"path":"%d.log","commit":"%s","run":"%d","job":"unit","outcome":"failed","time":"%s"})"
        "\n",
        run, commit, run, FormatTimestamp(absl::FromUnixSeconds(kStartTime + 600 * run)));
  }
  return absl::OkStatus();
}

absl::Status Generate(std::span<char*> words) {
  size_t size = 0;
  const bool has_size = words.size() == 3 && absl::SimpleAtoi(words[2], &size) && size > 0;
  const absl::string_view what = has_size ? words[1] : "";
  if (what == "runs") return WriteRuns(size);
  if (what == "log") {
    WriteLog(size);
  } else if (what == "history") {
    WriteHistory(size);
  } else {
    return absl::InvalidArgumentError("usage: bench_generate log|history|runs N");
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace crashdb

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const absl::Status status = crashdb::Generate({argv, argv + argc});
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
