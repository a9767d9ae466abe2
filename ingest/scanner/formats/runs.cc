// Lines that say what a run checked out and how it ended.
#include "ingest/scanner/formats/formats.h"

namespace crashdb {

const std::vector<Header>& RunHeaders() {
  using enum Role;
  constexpr Kind kNone = Kind::kUnknown;
  constexpr Certainty kSure = Certainty::kFatal;
  // clang-format off
  static const std::vector<Header> headers = {
      // Summaries of test runners and build tools.
      {kTestsFailed, "pytest", {" failed, ", " failed in ", " error in ", " errors in "},
       R"(^=* ?(?:(?P<count>\d+) failed|.*\d+ errors?).* in [\d.]+ ?s)"},
      {kTestsFailed, "summary", {" FAILED TEST", "FAILED (", "FAILURES!!!", "Test Run Failed", "Failed!  - ", "\nFAIL\t", " FAIL\t"},
       R"(^ *(?P<count>\d+) FAILED TEST|^FAILED \((?:failures|errors)=|^FAILURES!!!|^Test Run Failed|^Failed!|^FAIL\t)"},
      {kTestsFailed, "summary", {"test result: FAILED", "tests failed out of", " failed, ", " failing", "Fail:  "},
       R"(^(?:test result: FAILED\. \d+ passed;|\d+% tests passed,|Tests:|Fail:| ) +(?P<count>[1-9]\d*)(?: failed| tests failed| failing$| *$))"},
      {kTestsPassed, "summary", {" passed in ", " passed, ", "[  PASSED  ]", "test result: ok", "100% tests passed", "BUILD SUCCESS",
                                 "All tests passed", "Passed!  - ", "Test Run Successful", "\nOK (", " tests in ", " test in ", "\nPASS\n", "\nok  \t"},
       R"(^=* ?\d+ passed(?:, \d+ [a-z]+)* in [\d.]+ ?s|^\[  PASSED  \]|^test result: ok|^100% tests passed|^BUILD SUCCESS|)"
       R"(^All tests passed|^Passed!|^Test Run Successful|^Tests: +\d+ passed, \d+ total|^OK \(|^Ran \d+ tests? in .*\n\nOK|^PASS\n|^ok  \t)", kNone, kSure, 3},
      {kBuildFailed, "build", {"ninja: build stopped", "COMPILATION ERROR", "error: could not compile", "[build failed]", "ld returned 1 exit",
                               "Configuring incomplete, errors", "compilation terminated.", "Build FAILED."},
       R"((?P<message>^ninja: build stopped|^COMPILATION ERROR|^error: could not compile|\[build failed\]|ld returned 1 exit status|)"
       R"(Configuring incomplete|^compilation terminated|^Build FAILED))"},
      {kStepFailed, "step", {"completed with exit code", "xited with code", "marked build as failure", "script returned exit code",
                             "\" exited with ", "failed with exit code"},
       R"((?P<message>(?:Process completed with exit code|script returned exit code|[Ee]xited with code|^The command .* exited with|)"
       R"(failed with exit code) '?-?[1-9]\d*|marked build as failure))"},
      {kJobErrorMarked, "mark", {"##[failure]", "BUILD FAILURE", "BUILD FAILED", "make: *** "}, R"(^##\[failure\]|^BUILD FAIL|^g?make: \*\*\* )"},

      // GitHub Actions. A job's log has no verdict: it passed if it ended with no error marked.
      {kJobStarted, "github", {"Current runner version: ", "##[group]Run ", "##[section]Starting: "}, R"(^Current runner version|^##\[(?:group|section)\])"},
      {kJobEnded, "github", {"Cleaning up orphan processes", "Finishing: Finalize Job"}, "^Cleaning up orphan processes|Finishing: Finalize Job"},
      {kJobCancelled, "github", {"The operation was canceled", "received a shutdown signal"}, "The operation was canceled|The runner has received a shutdown"},
      {kJobName, "github", {"Complete job name: "}, "^Complete job name: (?P<message>.+)"},
      {kCommit, "github", {" log -1 --format="}, R"(git(?:\.exe"?)? log -1 --format=.*\n'?(?P<message>[0-9a-f]{40}))", kNone, kSure, 2},
      {kMergedHead, "github", {"HEAD is now at "}, R"(HEAD is now at \w+ Merge (?P<message>[0-9a-f]{40}) into [0-9a-f]{40})"},
      {kMergedBase, "github", {"HEAD is now at "}, R"(HEAD is now at \w+ Merge [0-9a-f]{40} into (?P<message>[0-9a-f]{40}))"},
      {kBranch, "github", {"--force -B "}, R"(checkout --progress --force -B (?P<message>\S+) refs/)"},
      {kBranch, "github", {"--force refs/remotes/pull/"}, R"(checkout --progress --force refs/remotes/(?P<message>pull/\d+))"},

      // Jenkins.
      {kJobStarted, "jenkins", {"Started by ", "Running as SYSTEM"}, "^Started by |^Running as SYSTEM"},
      {kJobPassed, "jenkins", {"Finished: SUCCESS"}, "^Finished: SUCCESS *$"},
      {kJobFailed, "jenkins", {"Finished: FAILURE", "Finished: UNSTABLE"}, "^Finished: (?:FAILURE|UNSTABLE)"},
      {kJobCancelled, "jenkins", {"Finished: ABORTED", "Finished: NOT_BUILT"}, "^Finished: (?:ABORTED|NOT_BUILT)"},
      {kCommit, "jenkins", {"Checking out Revision "}, "^Checking out Revision (?P<message>[0-9a-f]{40})"},
      {kBranch, "jenkins", {"Checking out Revision "}, R"(^Checking out Revision \w+ \((?:refs/remotes/)?(?:origin/)?(?P<message>[^,)]+))"},
      {kMergedBase, "jenkins", {"Merging remotes/"}, "^Merging remotes/.* commit (?P<message>[0-9a-f]{40}) into PR head"},
      {kMergedHead, "jenkins", {"Merging remotes/"}, "^Merging remotes/.* into PR head commit (?P<message>[0-9a-f]{40})"},
      {kJobName, "jenkins", {" in workspace "}, R"(^Building .*in workspace .*[/\\](?:workspace[/\\](?P<message>[^@]+)))"},
      {kTime, "maven", {"Finished at: "}, R"(^Finished at: (?P<message>\d{4}-\S+))"},

      // GitLab and Travis, which abbreviate the commit.
      {kJobStarted, "gitlab", {"Running with gitlab-runner", "travis_fold:start:worker"}, "^Running with gitlab-runner|^travis_fold:start:worker"},
      {kJobPassed, "gitlab", {"Job succeeded"}, "^Job succeeded *$"},
      {kJobCancelled, "gitlab", {"Job failed: canceled"}, "^ERROR: Job failed: canceled"},
      {kJobFailed, "gitlab", {"ERROR: Job failed"}, "^ERROR: Job failed(?:: [^c]| \\()"},
      {kCommit, "gitlab", {"Checking out "}, "^Checking out (?P<message>[0-9a-f]{8,40}) as "},
      {kBranch, "gitlab", {"Checking out "}, R"(^Checking out \w+ as (?:detached HEAD \(ref is )?(?P<message>[^\s)]+?)\)?\.\.\.)"},
      {kTime, "gitlab", {":prepare_executor", ":get_sources"}, R"(section_start:(?P<message>\d{10}):)"},
      {kJobPassed, "travis", {"Your build exited with"}, R"(^Done\. Your build exited with 0\.)"},
      {kJobFailed, "travis", {"Your build exited with", "Your build has been stopped"}, R"(^Done\. Your build exited with [1-9]|^Your build has been stopped)"},
      {kCommit, "travis", {"$ git checkout -qf "}, R"(^\$ git checkout -qf (?P<message>[0-9a-f]{40}))"},
      {kBranch, "travis", {"$ git clone --depth"}, R"(^\$ git clone --depth=\d+ --branch=(?P<message>\S+))"},
      {kTime, "travis", {"travis_time:end:"}, R"(travis_time:end:\w+:start=(?P<message>\d{10}))"},
  };
  // clang-format on
  return headers;
}

}  // namespace crashdb
