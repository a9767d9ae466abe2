// Joins the runs of the jobs that have shown an issue. Pure.
//
// History is read with one crash rate for all of them. That overrates the clean runs of a job that
// seldom shows the crash: if a new sanitizer job always crashes, the earlier passes of a plain
// build would seem to prove that the bug is new. So a share of such a job's clean runs is set aside
// as weak, until the rest say as much at the common rate as all of them do at its own.

#pragma once

#include <vector>

#include "absl/types/span.h"
#include "bisect/history/culprits.h"
#include "bisect/history/lineage.h"

namespace crashdb {

// The commit of each of one job's runs.
struct JobRuns {
  std::vector<CommitIndex> crashed;
  std::vector<CommitIndex> clean;
};

// One entry for each commit of `line` that has runs, in no order.
std::vector<CommitRuns> JoinJobs(const Lineage& line, absl::Span<const JobRuns> jobs);

}  // namespace crashdb
