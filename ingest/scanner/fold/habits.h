// How the tools that write reports behave, as far as it matters for putting reports together. Most
// formats have no habit.
#pragma once

#include "absl/strings/string_view.h"

namespace crashdb {

enum class Habit {
  kChecksMemory,    // Its findings stand even if the test then passes.
  kPostMortem,      // It looks into a death that others may have reported well before.
  kRestatesStop,    // It says why it stopped again before each backtrace.
  kExitsInOrder,    // After its exceptions the process exits, and dies of no signal.
  kDiesByFault,     // Its runtime may end any failure with a segfault.
  kOutputFollows,   // It prints a failed suite's output below its verdict.
  kSpeaksPerRank,   // It tells of one death once for each rank or layer.
  kHearsay,         // Programs also print its words about children that were allowed to die.
  kSawOnlyTheLoss,  // It knows that a process went away, and not how.
  kSummarizes,      // It restates a report, while the process may live on.
};

bool HasHabit(absl::string_view format, Habit habit);

}  // namespace crashdb
