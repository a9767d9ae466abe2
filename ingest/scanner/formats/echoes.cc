// Lines by which a shell, a launcher or a test runner tells of another process's death. A row whose
// groups name no kind of death does not match.
#include "ingest/scanner/formats/formats.h"

namespace crashdb {

#define CRASHDB_DEATH                                                                          \
  "(?P<message>(?P<cause>Segmentation fault|Aborted|Abort trap|Bus error|Illegal instruction|" \
  "Floating point exception|Killed|Trace/breakpoint trap|Trace/BPT trap))"
#define CRASHDB_SIGNAL_NAME "(?P<cause>SIG(?:SEGV|ABRT|IOT|BUS|FPE|ILL|TRAP|KILL))"

const std::vector<Header>& EchoHeaders() {
  using enum Role;
  using enum Kind;
  static const std::vector<std::string> deaths = {"Segmentation fault",
                                                  "Aborted",
                                                  "Abort trap",
                                                  "Bus error",
                                                  "Illegal instruction",
                                                  "Floating point exception",
                                                  " Killed",
                                                  "\nKilled",
                                                  "Trace/breakpoint trap",
                                                  "Trace/BPT trap"};
  // clang-format off
  static const std::vector<Header> headers = {
      // Test runners.
      {kEcho, "ctest", {"***Exception: ", "***Timeout", "Subprocess aborted", "Subprocess killed", "Child aborted"},
       R"(Test +#\d+: (?P<test>.+?) \.+ *(?:\*\*\*(?:Exception: )?)?(?P<message>(?P<cause>[A-Za-z][\w ]*?))(?:\*\*\*Exception:)? +[\d.]+ sec)"},
      {kEcho, "ctest", {"(SEGFAULT)", "(Timeout)", "(Subprocess ", "(Child aborted)", "(ILLEGAL)", "(NUMERICAL)", "(Exit code 0x", "(SIGTRAP)", "(Bus error)"},
       R"(^\s*\d+ - (?P<test>.+) \((?P<message>(?P<cause>[^)]+)))"},
      {kEcho, "gtest", {"Terminated by signal "}, R"(^ *(?P<message>Terminated by signal (?P<signal>\d+)))"},
      {kEcho, "pytest", {"FAILED "},
       R"(^FAILED (?:\[[\d.]+s\] )?(?P<test>\S+\.py::\S+) - (?P<type>[\w.]+(?:Error|Exception))(?:: (?P<message>.*))?$)", kException},
      {kEcho, "pytest-xdist", {"crashed while running"}, "(?P<message>crashed) while running '(?P<test>.*)'", kKilled},
      {kEcho, "nextest", {"SIGSEGV [", "SIGABRT [", "SIGBUS [", "SIGILL [", "SIGKILL [", "TIMEOUT ["},
       R"(^ *(?P<message>(?P<cause>SIG\w+|TIMEOUT)) \[ *[\d.]+s\] (?:\(.*\) )?\S+ (?P<test>\S+))"},
      {kEcho, "bazel", {"TIMEOUT in "}, R"(^(?P<test>//\S+) +(?P<message>TIMEOUT) in )", kTimeout},
      {kEcho, "meson", {" killed by signal ", " TIMEOUT  "},
       R"(^ *\d+/\d+ (?P<test>.+?) +(?:FAIL .*(?P<message>killed by signal (?P<signal>\d+))|(?P<cause>TIMEOUT) ))"},
      {kEcho, "tox", {": exit -"}, R"(^\S+: (?P<message>exit (?P<status>-\d+)) \([\d.]+ seconds\) .*?> (?P<command>.*))"},
      {kEcho, "surefire", {"VM terminated without properly"}, "(?P<message>The forked VM terminated)", kKilled},
      {kEcho, "dotnet", {"Test host process crashed"}, "(?P<message>Test host process crashed)", kKilled},

      // Shells and make.
      {kEcho, "shell", deaths,
       R"((?:line \d+:|^\[\d+\][ +-]*) +(?:(?P<pid>\d+) +)?)" CRASHDB_DEATH R"((?:: \d+)?(?: +\(core dumped\))?(?: +(?P<command>\S.*))?)"},
      {kEcho, "shell", deaths, R"((?:^|\.|\*\*\* \[(?P<program>.*)\] ))" CRASHDB_DEATH R"((?:: \d+)?(?: \(core dumped\))? *$)"},
      {kEcho, "shell", deaths, CRASHDB_DEATH R"( +\(core dumped\))"},
      {kEcho, "shell", {"segmentation fault  ", "segmentation fault (core", " abort (core", " abort      ", " bus error  ", " killed     "},
       R"((?:zsh:|\d+) (?P<message>(?P<cause>segmentation fault|abort|bus error|killed))(?: \(core dumped\))?  +(?P<command>\S.*))"},

      // The kernel, containers and schedulers.
      {kEcho, "kernel", {"]: segfault at "}, R"((?P<program>[\w.-]+)\[\d+\]: (?P<message>segfault) at )", kSegfault},
      {kEcho, "kernel", {"ut of memory: Kill"}, R"((?P<message>ut of memory): Kill\w* process \d+ \((?P<program>[^)]*)\))", kOutOfMemory},
      {kEcho, "container", {"OOMKilled"}, R"((?:\d/\d+|[Rr]eason"?:|[Ss]tatus:|terminated:?) +"?(?P<message>OOMKilled)|OOMKilled"?[:=] ?true)", kOutOfMemory},
      {kEcho, "slurm", {"oom-kill event", "oom_kill event"}, R"(Detected \d+ (?P<message>oom.kill) event)", kOutOfMemory},
      {kEcho, "slurm", {"DUE TO TIME LIMIT"}, "CANCELLED AT .* (?P<message>DUE TO TIME LIMIT)", kTimeout},
      {kEcho, "slurm", {"srun: error: "}, R"(srun: error: .*tasks? [\d,-]+: (?P<message>(?P<cause>[A-Z][\w ]*)))"},
      {kEcho, "compiler", {"signal terminated program"}, R"(error: (?P<message>(?P<cause>[\w ]+) signal) terminated program (?P<program>\S+))"},
      {kEcho, "compiler", {"unable to execute command: "}, "unable to execute command: (?P<message>(?P<cause>.*))"},

      // Time limits of CI systems.
      {kEcho, "ci", {"exceeded the maximum execution", "has timed out", "took longer than", "Timeout has been exceeded",
                     "Build timed out", "No output has been received", "Too long with no output", "exceeded the maximum time"},
       R"((?P<message>exceeded the maximum (?:execution )?time|[Tt]he action .*has timed out|execution took longer than|)"
       R"(^Timeout has been exceeded|^Build timed out|^No output has been received|^Too long with no output))", kTimeout},

      // Launchers, in their many wordings.
      {kEcho, "launcher", {"signal SIG", "signal=SIG", "signal: SIG", "Signals.SIG", ", SIGSEGV", ", SIGABRT", ", SIGILL", ", SIGBUS", ", SIGKILL"},
       R"((?P<message>(?:(?:with|by|[Rr]eceived|due to|on) signal:? |\bsignal=|<Signals\.|\(signal: \d+, ))" CRASHDB_SIGNAL_NAME ")"},
      {kEcho, "launcher", {" on signal ", " by signal ", "with signal ", "due to signal ", "(signal ", "Signal 1", "Signal 6", "Signal 9"},
       R"((?P<message>(?:(?:exited|killed|terminated|died|failed) (?:on|by|with|due to) signal|\(signal|traceback : Signal|KILLED BY SIGNAL:) (?P<signal>\d+)))"},
      {kEcho, "launcher", {"signal: segmentation", "signal: aborted", "signal: killed", "signal: bus error"},
       "(?P<message>signal: (?P<cause>segmentation fault|aborted|killed|bus error))"},
      {kEcho, "exit-status", {"xit code", "xit Code", "xit status", "xitcode", "with code ", "status code ", "return code", "returncode",
                              "exit value ", "] Error 13", "exited with 13", "exited with status "},
       R"((?i)(?P<message>(?:exit ?(?:code|status|value)|exited with(?: status)?(?: code)?|(?:failed|terminated) with code|return ?code|\] Error))"
       R"([ :=']+(?P<status>0x[0-9a-f]{8}|c0[0-9a-f]{6}|-?\d+))\b)"},
  };
  // clang-format on
  return headers;
}

}  // namespace crashdb
