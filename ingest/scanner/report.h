// What the formats read from a log, one piece at a time, for the folder to put together.
#pragma once

#include <cstdint>
#include <string>

#include "signature/crash.h"

namespace crashdb {

inline constexpr size_t kMaxFrames = 128;  // Of one stack, counted from the innermost.

enum class Role {
  // A death, from three distances.
  kCause,   // What went wrong: a failed assertion, an exception, a sanitizer finding.
  kSignal,  // A handler or a debugger saw the process die, perhaps of a cause just reported.
  kEcho,    // A shell, launcher or runner saw it. Stands only if nothing else explains it.
  kDetail,  // More about the death just reported.
  kStack,

  // What the next stack is.
  kCrashedThread,
  kThread,
  kRelatedStack,
  kOtherStack,
  kBreakpoint,

  // Tests.
  kTestStarted,
  kTestPassed,
  kTestFailed,
  kTestSection,  // A failed test, whose report follows.
  kTestOutput,   // What follows is only what that test printed.
  kTestCrashed,  // Names the test of the death just reported.

  // The run. A fact's value is the report's message.
  kTestsPassed,
  kTestsFailed,
  kSuiteFailed,  // A program or package of tests.
  kBuildFailed,
  kStepFailed,
  kJobStarted,
  kJobEnded,  // It passed, unless an error was marked.
  kJobPassed,
  kJobErrorMarked,
  kJobFailed,
  kJobCancelled,
  kCommit,
  kMergedHead,
  kMergedBase,
  kBranch,
  kJobName,
  kTime,
};

enum class Certainty {
  kFatal,
  kSurvivable,  // Programs also print this and carry on. A later pass retracts it.
  kNeedsStack,  // The words are common, so it counts only with a stack.
  kBare,        // Counts only as the report of a failed test, or as the log's last words.
  kLogged,      // Counts only if the program then exits.
};

struct Report {
  Role role = Role::kCause;
  Certainty certainty = Certainty::kFatal;
  Trace trace;  // As much of it as this piece tells.
  Frame named;  // The function that a header names.
  std::string test;
  std::string last_program;  // Of a command shown above it, for want of a better name.
  std::string thread;
  std::string pid;
  int count = 0;               // Of failed tests.
  bool from_debugger = false;  // A stack that someone asked for after a crash.
  std::string excerpt;

  // Where it stands.
  std::string stream;  // The rank or worker; empty if the log names none.
  int64_t line = 0;
  uint64_t offset = 0;
  // Like line numbers, but counted after unwrapping, so that distances mean the same in any log.
  int64_t place = 0;
  int64_t last_place = 0;
};

}  // namespace crashdb
