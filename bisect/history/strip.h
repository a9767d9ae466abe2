#pragma once

#include <optional>
#include <vector>

#include "bisect/history/lineage.h"
#include "bisect/history/timeline.h"

namespace crashdb {

// A timeline laid along its line, for drawing. Each cell stands for the same number of commits.
struct Strip {
  struct Cell {
    CommitIndex commit = 0;  // Its newest.
    int crashed = 0;
    int clean = 0;
  };
  struct Range {
    int first = 0;  // Cells, inclusive.
    int last = 0;
  };
  int commits_per_cell = 1;
  std::vector<Cell> cells;
  std::vector<Range> episodes;
  std::vector<Range> suspects;
  std::optional<int> culprit;
};

// From a little before the first suspect to the last run. `timeline` must have an episode. Pure.
Strip LayStrip(const Lineage& line, const Timeline& timeline, std::optional<CommitIndex> culprit);

}  // namespace crashdb
