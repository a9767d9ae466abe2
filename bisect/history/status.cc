#include "bisect/history/status.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "bisect/repository.h"

namespace crashdb {
namespace {

// One crash gives no rate, so clean runs hardly show that it has gone. But after this many, a flake
// would strike under 5% of runs, and a reverted change that is landing again is as good a guess.
constexpr int kCleanRunsAfterOneCrash = 20;

bool ContainsFix(const Lineage& line, const Resolution& resolution) {
  return resolution.commit && line.Contains(*resolution.commit);
}

}  // namespace

bool IsOnLine(const SeenRun& run, const Lineage& line) {
  return !run.pull_request && run.commit && line.Contains(*run.commit);
}

std::vector<Sighting> SightingsPastFix(const Lineage* main, absl::string_view main_branch,
                                       const Resolution& resolution,
                                       const std::vector<Sighting>& sightings) {
  const auto on_main_branch = [&](const SeenRun& run) {
    return run.branch.empty() || run.branch == main_branch ||
           (main_branch.empty() && (run.branch == "main" || run.branch == "master"));
  };
  const auto past_fix = [&](const Sighting& sighting) {
    const SeenRun& run = *sighting.run;
    if (run.id <= resolution.after_run || run.pull_request) return false;
    if (main == nullptr) return on_main_branch(run) && run.time > resolution.time;
    if (!IsOnLine(run, *main)) return false;
    // Merging a branch does not make its unfinished commits' crashes those of the main line.
    if (!main->IsFirstParent(*run.commit) && !on_main_branch(run)) return false;
    // Without a fix on the main line, as after a forced push, only the clock is left.
    return ContainsFix(*main, resolution) ? main->Descends(*run.commit, *resolution.commit)
                                          : run.time > resolution.time;
  };
  std::vector<Sighting> past;
  std::ranges::copy_if(sightings, std::back_inserter(past), past_fix);
  return past;
}

absl::string_view VerdictName(Verdict verdict) {
  constexpr absl::string_view kNames[] = {"known", "fixed", "regressed", "new", "unexplained"};
  return kNames[static_cast<int>(verdict)];
}

bool IsExcused(Verdict verdict) { return verdict == Verdict::kKnown || verdict == Verdict::kFixed; }

Judgement JudgeOnBase(const Lineage& base, const IssueRow& issue,
                      const std::vector<Sighting>& sightings, const Timeline& timeline) {
  const Resolution& fix = issue.resolution;
  const bool resolved = issue.state == IssueState::kResolved;
  const bool base_lacks_fix = resolved && fix.commit && !ContainsFix(base, fix);
  if (resolved && !base_lacks_fix &&
      SightingsPastFix(&base, /*main_branch=*/"", fix, sightings).empty()) {
    return {Verdict::kRegressed,
            fix.commit ? absl::StrCat("the base has its fix, ", ShortHash(fix.fixed_in))
                       : "it was resolved, and has not shown since"};
  }
  if (timeline.episodes.empty()) return {Verdict::kNew, "never seen on the base's history"};
  // Nobody may have resolved it, but a crash that has gone excuses nothing.
  if (timeline.ended) {
    return {Verdict::kRegressed, absl::StrCat("it had gone: the last ", timeline.clean_since,
                                              " runs on the base's history were clean")};
  }
  const Episode& latest = timeline.episodes.back();
  if (latest.crashed == 1 && timeline.clean_since >= kCleanRunsAfterOneCrash) {
    return {Verdict::kRegressed,
            absl::StrCat("it showed once, and the ", timeline.clean_since,
                         " runs since were clean; if it is a rare flake, a new attempt will pass")};
  }
  const auto on_first_parent = [&](const CommitRuns& runs) {
    return runs.crashed > 0 && base.IsFirstParent(runs.commit);
  };
  if (timeline.clean_since > 0 && std::ranges::none_of(timeline.runs, on_first_parent)) {
    return {Verdict::kRegressed,
            "it showed only on a branch before its merge, and later runs were clean"};
  }
  if (base_lacks_fix) {
    return {Verdict::kFixed, absl::StrCat("rebase to get its fix, ", ShortHash(fix.fixed_in))};
  }
  return {Verdict::kKnown, absl::StrCat("seen in ", latest.crashed, " of ",
                                        latest.crashed + latest.clean + timeline.clean_since,
                                        " runs on the base's history")};
}

}  // namespace crashdb
