// Lines by which test runners start and end tests.
#include "ingest/scanner/formats/formats.h"

namespace crashdb {

const std::vector<Header>& TestHeaders() {
  using enum Role;
  // clang-format off
  static const std::vector<Header> headers = {
      {kTestStarted, "gtest", {"[ RUN "}, R"(\[ RUN +\] (?P<test>[\w./<>:]+))"},
      {kTestPassed, "gtest", {" OK ] ", "SKIPPED ] "}, R"(\[ +(?:OK|SKIPPED) \] (?P<test>[\w./<>:]+))"},
      {kTestFailed, "gtest", {" FAILED  ] ", "[ FAILED ] "}, R"(\[ +FAILED +\] (?P<test>[A-Za-z_][\w./<>:]*))"},

      // Without -v, pytest names only the file.
      {kTestPassed, "pytest", {".py::"}, R"((?P<test>\S+\.py::[^\s\[]+(?:\[.*\])?) (?:<- \S+ )?(?:PASSED|SKIPPED|XFAIL|XPASS)|\] (?:PASSED|SKIPPED|XFAIL) \S+\.py::)"},
      {kTestFailed, "pytest", {" FAILED", " ERROR  "}, R"((?P<test>\S+\.py::[^\s\[]+(?:\[.*\])?) (?:FAILED|ERROR))"},
      {kTestFailed, "pytest", {"FAILED ", "\nERROR test", " ERROR test"}, R"((?:^|\] )(?:FAILED|ERROR) (?:\[[\d.]+s\] )?(?P<test>\S+\.py(?:::\S+)?)(?: |$))"},
      {kTestStarted, "pytest", {".py::"}, R"(^(?P<test>[\w./\\:-]+\.py::\S+)(?: |$))"},
      {kTestStarted, "pytest", {".py .", ".py F", ".py s", ".py Fatal", ".py Windows"}, R"(^(?P<test>[\w./\\:-]*test[\w./\\-]*\.py) [.FEsxX]*(?:$|Fatal|Windows|[+/]))"},
      {kTestSection, "pytest", {"____ ", "_ Test", "_ test_", "_ ERROR "}, R"(^_+ (?:ERROR (?:at \w+ of|collecting) )?(?P<test>[A-Za-z].*?) (?:_+$|_{3,} ))"},
      {kTestOutput, "pytest", {"- Captured "}, "^-+ Captured "},

      {kTestPassed, "unittest", {" ... ok", " ... skipped", " ... ignored"}, R"(^ *(?:test )?(?P<test>[\w:]+)(?: \([\w.]+\))? \.\.\. (?:ok|skipped|ignored))"},
      {kTestFailed, "unittest", {"... FAIL", "... ERROR"}, R"(^ *(?:test )?(?P<test>[\w:]+)(?: \([\w.]+\))? \.\.\. (?:FAIL|ERROR))"},
      {kTestStarted, "unittest", {") ...", "\ntest "}, R"(^ *(?:test )?(?P<test>\w+::[\w:]+|test\w*)(?: \([\w.]+\))? \.\.\.)"},
      {kTestSection, "unittest", {"ERROR: test", "FAIL: test", "ERROR: setUp", "ERROR: tearDown", "s]: test"},
       R"(^(?:ERROR|FAIL)(?: \[[\d.]+s\])?: (?P<test>\w+) \([\w.]+\))"},
      {kTestSection, "rust", {" stdout ----"}, R"(^---- (?P<test>\S+) stdout ----)"},
      {kTestSection, "nextest", {"FAIL [ "}, R"(^ *FAIL \[ *[\d.]+s\] (?:\(.*\) )?\S+ (?P<test>\S+))"},

      {kTestStarted, "go", {"=== RUN", "=== NAME", "=== CONT"}, R"(^=== (?:RUN|NAME|CONT) +(?P<test>\S+))"},
      {kTestPassed, "go", {"--- PASS: ", "--- SKIP: "}, R"(--- (?:PASS|SKIP): (?P<test>\S+))"},
      {kTestSection, "go", {"--- FAIL: "}, R"(--- FAIL: (?P<test>\S+))"},

      {kTestStarted, "ctest", {"  Start "}, R"(^ +Start +\d+: (?P<test>.+))"},
      {kTestPassed, "ctest", {"   Passed  "}, R"(Test +#\d+: (?P<test>.+?) \.+ +Passed)"},
      {kSuiteFailed, "ctest", {"***Failed", "***Not Run"}, R"(Test +#\d+: (?P<test>.+?) \.+ *\*\*\*(?:Failed|Not Run))"},
      {kTestFailed, "ctest", {"(Failed)", "(Not Run)"}, R"(^\s*\d+ - (?P<test>.+) \((?:Failed|Not Run)\))"},
      {kSuiteFailed, "bazel", {"FAIL: //"}, R"(^FAIL: (?P<test>//\S+))"},
      {kTestFailed, "bazel", {" FAILED in ", " FAILED TO BUILD"}, R"(^(?P<test>//\S+) +(?:\(cached\) )?FAILED)"},
      {kSuiteFailed, "meson", {" FAIL  "}, R"(^ *\d+/\d+ (?P<test>.+?) +FAIL +[\d.]+s +exit status)"},
      {kSuiteFailed, "lit", {"FAIL: "}, R"(^FAIL: \S+ :: (?P<test>\S+))"},

      {kTestStarted, "surefire", {"Running org.", "Running com.", "Running io.", "Running net.", "] Running "},
       R"(^Running (?P<test>[a-z]\w*(?:\.\w+)*\.[A-Z][\w$]*)$)"},
      {kTestPassed, "surefire", {"Failures: 0, Errors: 0"}, R"(Failures: 0, Errors: 0, .*Time elapsed.*?(?:in (?P<test>\S+))?$)"},
      {kTestSection, "surefire", {" <<< ERROR!", " <<< FAILURE!"}, R"(^ *(?P<test>[\w.$]+(?:\[.*\])?)(?:\(.*\)(?:\[.*\])?)? +(?:-- )?Time elapsed: .* <<< )"},
      {kTestCrashed, "surefire", {"Crashed tests:"}, R"(Crashed tests:\n *(?P<test>[\w.$]+))", Kind::kUnknown, Certainty::kFatal, 2},
      {kTestSection, "junit", {"Test)", "Tests)", "TestCase)"}, R"(^\d+\) (?P<test>\w+(?:\[.*\])?\([\w.$]+\))$)"},
      {kTestSection, "gradle", {" FAILED"}, R"(^(?P<test>[\w.$]+ > .+) FAILED$)"},
      {kTestSection, "dotnet", {"  Failed "}, R"(^ +Failed (?P<test>\S+).* \[[<\d].*s\]$)"},

      {kTestSection, "node", {" \u2716 ", "\n\u2716 "}, R"(^ *\xE2\x9C\x96 (?P<test>.+) \([\d.]+m?s\)$)"},
      {kTestSection, "tap", {"not ok "}, R"(^ *not ok \d+ (?:- )?(?P<test>[^#]*[^# ])$)"},
      {kTestSection, "jest", {" \u25CF "}, R"(^ +\xE2\x97\x8F (?P<test>(?:[^C]|C[^o]|Co[^n]).*))"},
  };
  // clang-format on
  return headers;
}

}  // namespace crashdb
