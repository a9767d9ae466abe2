// Lines that say what went wrong.
#include "ingest/scanner/formats/formats.h"

namespace crashdb {

const std::vector<Header>& CauseHeaders() {
  using enum Role;
  using enum Kind;
  using enum Certainty;
  // clang-format off
  static const std::vector<Header> headers = {
      // Sanitizers and valgrind. A signal that a sanitizer caught is in signals.cc.
      {kCause, "sanitizer", {"Sanitizer: "},
       R"((?:==(?P<pid>\d+)== ?)?(?:(?:ERROR|WARNING): |^(?:R{0,2}O?R?: | ))\w+Sanitizer: (?P<message>(?P<cause>)"
       R"((?:[b-z]|a[^c])[\w -]*?))(?: on |:| \(| 0x| \[|$))"},
      {kCause, "sanitizer", {" on address 0x", " on unknown address 0x"},  // With its start cut off.
       R"(^(?:\w*: )?(?P<message>(?P<cause>[\w-]+)) on (?:unknown )?address 0x\w+ (?:at |\()pc 0x)"},
      {kCause, "sanitizer", {"ERROR: libFuzzer: "},
       R"(ERROR: libFuzzer: (?P<message>(?P<cause>timeout|out-of-memory)))"},
      {kCause, "sanitizer", {": runtime error: "},
       R"(^(?:.*\s)?(?P<file>\S+?):(?P<line>\d+):\d+: runtime error: (?P<message>.*))", kUndefinedBehavior},
      {kDetail, "sanitizer", {"READ of size", "WRITE of size"}, R"((?P<message>(?:READ|WRITE) of size \d+))"},
      {kCause, "go", {"WARNING: DATA RACE"}, "WARNING: (?P<message>DATA RACE)", kDataRace},
      {kCause, "valgrind", {"Invalid read of", "Invalid write of", "Invalid free()", "Mismatched free()",
                            "uninitialised value(s)", "Use of uninitialised", "uninitialised byte(s)"},
       R"(^ *(?P<message>(?P<cause>(?:Invalid|Mismatched|Conditional|Use of|Syscall param) .*)))",
       Kind::kUnknown, kNeedsStack},
      {kCause, "valgrind", {"Jump to the invalid"}, "(?P<message>Jump to the invalid address)", kSegfault},
      {kCause, "valgrind", {"are definitely lost in"}, "blocks are (?P<message>definitely lost)", kLeak},
      {kCause, "valgrind", {"Possible data race during"}, "(?P<message>Possible data race)", kDataRace},
      {kDetail, "valgrind", {"Address 0x"}, R"(^ *Address 0x\w+ is (?P<cause>not stack'd|.* a block of size.*))"},

      // GPUs. A device-side assert is printed once for each thread.
      {kCause, "gpu", {"] Assertion `", "Device-side assertion `"},
       R"((?:thread: \[[\d,]+\] |Device-side )(?P<message>[Aa]ssertion `.*[`'] failed))", kGpuError},
      {kCause, "gpu", {"Memory access fault by GPU"}, "(?P<message>Memory access fault by GPU)", kGpuError},
      {kCause, "gpu", {"aborting with error", "HW Exception by GPU"},
       R"((?P<message>HSA_STATUS_ERROR\w*|HW Exception by GPU))", kGpuError},
      {kCause, "c10", {"Watchdog caught collective"},
       R"(^(?:[^w]|w[^h])*?(?P<message>Watchdog caught collective operation timeout.*))", kTimeout},

      // Assertions: glibc, Apple and musl and MSVC, libstdc++, glog and Abseil, V8, GLib, Qt, LLVM.
      {kCause, "assert", {"Assertion `", "Assertion '"},
       R"((?:(?P<program>[\w.+-]+): )?(?P<file>(?:[A-Z]:)?[^\s:]+):(?P<line>\d+): (?:(?P<function>.*): )?)"
       R"((?P<message>Assertion [`'].*' failed))", kAssertion},
      {kCause, "assert", {"Assertion failed: "},
       R"((?P<message>Assertion failed: \(.*\), function (?P<function>.*), file (?P<file>.*), line (?P<line>\d+)))", kAssertion},
      {kCause, "assert", {"Assertion failed: "},
       R"((?P<message>Assertion failed: .*(?:, file .*, line \d+|\(\S+: \w+: \d+\))))", kAssertion},
      {kCause, "glog", {"Check failed: ", "CHECK failed: "},
       R"(^(?:(?:.*?[\s\[:])??[\w./\\-]+(?::\d+|\(\d+\))[\]:]+ |# )(?P<message>(?:Check|CHECK) failed: .*))", kAssertion},
      {kCause, "node", {"#  Assertion failed: "}, "(?P<message>Assertion failed: .*)", kAssertion},
      {kCause, "assert", {": assertion failed"}, R"(ERROR:\S+:\d+:(?P<function>\w+): (?P<message>assertion failed.*))", kAssertion},
      {kCause, "assert", {"ASSERT: \"", "ASSERT failure in"}, R"((?P<message>ASSERT(?:: "| failure in).*) in file )", kAssertion},
      {kCause, "llvm", {"UNREACHABLE executed"}, "(?P<message>UNREACHABLE executed)", kAssertion},
      {kCause, "llvm", {"LLVM ERROR: ", "error in backend: "},
       "(?:LLVM ERROR|error in backend): (?P<message>(?P<cause>out of memory)?.*)", kAbort, kNeedsStack},
      {kCause, "gcc", {"internal compiler error: "}, R"(internal compiler error: (?P<message>in (?P<function>.*), at \S+))", kAssertion},
      {kCause, "gcc", {"internal compiler error: "}, "internal compiler error: (?P<message>(?P<cause>.*))", kAbort},

      // The C and C++ runtimes.
      {kCause, "glibc", {"free(): ", "alloc(): ", "munmap_chunk(): ", "malloc_consolidate(): ", "double free or corr",
                         "corrupted size vs.", "corrupted double-linked", " detected ***", "being freed was not"},
       R"((?P<message>(?P<cause>\b(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): )"
       R"((?:double|invalid|corrupt|unaligned|unsorted|smallbin|memory|mismatching)[\w ()-]*|double free or corruption.*|)"
       R"(corrupted (?:size|double).*|(?:stack smashing|buffer overflow) detected|pointer being freed was not allocated)))", kAbort},
      {kCause, "terminate", {"terminate called after"},
       R"(terminate called after throwing an instance of '(?P<type>[^']*)'(?:\n *what\(\): *(?P<message>.*))?)", kException, kFatal, 2},
      {kDetail, "terminate", {"what():"}, R"(^ *what\(\): *(?P<message>.*))"},
      {kCause, "terminate", {"uncaught exception of type"}, R"(uncaught exception of type (?P<type>\S+?)(?:: (?P<message>.*)|$))", kException},
      {kCause, "terminate", {"due to uncaught exception '"}, R"(uncaught exception '(?P<type>\w+)', reason: '(?P<message>.*)')", kException},
      {kCause, "terminate", {"terminate called without", "pure virtual method called"},
       "(?P<message>terminate called without an active exception|pure virtual method called)", kAbort},
      {kDetail, "android", {"Abort message: "}, "Abort message: '(?P<message>.*(?i:assertion|check failed).*?)'?$", kAssertion},
      {kDetail, "android", {"Abort message: "}, "Abort message: '(?P<message>.*?)'?$"},

      // PyTorch. The line before "Exception raised from" is the message, unless it is advice.
      {kCause, "c10", {"CUDA error: ", "HIP error: ", "cuDNN error: "},
       R"((?:^(?:\w*Error: )?|terminated with exception: )(?P<message>(?:CUDA|HIP|cuDNN) error: (?P<cause>out of memory)?.*))", kGpuError, kSurvivable},
      {kCause, "c10", {"INTERNAL ASSERT FAILED"}, R"(^(?:\w+Error: )?(?P<message>.*INTERNAL ASSERT FAILED at .*))", kAssertion, kBare},

      // Test frameworks that catch a crash and carry on.
      {kCause, "gtest", {"SEH exception with code", "SEH exception", " thrown in the test body"}, R"((?P<message>SEH exception with code (?P<cause>0x\w+)))"},
      {kCause, "gtest", {"C++ exception with description"},
       R"(C\+\+ exception with description "(?P<message>.*?)(?:" thrown in|$))", kException},
      {kCause, "gtest", {"Unknown C++ exception thrown"}, R"((?P<message>Unknown C\+\+ exception))", kException},
      {kCause, "catch", {"due to unexpected exception"}, R"(due to unexpected exception with messages?:\n(?P<message>.*))", kException, kFatal, 2},
      {kCause, "catch", {"test case THREW exception: "}, "THREW exception: (?P<message>.*)", kException},
      {kCause, "gradle", {".java:", ".kt:1", ".kt:2", ".kt:3", ".kt:4", ".kt:5", ".kt:6", ".kt:7", ".kt:8", ".kt:9"},
       R"(^ +(?P<type>[a-z]\w*(?:\.[\w$]+)+) at (?P<file>\w+\.(?:java|kt)):(?P<line>\d+)$)", kException, kBare},

      // Timeouts that dump the stacks.
      {kCause, "pytest-timeout", {"+ Timeout +"}, R"(\+ (?P<message>Timeout) \+{3})", kTimeout, kNeedsStack},
      {kCause, "faulthandler", {"Timeout (0:", "Timeout (1:", "Timeout (2:"}, R"((?P<message>Timeout) \(\d+:\d\d:[\d.]+\)!)", kTimeout, kSurvivable},
      {kCause, "go", {"panic: test timed out"},
       R"(panic: (?P<message>test timed out)(?:.*\n\s*running tests:\n\s*(?P<test>\S+))?)", kTimeout, kFatal, 3},

      // Go, Rust, Node and .NET.
      {kCause, "go", {"panic: "}, R"(^panic: (?P<message>.*?)(?: \[recovered.*)?$)", kPanic},
      {kCause, "go", {"test panicked: "}, "test panicked: (?P<message>.*)", kPanic},
      {kCause, "go", {"fatal error: "},
       "^fatal error: (?P<message>(?P<cause>stack overflow|.*out of memory|concurrent map|unexpected signal)?.*)", kPanic, kNeedsStack},
      {kCause, "rust", {" panicked at '"},
       R"(thread '(?:(?P<test>[^']*::[^']*|\w+_\w+)|[^']*)' panicked at '(?P<message>.*?)(?:', \S+:\d+(?::\d+)?)?$)", kPanic, kSurvivable},
      {kCause, "rust", {" panicked at "},
       R"(thread '(?:(?P<test>[^']*::[^']*|\w+_\w+)|[^']*)'(?: \(\d+\))? panicked at \S+:(?: |\n)(?P<message>.*))", kPanic, kSurvivable, 2},
      {kCause, "rust", {"has overflowed its stack"},
       R"(thread '(?:(?P<test>[^']*::[^']*|\w+_\w+)|[^']*)'.* (?P<message>has overflowed its stack))", kStackOverflow},
      {kCause, "rust", {"memory allocation of "}, R"((?P<message>memory allocation of \d+ bytes failed))", kOutOfMemory},
      {kCause, "node", {"FATAL ERROR: "},
       "FATAL ERROR: (?:.*(?P<message>(?:JavaScript heap|process) (?P<cause>out of memory))|v8::.*)", kAbort},
      {kCause, "node", {"# Fatal error in ", "# Fatal JavaScript ", "# Fatal process "},
       "^# Fatal (?:error in .*\n# (?P<message>(?:[^C\n]|C[^h\n]).*)|(?:JavaScript|process) (?P<cause>out of memory|OOM|invalid).*)", kAbort, kFatal, 2},
      {kCause, "dotnet", {"Stack overflow.", "due to StackOverflowException"},
       R"((?:^|crashed : )(?P<message>Stack overflow)\.$|terminat\w+ due to StackOverflowException)", kStackOverflow},
      {kCause, "dotnet", {"Process terminated. "}, R"(Process terminated\. (?P<message>.*))", kAbort, kNeedsStack},
      {kCause, "jvm", {"There is insufficient memory"}, "(?P<message>insufficient memory) for the Java Runtime", kOutOfMemory},
      {kCause, "java", {"Exception in thread \""},
       R"(Exception in thread "[^"]*" (?P<type>[\w.$]+)(?:: (?P<message>.*))?$)", kException, kSurvivable},
  };
  // clang-format on
  return headers;
}

}  // namespace crashdb
