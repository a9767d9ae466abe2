#include "bisect/planner/candidates.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

namespace crashdb {
namespace {

constexpr int kBits = 64;  // Samples, and candidates: each is one bit of a word.
constexpr int kQuantiles = 32;
constexpr size_t kNearStretch = 16;

// Gives each sample a bit and passes the bits from parents to children. A commit's count of bits
// then estimates how likely it is to contain the culprit.
std::vector<uint64_t> SamplesContained(const Problem& problem, const JointPosterior& posterior) {
  std::vector<uint64_t> samples(problem.graph.size());
  double cumulative = 1e-9;
  int drawn = 0;
  for (CommitIndex commit = 0; commit < problem.graph.size(); ++commit) {
    uint64_t bits = 0;
    if (!problem.fix || commit != problem.start) cumulative += posterior.Probability(commit);
    for (; drawn < kBits && cumulative * kBits >= drawn + 1; ++drawn) bits |= uint64_t{1} << drawn;
    for (const CommitIndex parent : problem.graph.Parents(commit)) bits |= samples[parent];
    samples[commit] = bits;
  }
  return samples;
}

// For each level of probability, the most testable commit, and of those the oldest.
std::vector<CommitIndex> Quantiles(const std::vector<uint64_t>& samples,
                                   const std::vector<float>& testability) {
  std::vector<CommitIndex> best(kQuantiles + 1, -1);
  int level = 0;
  for (size_t commit = 0; commit < samples.size(); ++commit) {
    if (commit == 0 || samples[commit] != samples[commit - 1]) {
      level = std::popcount(samples[commit]) * kQuantiles / kBits;
    }
    if (level > 0 && (best[level] < 0 || testability[commit] > testability[best[level]])) {
      best[level] = static_cast<CommitIndex>(commit);
    }
  }
  std::erase(best, -1);
  return best;
}

// Next to a long stretch, the commits still worth trying hold too little probability to be
// quantiles.
std::vector<CommitIndex> NearStretch(const JointPosterior& posterior,
                                     const std::vector<float>& testability) {
  std::vector<CommitIndex> members = posterior.Members(posterior.LeadingCell());
  std::erase_if(members, [&](CommitIndex commit) {
    return testability[commit] == 0 || testability[commit] == 1;
  });
  std::vector<CommitIndex> spread(std::min(members.size(), kNearStretch));
  for (size_t i = 0; i < spread.size(); ++i) {
    spread[i] = members[((2 * i) + 1) * members.size() / (2 * spread.size())];
  }
  return spread;
}

// Gives each candidate a bit and passes the bits from children to parents.
void MeasureContained(const Problem& problem, const JointPosterior& posterior,
                      std::vector<Candidate>& candidates) {
  std::vector<uint64_t> holders(problem.graph.size());
  for (size_t i = 0; i < candidates.size(); ++i) holders[candidates[i].commit] = uint64_t{1} << i;
  double share = 0;  // Of a run of commits that have the same cell and holders.
  for (CommitIndex commit = problem.tip(); commit >= 0; --commit) {
    for (const CommitIndex parent : problem.graph.Parents(commit)) {
      holders[parent] |= holders[commit];
    }
    if (!problem.fix || commit != problem.start) share += posterior.Share(commit);
    const int cell = posterior.CellOf(commit);
    if (commit > 0 && holders[commit - 1] == holders[commit] &&
        posterior.CellOf(commit - 1) == cell) {
      continue;
    }
    for (uint64_t bits = holders[commit]; bits != 0; bits &= bits - 1) {
      candidates[std::countr_zero(bits)].contained[cell] += share;
    }
    share = 0;
  }
}

// The entropy of the groups into which `chosen` divide the samples.
double Evenness(const std::vector<const Candidate*>& chosen) {
  std::vector<uint64_t> groups = {~uint64_t{0}};
  for (const Candidate* candidate : chosen) {
    for (size_t i = groups.size(); i-- > 0;) {
      const uint64_t inside = groups[i] & candidate->samples;
      if (inside == 0 || inside == groups[i]) continue;
      groups[i] ^= inside;
      groups.push_back(inside);
    }
  }
  double entropy = 0;
  for (const uint64_t group : groups) {
    const double part = std::popcount(group) / double{kBits};
    entropy -= part * std::log(part);
  }
  return entropy;
}

}  // namespace

std::vector<Candidate> TriedCandidates(const JointPosterior& posterior) {
  std::vector<Candidate> candidates(posterior.tried().size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    candidates[i].commit = posterior.tried()[i];
    candidates[i].contained.reserve(posterior.cells().size());
    for (const JointPosterior::Cell& cell : posterior.cells()) {
      candidates[i].contained.push_back(cell.in_tried[i] ? 1 : 0);
    }
  }
  return candidates;
}

std::vector<Candidate> UntriedCandidates(const Problem& problem, const JointPosterior& posterior,
                                         const std::vector<float>& testability,
                                         const std::vector<CommitIndex>& wanted) {
  const std::vector<uint64_t> samples = SamplesContained(problem, posterior);
  std::vector<Candidate> candidates;
  const auto add = [&](absl::Span<const CommitIndex> commits) {
    for (const CommitIndex commit : commits) {
      if (candidates.size() == kBits || testability[commit] == 0 ||
          std::ranges::count(posterior.tried(), commit) != 0 ||
          std::ranges::count(candidates, commit, &Candidate::commit) != 0) {
        continue;
      }
      candidates.push_back({.commit = commit,
                            .contained = std::vector<double>(posterior.cells().size()),
                            .samples = samples[commit]});
    }
  };
  add(wanted);
  add(Quantiles(samples, testability));
  add(NearStretch(posterior, testability));
  add({posterior.LeadingCommit()});
  add(problem.graph.Parents(posterior.LeadingCommit()));
  MeasureContained(problem, posterior, candidates);
  return candidates;
}

std::vector<CommitIndex> ChooseTogether(const std::vector<Candidate>& candidates,
                                        const std::vector<float>& testability, size_t count) {
  if (candidates.empty()) return {};
  std::vector<const Candidate*> chosen(count);
  for (size_t i = 0; i < count; ++i) {
    const int target = static_cast<int>((i + 1) * kBits / (count + 1));
    chosen[i] = &*std::ranges::min_element(candidates, {}, [&](const Candidate& candidate) {
      return std::abs(std::popcount(candidate.samples) - target);
    });
  }
  // Each in turn gives way to the candidate that adds most to the others, if any adds anything.
  for (size_t turn = 0; turn < count; ++turn) {
    chosen.erase(chosen.begin());
    const double without = Evenness(chosen);
    const Candidate* best = nullptr;
    double best_gain = 1e-9;
    for (const Candidate& candidate : candidates) {
      chosen.push_back(&candidate);
      const double gain = (Evenness(chosen) - without) * testability[candidate.commit];
      chosen.pop_back();
      if (gain <= best_gain) continue;
      best = &candidate;
      best_gain = gain;
    }
    if (best != nullptr) chosen.push_back(best);
  }
  std::vector<CommitIndex> commits(chosen.size());
  std::ranges::transform(chosen, commits.begin(), &Candidate::commit);
  return commits;
}

}  // namespace crashdb
