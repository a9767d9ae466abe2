// `crashdb bisect`, apart from its flags and its printing.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bisect/history/issue_target.h"
#include "bisect/lab/reproducer.h"
#include "bisect/lab/run_record.h"
#include "bisect/planner/search.h"
#include "bisect/repository.h"

namespace crashdb {

struct BisectOptions {
  // The revisions as typed.
  std::string older;
  std::string newer;
  Reproducer reproducer;
  SearchLimits limits;
  std::optional<IssueTarget> issue;
  std::vector<std::string> paths;  // As typed.
  std::string work_folder;         // For journals and work trees; absolute.
  bool fix = false;
  bool any_failure = false;
  bool deterministic = false;
  bool first_parent = false;
};

struct BisectProgress {
  struct Suspect {
    CommitDescription commit;
    double probability = 0;
  };
  std::vector<double> strip;  // The probability in equal parts of the range, oldest first.
  std::vector<Suspect> leaders;
  std::vector<std::string> building;
  std::vector<std::string> running;
  int runs = 0;
  int builds = 0;
  std::optional<absl::Duration> left;
};

// Each may be empty.
struct BisectListener {
  std::function<void(const std::string&)> on_note;
  std::function<void(const BisectProgress&)> on_round;
  std::function<void(const RunRecord&, RunVerdict)> on_run;
};

// A commit and its runs.
struct Witness {
  CommitDescription commit;
  Tally tally;
};

struct OtherCrash {
  SeenCrash seen;
  int runs = 0;
  std::string commit;  // Where it was first met.
};

struct BisectResult {
  Conclusion::Status status = Conclusion::kFound;
  // Oldest first. The culprit alone, if it was found.
  std::vector<std::string> candidates;
  double confidence = 0;  // In the candidates; 0 if nothing is claimed.
  // The share of runs that crashed at the commits that have the bug.
  std::optional<double> crash_rate;
  int runs = 0;
  int builds = 0;

  std::string target;  // A title, or an ending. Empty if nothing failed.
  std::optional<SeenCrash> target_crash;
  std::vector<OtherCrash> other_crashes;

  // With a culprit: it and its parents. Otherwise the newer end and the older.
  Witness after;
  std::vector<Witness> before;
  // All runs on each side of the culprit.
  Tally with_bug;
  Tally without_bug;
  std::vector<std::string> files_on_stack;  // Of those that the culprit changed.
  std::vector<std::string> notes;           // Sentences: what else to know, and what to do next.
  std::string logs;                         // The folder that holds the runs' output.
};

// Goes on from the journal of an unfinished bisection with the same revisions and reproducer.
absl::StatusOr<BisectResult> Bisect(const Repository& repository, const BisectOptions& options,
                                    const BisectListener& listener);

}  // namespace crashdb
