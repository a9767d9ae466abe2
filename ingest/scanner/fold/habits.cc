#include "ingest/scanner/fold/habits.h"

#include <algorithm>
#include <vector>

namespace crashdb {

bool HasHabit(absl::string_view format, Habit habit) {
  using enum Habit;
  static const std::pair<Habit, std::vector<absl::string_view>> table[] = {
      {kChecksMemory, {"sanitizer", "valgrind"}},
      {kPostMortem,
       {"gdb", "lldb", "windbg", "visual-studio", "systemd-coredump", "coredumpctl", "macos",
        "jvm"}},
      {kRestatesStop, {"lldb", "windbg", "visual-studio"}},
      {kExitsInOrder, {"python", "pytest", "java"}},
      {kDiesByFault, {"dotnet", "node"}},
      {kOutputFollows, {"ctest", "lit", "nextest", "bazel", "meson", "gtest"}},
      {kSpeaksPerRank, {"launcher", "exit-status", "slurm", "container", "ci"}},
      {kHearsay, {"launcher", "exit-status"}},
      {kSawOnlyTheLoss, {"pytest-xdist", "surefire", "dotnet"}},
      {kSummarizes, {"sanitizer", "pytest"}},
  };
  const auto* row = std::ranges::find(table, habit, [](const auto& entry) { return entry.first; });
  return std::ranges::count(row->second, format) > 0;
}

}  // namespace crashdb
