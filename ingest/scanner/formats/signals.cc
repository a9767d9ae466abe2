// Lines by which a signal handler, a debugger or a crash reporter announces a death.
#include "ingest/scanner/formats/formats.h"

namespace crashdb {

const std::vector<Header>& SignalHeaders() {
  using enum Role;
  using enum Kind;
  using enum Certainty;
  // clang-format off
  static const std::vector<Header> headers = {
      {kSignal, "sanitizer", {"Sanitizer: "},
       R"((?:==(?P<pid>\d+)== ?)?ERROR: \w+Sanitizer: (?P<message>(?P<cause>[A-Z]+|access-violation)) )"},
      // All that is left of a report whose start was cut off.
      {kEcho, "sanitizer", {"SUMMARY: "},
       R"(SUMMARY: \w+Sanitizer: (?P<message>(?P<cause>[\w-]+(?: race| byte\(s\) leaked)?)))"},
      {kSignal, "sanitizer", {"libFuzzer: deadly signal"}, "ERROR: libFuzzer: (?P<message>deadly signal)", kAbort},
      {kSignal, "valgrind", {"Process terminating with default"}, R"(default action of signal \d+ \((?P<message>(?P<cause>SIG\w+))\))"},

      // On Windows, faulthandler also reports exceptions that are then handled.
      {kSignal, "faulthandler", {"Fatal Python error: "}, "Fatal Python error: (?P<message>(?P<cause>.*))", kAbort},
      {kSignal, "faulthandler", {"error: Segmentation fault", "error: Aborted", "error: Bus error"},  // With its start cut off.
       R"(^(?:\w* ?Python|[ythn]*o?n?) ?error: (?P<message>(?P<cause>.*)))", kAbort, kNeedsStack},
      {kSignal, "faulthandler", {"Windows fatal exception: code"},
       R"(Windows fatal exception: (?P<message>code (?P<cause>0x\w+)))", Kind::kUnknown, kSurvivable},
      {kSignal, "faulthandler", {"Windows fatal exception: "},
       "Windows fatal exception: (?P<message>(?P<cause>.*))", Kind::kUnknown, kSurvivable},

      // Debuggers.
      {kSignal, "gdb", {" received signal SIG", "terminated with signal "},
       R"((?:Program|Thread (?P<thread>[\d.]+)(?: ".*")?) (?:received|terminated with) signal )"
       R"((?P<message>(?P<cause>(?:SIG(?:SEGV|ABRT|BUS|FPE|ILL|SYS|TRAP|KILL)|\d+), [\w/ ]*)))"},
      {kSignal, "lldb", {"stop reason = "},
       R"(thread #(?P<thread>\d+).*stop reason = (?:signal )?(?P<message>(?P<cause>)"
       R"(SIG(?:SEGV|ABRT|BUS|FPE|ILL|TRAP)|EXC_[A-Z_]+|hit program assert|Exception 0x\w+)))"},
      // The loader stops at a breakpoint of its own, and C++ exceptions are mostly caught.
      {kSignal, "windbg", {" - code "}, R"(\): (?P<message>.* - code (?P<cause>c0\w+)) \()"},
      {kSignal, "windbg", {"!!! second chance"}, R"(\): (?P<message>.* - code (?P<cause>\w+)) \()"},
      {kSignal, "windbg", {"ExceptionCode: "}, R"(ExceptionCode: (?P<message>(?P<cause>[0-9a-f]{8}).*))"},
      {kSignal, "visual-studio", {"Unhandled exception at 0x", "Exception thrown at 0x"},
       R"((?:Unhandled exception|Exception thrown) at 0x.* in (?P<program>\S+): (?P<message>(?P<cause>0x\w+): [A-Za-z ]*))"},

      // Handlers in libraries.
      {kSignal, "llvm", {"Stack dump:", "PLEASE submit a bug report"}, "^Stack dump:|PLEASE submit a bug report to .* crash backtrace"},
      {kSignal, "llvm", {"Exception Code: 0x"}, R"((?P<message>Exception Code: (?P<cause>0x\w+)))"},
      {kSignal, "glog", {") received by PID "},
       R"(\*\*\* (?:Signal \d+ \()?(?P<message>(?P<cause>SIG(?:SEGV|ABRT|BUS|FPE|ILL|TRAP))).* received by PID (?P<pid>\d+))"},
      {kSignal, "glog-fatal", {"*** Check failure stack trace"}, "(?P<message>Check failure)", kAbort},
      {kSignal, "abseil", {" received at time="}, R"(\*\*\* (?P<message>(?P<cause>SIG(?:SEGV|ABRT|BUS|FPE|ILL|TRAP))) received at)"},
      {kSignal, "open-mpi", {"Signal: "}, R"(^Signal: (?P<message>.*) \((?P<signal>\d+)\)$)"},
      {kSignal, "backward", {"Stack trace (most recent call last)"}, R"(Stack trace \(most recent call last\))", Kind::kUnknown, kNeedsStack},
      {kDetail, "backward", {"mapped to object [", "for mapped object [", "(Signal sent by ", "divide by zero [", "(Illegal op"},
       R"(^(?P<message>(?P<cause>[A-Z][a-z ]+)) \([A-Z].*\))"},
      {kSignal, "paddle", {"is detected by the operating"}, "FatalError: `(?P<message>(?P<cause>[^T`]*))` is detected"},
      {kSignal, "mxnet", {"Segmentation fault: 11", "Fatal Error: Segmentation"},
       "^(?:Fatal Error: )?(?P<message>Segmentation fault)(?:: 11)?$", kSegfault},
      {kSignal, "catch", {"due to a fatal error condition"}, R"(fatal error condition:\n *(?P<message>(?P<cause>SIG\w+)))", Kind::kUnknown, kFatal, 2},
      {kSignal, "catch", {"test case CRASHED: "}, R"(CRASHED: (?P<message>(?P<cause>SIG\w+)))"},

      // Operating systems and virtual machines.
      {kSignal, "systemd-coredump", {") of user "}, R"(Process (?P<pid>\d+) \((?P<program>.*)\) of user \d+ (?P<message>dumped core))"},
      {kSignal, "coredumpctl", {"Signal: "}, R"(^ +Signal: (?P<signal>\d+) \((?P<message>[A-Z]+)\))"},
      {kSignal, "macos", {"Exception Type: "}, R"(Exception Type: +(?P<message>(?P<cause>EXC_.*)))"},
      {kSignal, "android", {"), code "}, R"(^ *signal \d+ \((?P<message>(?P<cause>SIG\w+))\), code )"},
      {kEcho, "android", {"Fatal signal "}, R"(Fatal signal \d+ \((?P<message>(?P<cause>SIG\w+))\)(?:.*pid \d+ \((?P<program>.*)\))?)"},
      {kSignal, "jvm", {") at pc=0x"}, R"((?P<message>(?P<cause>SIG\w+|EXCEPTION_\w+)) \(0x\w+\) at pc=)"},
      {kSignal, "jvm", {"Internal Error ("}, R"(^#? *(?P<message>Internal Error \(.*\)), pid=)", kAssertion},
      {kSignal, "go", {"SIGSEGV: ", "SIGABRT: ", "SIGBUS: ", "SIGILL: ", "SIGFPE: "}, R"(^(?P<message>(?P<cause>SIG\w+): [a-z -]+)$)"},
      {kSignal, "ruby", {": [BUG] "}, R"(: \[BUG\] (?P<message>(?P<cause>[A-Za-z ]*?))(?: at |$))", kAbort},

      // Programs' own handlers, in their many wordings.
      {kSignal, "handler", {"aught signal", "eceived signal", "ot signal", "atal signal", "Signal (", "aught SIG", "eceived SIG",
                            "rror: signal ", "rashed with signal", "aught deadly signal"},
       R"((?i)(?P<message>(?:(?:caught|received|got|fatal|error:|crashed with|deadly) signal:? ?\(?|^\W*signal \(|(?:caught|received) ))"
       R"((?:(?P<signal>11|[4678])\b|(?P<cause>SIG(?:SEGV|ABRT|BUS|FPE|ILL)))))", Kind::kUnknown, kNeedsStack},
  };
  // clang-format on
  return headers;
}

}  // namespace crashdb
