#include "bisect/inquiry.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/match.h"
#include "bisect/history/culprits.h"

namespace crashdb {
namespace {

// Comparing the trees of more commits than this would take longer than the probes that it saves.
constexpr size_t kMostSuspectsToWeighByStack = 20'000;

// --path leaves a little to the other commits, so that a wrong guess costs time and not
// correctness.
constexpr double kWeightOffPaths = 0.01;

void FavourPaths(const std::vector<bool>& on_paths, std::vector<double>& weights) {
  double on = 0;
  double off = 0;
  for (size_t i = 0; i < on_paths.size(); ++i) (on_paths[i] ? on : off) += weights[i];
  for (size_t i = 0; i < on_paths.size() && on > 0 && off > 0; ++i) {
    weights[i] *= on_paths[i] ? (1 - kWeightOffPaths) / on : kWeightOffPaths / off;
  }
}

}  // namespace

Inquiry::Inquiry(const Brief& brief, Range range)
    : brief_(brief),
      range_(std::move(range)),
      problem_{.graph = range_.graph,
               .start = range_.start,
               .fix = brief.options.fix,
               .deterministic = brief.options.deterministic} {
  if (!brief.paths.empty()) on_paths_ = Touching(brief.paths);
}

bool Inquiry::misses_paths() const {
  return !on_paths_.empty() && std::count(on_paths_.begin(), on_paths_.end(), true) == 0;
}

std::vector<bool> Inquiry::Touching(const std::vector<std::string>& paths) const {
  std::vector<bool> touching(range_.graph.size() - range_.roots);
  for (size_t i = 0; i < touching.size() && !paths.empty(); ++i) {
    const auto changed = brief_.repository.ChangedFiles(range_.hashes[range_.roots + i], paths);
    touching[i] = !changed.ok() || !changed->empty();  // A treeless clone cannot tell.
  }
  return touching;
}

void Inquiry::WeighSuspects() {
  std::vector<CommitIndex> suspects(range_.graph.size() - range_.roots);
  std::iota(suspects.begin(), suspects.end(), range_.roots);
  stack_files_.clear();
  if (const SeenCrash* target = judge_->target_crash(); target != nullptr) {
    const auto files = brief_.repository.ListFiles(range_.hashes[problem_.failing_end()]);
    if (files.ok()) stack_files_ = FilesOnStack(target->crash.trace, *files);
  }
  std::vector<CommitRuns> ci_runs;
  if (brief_.options.issue && !problem_.fix) {
    for (const IssueTarget::Runs& runs : brief_.options.issue->runs) {
      if (const auto commit = range_.Find(runs.commit)) {
        ci_runs.push_back({*commit, runs.crashed, runs.clean});
      }
    }
  }
  const bool by_stack = suspects.size() <= kMostSuspectsToWeighByStack;
  std::vector<double> weights =
      WeighCulprits(range_.graph, suspects, ci_runs,
                    Touching(by_stack ? stack_files_ : std::vector<std::string>()));
  FavourPaths(on_paths_, weights);
  problem_.prior.assign(range_.roots, 0);
  problem_.prior.insert(problem_.prior.end(), weights.begin(), weights.end());
}

void Inquiry::ExcludeOlderBranches() {
  excluded_ = range_.graph.Descendants(range_.start);
  for (uint8_t& excluded : excluded_) excluded ^= 1;
  search_.reset();
}

void Inquiry::Update(const std::vector<const RunRecord*>& runs, int spent) {
  judge_.emplace(brief_.hunt, runs);
  if (weighed_target_ != judge_->TargetName()) {
    weighed_target_ = judge_->TargetName();
    WeighSuspects();
    search_.reset();
  }
  std::vector<Judged> judged;
  for (const RunRecord* run : runs) {
    if (range_.Find(run->commit)) judged.push_back({run, judge_->Weigh(*run)});
  }
  const auto same = [](const Judged& a, const Judged& b) {
    return a.run == b.run && a.verdict == b.verdict;
  };
  if (!search_ || std::ranges::mismatch(judged_, judged, same).in1 != judged_.end()) {
    SearchLimits limits = brief_.options.limits;
    for (const Judged& counted : judged) spent -= counted.run->run_seconds ? 1 : 0;
    limits.max_runs -= spent;
    const Reproducer& reproducer = brief_.options.reproducer;
    // Only a private tree can be copied, and only a build is worth it.
    if (reproducer.checkout != CheckoutMode::kPrivate || reproducer.build.empty()) {
      limits.spares = 0;
    }
    search_.emplace(problem_, limits, excluded_);
    judged_.clear();
  }
  for (size_t i = judged_.size(); i < judged.size(); ++i) {
    const RunRecord& run = *judged[i].run;
    search_->Record({.commit = *range_.Find(run.commit),
                     .verdict = judged[i].verdict,
                     .build_seconds = run.build_seconds,
                     .run_seconds = run.run_seconds,
                     .used_spare = run.used_spare,
                     .on_leftovers = run.on_leftovers,
                     .recheck = run.recheck});
  }
  judged_ = std::move(judged);
}

std::optional<CommitIndex> Inquiry::FindGap(CommitIndex culprit) const {
  const JointPosterior& posterior = search_->posterior();
  const CommitMask later = range_.graph.Descendants(culprit);
  const std::string revert = "This reverts commit " + ShortHash(range_.hashes[culprit]);
  for (CommitIndex commit = culprit + 1; commit < problem_.tip(); ++commit) {
    const Tally tally = search_->TallyAt(commit);
    if (later[commit] == 0 || tally.crashes > 0) continue;
    if (tally.passes > 0 && posterior.OddsOfBug(posterior.CellOf(culprit), tally) < 0.001) {
      return commit;
    }
    const auto description = brief_.repository.Describe(range_.hashes[commit]);
    if (description.ok() && absl::StrContains(description->message, revert)) return commit;
  }
  return std::nullopt;
}

}  // namespace crashdb
