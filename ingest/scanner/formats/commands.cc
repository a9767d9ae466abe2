#include "ingest/scanner/formats/commands.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/format.h"
#include "signature/redact.h"
#include "support/text.h"

namespace crashdb {

std::string ProgramOfCommand(absl::string_view command) {
  static const Pattern launcher(
      R"(^(?:sudo|env|exec|time|timeout|nice|xvfb-run|(?:ba|z)?sh|python[\d.]*|node|java|ruby|)"
      R"(torchrun|mpirun|mpiexec|srun|valgrind|gdb|uv|poetry|conda|npx)(?:\.exe)?$)");
  constexpr size_t kLongest = 200;
  const std::string clean = Redact(Clipped(command, 5 * kLongest));
  absl::string_view first, previous;
  for (const absl::string_view word : absl::StrSplit(clean, ' ', absl::SkipEmpty())) {
    const bool is_module = std::exchange(previous, word) == "-m";
    if (absl::StrContains(word, '=') || word.front() == '-') continue;
    // After a launcher, a plain word may be the value of one of its flags.
    const bool is_path = word.find_first_of("./\\") != absl::string_view::npos;
    if (!launcher.FoundIn(BaseName(word)) && (first.empty() || is_module || is_path)) {
      return Clipped(word, kLongest);
    }
    if (first.empty()) first = word;
  }
  return Clipped(first, kLongest);
}

std::string ProgramAbove(const Stream& stream, size_t at) {
  static const Pattern bystander(
      R"(^(?:cat|tail|head|tee|grep|echo|printf|set|export|cd|sleep|wait|true)(?: |$))");
  constexpr size_t kReach = 25;
  for (size_t i = at; i > 0 && at - i < kReach; --i) {
    absl::string_view line = stream.lines[i - 1].text;
    // The shell's trace, GitLab's and Travis' prompt, and GitHub's step.
    for (const absl::string_view prompt : {"+ ", "++ ", "$ ", "##[group]Run "}) {
      if (absl::ConsumePrefix(&line, prompt) && !bystander.FoundIn(line))
        return ProgramOfCommand(line);
    }
    // torchrun's summary.
    if (absl::EndsWith(line, ".py FAILED")) return ProgramOfCommand(line);
  }
  return "";
}

}  // namespace crashdb
