#include "bisect/history/culprits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"
#include "bisect/history/lineage.h"
#include "support/text.h"

namespace crashdb {
namespace {

// The chance of the crash on a commit that lacks the culprit: a wrong grouping, or a second cause.
constexpr double kStrayCrash = 0.001;
constexpr double kStackShare = 0.7;
constexpr double kShareWithoutCi = 0.1;

// Runs off the first-parent line cost a pass over the graph for each 64. Beyond this many, those
// far from the first crash are left out.
constexpr size_t kMostSideRuns = 256;

struct Tally {
  int crashed = 0;
  int clean = 0;

  void Add(const CommitRuns& runs) { Add(Tally{runs.crashed, runs.clean}); }
  void Add(const Tally& other) {
    crashed += other.crashed;
    clean += other.clean;
  }
  friend bool operator==(const Tally&, const Tally&) = default;
};

// Adds to each suspect's tally those of up to 64 `runs` whose commit contains it.
void AddSideRuns(const CommitGraph& graph, absl::Span<const CommitIndex> suspects,
                 absl::Span<const CommitRuns> runs, std::vector<Tally>& tallies) {
  std::vector<uint64_t> contained_in(graph.size());
  for (size_t i = 0; i < runs.size(); ++i) contained_in[runs[i].commit] |= uint64_t{1} << i;
  for (CommitIndex commit = graph.size() - 1; commit >= 0; --commit) {
    for (CommitIndex parent : graph.Parents(commit)) contained_in[parent] |= contained_in[commit];
  }
  uint64_t summed = 0;
  Tally sum;
  for (size_t i = 0; i < suspects.size(); ++i) {
    if (contained_in[suspects[i]] != summed) {
      summed = contained_in[suspects[i]];
      sum = {};
      for (uint64_t bits = summed; bits != 0; bits &= bits - 1) {
        sum.Add(runs[std::countr_zero(bits)]);
      }
    }
    tallies[i].Add(sum);
  }
}

void KeepNearestToFirstCrash(absl::Span<const CommitRuns> all, std::vector<CommitRuns>& side) {
  if (side.size() <= kMostSideRuns) return;
  CommitIndex first_crash = std::ranges::max(all, {}, &CommitRuns::commit).commit;
  for (const CommitRuns& runs : all) {
    if (runs.crashed > 0) first_crash = std::min(first_crash, runs.commit);
  }
  std::ranges::stable_sort(
      side, {}, [&](const CommitRuns& runs) { return std::abs(runs.commit - first_crash); });
  side.resize(kMostSideRuns);
}

// The number of path components at the end that two paths share.
size_t SharedEnding(absl::string_view a, absl::string_view b) {
  const std::vector<absl::string_view> left = absl::StrSplit(a, absl::ByAnyChar("/\\"));
  const std::vector<absl::string_view> right = absl::StrSplit(b, absl::ByAnyChar("/\\"));
  return std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend()).first -
         left.rbegin();
}

}  // namespace

double LogChanceOfRuns(double crashed, double clean) {
  int sign = 0;  // Plain lgamma writes to a global.
  return lgamma_r(crashed + 0.5, &sign) + lgamma_r(clean + 0.5, &sign) -
         lgamma_r(crashed + clean + 1, &sign) - std::log(std::numbers::pi);
}

std::vector<double> LogLikelihoods(const CommitGraph& graph, absl::Span<const CommitIndex> suspects,
                                   absl::Span<const CommitRuns> runs) {
  if (runs.empty()) return std::vector<double>(suspects.size());
  const std::vector<CommitIndex> line =
      graph.FirstParentLine(std::ranges::max(runs, {}, &CommitRuns::commit).commit);
  const std::vector<int32_t> landings = Landings(graph, line);

  // The runs at a place on the line, or later, contain just the commits that landed by then.
  std::vector<Tally> from_place(line.size() + 1);
  std::vector<CommitRuns> side;
  for (const CommitRuns& at : runs) {
    const size_t place = landings[at.commit];
    if (place < line.size() && line[place] == at.commit) {
      from_place[place].Add(at);
    } else {
      side.push_back(at);
    }
  }
  for (size_t place = line.size(); place-- > 0;) from_place[place].Add(from_place[place + 1]);
  std::vector<Tally> tallies(suspects.size());
  for (size_t i = 0; i < suspects.size(); ++i) tallies[i] = from_place[landings[suspects[i]]];

  KeepNearestToFirstCrash(runs, side);
  for (size_t first = 0; first < side.size(); first += 64) {
    AddSideRuns(graph, suspects, absl::MakeConstSpan(side).subspan(first, 64), tallies);
  }
  Tally all = from_place.front();
  for (const CommitRuns& at : side) all.Add(at);

  std::vector<double> logs(suspects.size());
  for (size_t i = 0; i < suspects.size(); ++i) {
    const Tally& tally = tallies[i];
    logs[i] = i > 0 && tally == tallies[i - 1]
                  ? logs[i - 1]
                  : LogChanceOfRuns(tally.crashed, tally.clean) +
                        (all.crashed - tally.crashed) * std::log(kStrayCrash);
  }
  return logs;
}

std::vector<double> StackPrior(const std::vector<bool>& touches_stack) {
  const double all = touches_stack.size();
  const double touching = std::ranges::count(touches_stack, true);
  const double share = touching == 0 ? 0 : std::max(kStackShare, touching / all);
  std::vector<double> prior(touches_stack.size());
  for (size_t i = 0; i < prior.size(); ++i) {
    prior[i] = touches_stack[i] ? share / touching : (1 - share) / (all - touching);
  }
  return prior;
}

std::vector<double> Posterior(std::vector<double> prior, absl::Span<const double> log_likelihoods) {
  if (prior.empty()) return prior;
  const double highest = std::ranges::max(log_likelihoods);
  double factor = 0;
  for (size_t i = 0; i < prior.size(); ++i) {
    if (i == 0 || log_likelihoods[i] != log_likelihoods[i - 1]) {
      factor = std::exp(log_likelihoods[i] - highest);
    }
    prior[i] *= factor;
  }
  const double sum = std::reduce(prior.begin(), prior.end());
  for (double& weight : prior) weight /= sum;
  return prior;
}

std::vector<double> WeighCulprits(const CommitGraph& graph, absl::Span<const CommitIndex> suspects,
                                  absl::Span<const CommitRuns> runs,
                                  const std::vector<bool>& touches_stack) {
  const std::vector<double> prior = StackPrior(touches_stack);
  std::vector<double> weights = Posterior(prior, LogLikelihoods(graph, suspects, runs));
  for (size_t i = 0; i < weights.size(); ++i) {
    weights[i] = std::lerp(weights[i], prior[i], kShareWithoutCi);
  }
  return weights;
}

std::vector<std::string> FilesOnStack(const Trace& trace, const std::vector<std::string>& files) {
  absl::flat_hash_map<absl::string_view, std::vector<const std::string*>> namesakes;
  std::vector<Frame> frames = trace.frames;
  frames.insert(frames.end(), trace.related.begin(), trace.related.end());
  for (const Frame& frame : frames) namesakes.try_emplace(BaseName(frame.file));
  for (const std::string& file : files) {
    if (auto found = namesakes.find(BaseName(file)); found != namesakes.end()) {
      found->second.push_back(&file);
    }
  }
  std::vector<std::string> named;
  for (const Frame& frame : frames) {
    const std::vector<const std::string*>& candidates = namesakes[BaseName(frame.file)];
    size_t longest = 0;
    for (const std::string* file : candidates) {
      longest = std::max(longest, SharedEnding(frame.file, *file));
    }
    for (const std::string* file : candidates) {
      if (SharedEnding(frame.file, *file) == longest) named.push_back(*file);
    }
  }
  std::ranges::sort(named);
  named.erase(std::unique(named.begin(), named.end()), named.end());
  return named;
}

}  // namespace crashdb
