// Joins the pure parts: what the runs so far mean for one range of commits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/bisection.h"
#include "bisect/lab/judge.h"
#include "bisect/lab/project.h"
#include "bisect/range.h"

namespace crashdb {

// What stays the same throughout a bisection.
struct Brief {
  const Repository& repository;
  const BisectOptions& options;
  const Project& project;
  std::string older;  // The older revision, which need not be in the range.
  Hunt hunt;
  std::vector<std::string> paths;  // From the top of the checkout.
};

class Inquiry {
 public:
  struct Judged {
    const RunRecord* run;
    RunVerdict verdict;
  };

  Inquiry(const Brief& brief, Range range);
  Inquiry(const Inquiry&) = delete;
  Inquiry& operator=(const Inquiry&) = delete;

  // Whether paths were named, and no suspect changes them.
  bool misses_paths() const;

  // Judges `runs`, which must outlive the next call, and brings the search up to date. The search
  // starts again from them if an earlier verdict or the prior has changed. `spent` counts every run
  // against the budget, also those that are not among `runs`.
  void Update(const std::vector<const RunRecord*>& runs, int spent);

  // From the next Update on, commits that do not descend from the start count as untestable.
  void ExcludeOlderBranches();
  bool excludes_older_branches() const { return !excluded_.empty(); }

  // A later commit at which the culprit's crash seems to be gone: its revert, or one that passed
  // too often. The crash at the tip then has a later cause.
  std::optional<CommitIndex> FindGap(CommitIndex culprit) const;

  const Range& range() const { return range_; }
  const Problem& problem() const { return problem_; }
  const Search& search() const { return *search_; }
  const Judge& judge() const { return *judge_; }
  const std::vector<Judged>& judged() const { return judged_; }
  const std::vector<std::string>& stack_files() const { return stack_files_; }

 private:
  std::vector<bool> Touching(const std::vector<std::string>& paths) const;
  void WeighSuspects();

  const Brief& brief_;
  Range range_;
  Problem problem_;
  std::vector<bool> on_paths_;  // For each suspect; empty without --path.
  CommitMask excluded_;
  std::optional<Judge> judge_;
  std::optional<std::string> weighed_target_;
  std::vector<std::string> stack_files_;
  std::vector<Judged> judged_;
  std::optional<Search> search_;
};

}  // namespace crashdb
