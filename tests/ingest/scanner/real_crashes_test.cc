// Programs that really crash, as the tools on this machine report them.
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "signature/match.h"
#include "signature/sign.h"
#include "support/process.h"
#include "tests/common/paths.h"
#include "tests/ingest/scanner/golden.h"

namespace crashdb {
namespace {

constexpr char kProgram[] = R"(
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <stdexcept>
#include <thread>
#define OWN __attribute__((noinline))
namespace app {
int* volatile cell;
volatile int total;
OWN int ReadNull() { return *cell + 1; }
OWN int ReadFreed() { cell = new int(1); delete cell; return *cell + 1; }
OWN int WritePast() { cell = new int[4]; cell[4] = 1; delete[] cell; return 0; }
OWN int FreeTwice() { cell = (int*)malloc(8); free(cell); free(cell); return 1; }
OWN int Forget() { for (int i = 0; i < 9; ++i) cell = new int[9]; cell = nullptr; return 0; }
OWN int Insist() { assert(total > 0); return 0; }
OWN int Parse() { if (total == 0) throw std::runtime_error("no header"); return 0; }
OWN int Add() { total = 0x7fffffff; int sum = total + 1; total = sum; return 0; }
OWN int Pong(int);
OWN int Ping(int n) { return total > 0 ? 0 : Pong(n + 1) * total; }
OWN int Pong(int n) { return Ping(n + 1) * total; }
OWN void Count() { total = total + 1; }
OWN int Race() { std::thread a(Count), b(Count); a.join(); b.join(); return 0; }
}
int main(int, char** argv) {
#define CASE(name, ...) if (!strcmp(argv[1], #name)) app::total = app::name(__VA_ARGS__);
  CASE(ReadNull) CASE(ReadFreed) CASE(WritePast) CASE(FreeTwice) CASE(Forget)
  CASE(Insist) CASE(Parse) CASE(Add) CASE(Ping, 0) CASE(Race)
}
)";

class RealCrash : public testing::Test {
 protected:
  void Build(const std::string& flags) {
    folder_.Write("app.cc", kProgram);
    const std::string output = Shell(absl::StrCat("g++ -g -pthread ", flags, " app.cc -o app"));
    ASSERT_EQ(output, "");
  }

  // Sanitizers cannot start under the address randomization of newer kernels.
  std::string Shell(const std::string& command) {
    return RunProcess({.argv = {"setarch", "--addr-no-randomize", "bash", "-c",
                                "ulimit -c 0 -s 1024; " + command + "; exit"},
                       .cwd = folder_.path(),
                       .env = {{"ASAN_OPTIONS", {}},
                               {"DEBUGINFOD_URLS", {}},
                               {"LC_ALL", "C"},
                               {"UBSAN_OPTIONS", "print_stacktrace=1"}},
                       .merge_stderr = true})
        .value()
        .out;
  }

  // Expects one crash of `command`, and returns its fingerprint.
  Fingerprint Expect(const std::string& command, const std::string& title) {
    const std::string log = Shell(command);
    const ScanResult result = Scan(log);
    EXPECT_EQ(result.crashes.size(), 1) << log;
    if (result.crashes.empty()) return {};
    const Signing signing = Sign(result.crashes[0].trace, "", Rules::BuiltIn());
    EXPECT_EQ(signing.title, title) << log;
    return signing.fingerprint;
  }

  static std::string InGdb(const std::string& name, const std::string& backtrace = "bt") {
    return absl::StrCat("gdb -nx -batch -ex run -ex '", backtrace, "' --args ./app ", name);
  }

  ScratchFolder folder_;
};

TEST_F(RealCrash, UnderSanitizers) {
  Build("-fsanitize=address,undefined");
  Expect("./app ReadFreed", "use-after-free in app::ReadFreed");
  Expect("./app WritePast", "buffer-overflow in app::WritePast");
  Expect("./app FreeTwice", "invalid-free in app::FreeTwice");
  Expect("./app Forget", "leak in app::Forget");
  Expect("./app Add", "undefined-behavior in app::Add");
  Expect("./app Ping", "stack-overflow in app::Ping");
  Build("-fsanitize=thread");
  Expect("./app Race", "data-race in app::Count");
}

TEST_F(RealCrash, UnderGdbAndAlone) {
  Build("-O1");
  for (const char* backtrace : {"bt", "bt full", "thread apply all bt"}) {
    Expect(InGdb("Insist", backtrace), "assertion in app::Insist");
  }
  Expect(InGdb("Parse"), "runtime_error in app::Parse");
  Expect(InGdb("FreeTwice"), "invalid-free in app::FreeTwice");
  Expect(InGdb("Ping", "bt 60"), "stack-overflow in app::Ping");
  Expect("./app Insist", "assertion in app::Insist");
  Expect("./app ReadNull", "segfault in ./app");
}

TEST_F(RealCrash, OneBugIsOneIssueInEveryBuildAndTool) {
  const std::string title = "segfault in app::ReadNull";
  IssueIndex index;
  Build("-O0 -fsanitize=address");
  index.Add(1, Expect("./app ReadNull", title));
  index.Add(2, Expect("./app ReadFreed", "use-after-free in app::ReadFreed"));
  Build("-O2");
  EXPECT_EQ(index.Match(Expect(InGdb("ReadNull"), title)).issue, 1);
  EXPECT_EQ(index.Match(Expect("valgrind ./app ReadNull", title)).issue, 1);
  EXPECT_EQ(
      index.Match(Expect("valgrind ./app ReadFreed", "use-after-free in app::ReadFreed")).issue, 2);
}

TEST_F(RealCrash, InPython) {
  folder_.Write("app.py", R"(
import ctypes, sys, unittest
def read_null(): ctypes.string_at(0)
def look_up(): return {}["region"]
def descend(): descend()
class Orders(unittest.TestCase):
    def test_region(self): look_up()
    def test_sum(self): self.assertEqual(1, 2)
if __name__ == "__main__": globals()[sys.argv[1]]()
)");
  Expect("python3 -X faulthandler app.py read_null", "segfault in read_null");
  Expect("python3 app.py look_up", "KeyError in look_up");
  Expect("python3 app.py descend", "stack-overflow in descend");
  Expect("python3 -m unittest -v app", "KeyError in look_up");
}

}  // namespace
}  // namespace crashdb
