#include "bisect/planner/testability.h"

#include <algorithm>

namespace crashdb {
namespace {

// Two untestable commits may belong to different stretches. That is looked into until the gaps
// between them are a small part of their cell.
constexpr float kChanceOfTwoStretches = 0.3F;
constexpr int kGapsPerCell = 6;
// A tangle of branches has too many edges to find them all.
constexpr int kMostUntestablePerCell = 60;

struct Nearest {
  int distance = 1 << 28;
  Trial trial = Trial::kUntried;

  void Offer(const Nearest& neighbour) {
    if (neighbour.distance + 1 < distance) *this = {neighbour.distance + 1, neighbour.trial};
  }
};

float ChanceBetween(const Nearest& a, const Nearest& b, int cell_size) {
  const bool a_broken = a.trial == Trial::kUntestable;
  const bool b_broken = b.trial == Trial::kUntestable;
  if (!a_broken && !b_broken) return 1;
  if (a.trial == Trial::kUntried || b.trial == Trial::kUntried) return 0.5F;
  const int gap = a.distance + b.distance;
  const auto part_of_gap = [&](int distance) {
    return static_cast<float>(distance) / static_cast<float>(gap);
  };
  // One stretch ends somewhere in the gap.
  if (a_broken != b_broken) return part_of_gap((a_broken ? a : b).distance);
  if (gap * kGapsPerCell <= cell_size) return 0;
  return kChanceOfTwoStretches * part_of_gap(std::min(a.distance, b.distance));
}

}  // namespace

std::vector<float> EstimateTestability(const CommitGraph& graph, const std::vector<Trial>& trials,
                                       const JointPosterior& posterior) {
  std::vector<float> chances(graph.size(), 1);
  if (std::ranges::find(trials, Trial::kUntestable) == trials.end()) return chances;

  std::vector<Nearest> older(graph.size());
  std::vector<Nearest> newer(graph.size());
  std::vector<int> untestable(posterior.cells().size());
  for (CommitIndex commit = 0; commit < graph.size(); ++commit) {
    if (trials[commit] != Trial::kUntried) older[commit] = newer[commit] = {0, trials[commit]};
    if (trials[commit] == Trial::kUntestable) ++untestable[posterior.CellOf(commit)];
    for (const CommitIndex parent : graph.Parents(commit)) older[commit].Offer(older[parent]);
  }
  for (CommitIndex commit = graph.size() - 1; commit >= 0; --commit) {
    for (const CommitIndex parent : graph.Parents(commit)) newer[parent].Offer(newer[commit]);
    const int cell = posterior.CellOf(commit);
    if (trials[commit] == Trial::kTestable) continue;
    const bool hopeless =
        trials[commit] == Trial::kUntestable || untestable[cell] >= kMostUntestablePerCell;
    chances[commit] =
        hopeless ? 0 : ChanceBetween(older[commit], newer[commit], posterior.cells()[cell].size);
  }
  return chances;
}

}  // namespace crashdb
