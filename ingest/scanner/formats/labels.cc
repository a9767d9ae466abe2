// Lines that say what the next stack is.
#include "ingest/scanner/formats/formats.h"

namespace crashdb {

const std::vector<Header>& LabelHeaders() {
  using enum Role;
  // clang-format off
  static const std::vector<Header> headers = {
      {kCrashedThread, "faulthandler", {"Current thread 0x"}, "Current thread 0x"},
      {kThread, "faulthandler", {" (most recent call first):"}, R"(Thread 0x.*\(most recent call first\))"},
      {kThread, "pytest-timeout", {"~ Stack of "}, "~ Stack of "},
      {kThread, "gdb", {" (Thread 0x", " (LWP ", " (process "}, R"(^Thread (?P<thread>[\d.]+) \(.*\):)"},
      {kDetail, "gdb", {"[Current thread is "}, R"(\[Current thread is (?P<thread>[\d.]+))"},
      {kThread, "lldb", {" thread #"}, R"(^[* ]*thread #(?P<thread>\d+))"},
      {kCrashedThread, "macos", {" Crashed:"}, R"(^Thread \d+ Crashed:)"},
      {kCrashedThread, "macos", {"Last Exception Backtrace:", "Application Specific Backtrace"}, "^(?:Last Exception|Application Specific) Backtrace"},
      {kThread, "macos", {"\nThread "}, R"(^Thread \d+(?::|$| name:))"},
      {kThread, "systemd-coredump", {"Stack trace of thread"}, R"(Stack trace of thread \d+)"},
      {kThread, "go", {"goroutine "}, R"(^\s*goroutine \d+ .*\[(?:[^r]|runnable))"},
      {kCrashedThread, "go", {" [running"}, R"(^\s*goroutine \d+ .*\[running)"},
      {kOtherStack, "go", {"runtime stack:", ") created at:"}, R"(^runtime stack:|^Goroutine .* created at:)"},

      {kRelatedStack, "sanitizer", {"freed by thread", "Previous write", "Previous read", "Previous atomic"},
       "^ *(?:freed by thread|Previous (?:write|read|atomic))"},
      {kOtherStack, "sanitizer", {"allocated by thread", " created by ", "is located in stack of", "Location is ",
                                  "Indirect leak of", "value was stored to", "value was created by", "Mutex M"},
       R"(allocated by thread|[Tt]hread T\d+.* created by|is located in stack of|^ *Location is|^Indirect leak|value was (?:stored|created)|^ *Mutex M)"},
      {kRelatedStack, "valgrind", {" free'd", "This conflicts with a previous"}, R"(of size [\d,]+ free'd|This conflicts with)"},
      {kOtherStack, "valgrind", {" alloc'd", " lost in loss record", "reachable in loss record"},
       "alloc'd(?: at)?$|(?:possibly lost|indirectly lost|still reachable) in loss record"},

      {kBreakpoint, "debugger", {"Breakpoint ", "= breakpoint ", "received signal SIGINT", "= signal SIGSTOP", "Catchpoint ", "= step "},
       R"((?:Breakpoint|Catchpoint) [\d.]+(?:,| hit| \()|stop reason = (?:breakpoint|step|signal SIGSTOP)|received signal SIGINT)"},
  };
  // clang-format on
  return headers;
}

}  // namespace crashdb
