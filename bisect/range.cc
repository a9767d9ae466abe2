#include "bisect/range.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <queue>

#include "absl/strings/str_cat.h"

namespace crashdb {
namespace {

// How far below the oldest suspect the walk goes on, for the sake of wrong clocks. If it still
// stops too early, some ancestors of the older revision are suspects, which costs only time.
constexpr int64_t kClockSlack = 24 * 3600;

struct Node {
  CommitLinks links;
  bool missing = false;   // Beyond the edge of a shallow clone.
  bool excluded = false;  // An ancestor of the older revision.
  bool expanded = false;
  std::vector<Node*> parents;  // Once expanded.
  CommitIndex index = -1;
};

// Walks back from both revisions, newest first, until only excluded commits are left. libgit2's own
// walk does the same, but fails on a shallow clone.
class Walk {
 public:
  explicit Walk(const Repository& repository) : repository_(repository) {}

  // Returns the tip.
  absl::StatusOr<Node*> Run(const std::string& older, const std::string& tip) {
    ASSIGN_OR_RETURN(Node* const old_node, Reach(older));
    ASSIGN_OR_RETURN(Node* const tip_node, Reach(tip));
    Exclude(old_node);
    bool met_older = false;
    int64_t oldest_suspect = std::numeric_limits<int64_t>::max();
    while (!queue_.empty()) {
      Node* const node = queue_.top().second;
      if (open_suspects_ == 0 && (met_older || tip_node->excluded) &&
          node->links.commit_time < oldest_suspect - kClockSlack) {
        break;
      }
      queue_.pop();
      node->expanded = true;
      if (!node->excluded) {
        --open_suspects_;
        oldest_suspect = std::min(oldest_suspect, node->links.commit_time);
      }
      for (const std::string& hash : node->links.parents) {
        ASSIGN_OR_RETURN(Node* const parent, Reach(hash));
        node->parents.push_back(parent);
        met_older |= parent == old_node;
        if (node->excluded) Exclude(parent);
      }
    }
    return tip_node;
  }

 private:
  absl::StatusOr<Node*> Reach(const std::string& hash) {
    if (const auto found = by_hash_.find(hash); found != by_hash_.end()) return found->second;
    absl::StatusOr<CommitLinks> links = repository_.ReadLinks(hash);
    if (!links.ok() && !absl::IsNotFound(links.status())) return links.status();
    Node& node = nodes_.emplace_back();
    node.missing = !links.ok();
    node.links = std::move(links).value_or(CommitLinks{.hash = hash});
    by_hash_[node.links.hash] = &node;
    queue_.emplace(node.links.commit_time, &node);
    ++open_suspects_;
    return &node;
  }

  void Exclude(Node* first) {
    std::vector<Node*> stack;
    stack.push_back(first);
    while (!stack.empty()) {
      Node* const node = stack.back();
      stack.pop_back();
      if (std::exchange(node->excluded, true)) continue;
      if (!node->expanded) --open_suspects_;
      for (Node* const parent : node->parents) stack.push_back(parent);
    }
  }

  const Repository& repository_;
  std::deque<Node> nodes_;
  absl::flat_hash_map<absl::string_view, Node*> by_hash_;
  std::priority_queue<std::pair<int64_t, Node*>> queue_;
  int64_t open_suspects_ = 0;  // In the queue, and not excluded.
};

// The suspects, parents first, and the roots.
struct Ordered {
  std::vector<Node*> roots;
  std::vector<Node*> suspects;
};

Ordered Order(Node* tip, bool first_parent) {
  Ordered ordered;
  constexpr CommitIndex kSeen = -2;
  std::vector<Node*> path;
  path.push_back(tip);
  while (!path.empty()) {
    Node* const node = path.back();
    if (node->excluded) node->parents.clear();
    while (first_parent && node->parents.size() > 1) node->parents.pop_back();
    std::erase_if(node->parents, [](Node* parent) { return parent->missing && parent->excluded; });
    const auto next = std::ranges::find(node->parents, -1, &Node::index);
    if (next != node->parents.end()) {
      path.push_back(*next);
      continue;
    }
    node->index = kSeen;
    (node->excluded ? ordered.roots : ordered.suspects).push_back(node);
    path.pop_back();
  }
  return ordered;
}

}  // namespace

std::optional<CommitIndex> Range::Find(const std::string& hash) const {
  const auto found = indexes.find(hash);
  return found == indexes.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<Range> LoadRange(const Repository& repository, const std::string& older,
                                const std::string& tip, bool first_parent) {
  Walk walk(repository);
  ASSIGN_OR_RETURN(Node* const tip_node, walk.Run(older, tip));
  const std::string both = absl::StrCat(ShortHash(older), " and ", ShortHash(tip));
  if (older == tip) return absl::InvalidArgumentError("both revisions are the same commit");
  if (tip_node->excluded) {
    return absl::InvalidArgumentError(absl::StrCat(
        ShortHash(tip), " is an ancestor of ", ShortHash(older),
        "; name the older revision first, and add --fix if that is the one that fails"));
  }
  const Ordered ordered = Order(tip_node, first_parent);
  if (std::ranges::any_of(ordered.suspects, &Node::missing) ||
      (ordered.roots.empty() && repository.IsShallow())) {
    return absl::FailedPreconditionError(absl::StrCat(
        "this clone lacks part of the history between ", both, "; run `git fetch --unshallow`"));
  }
  if (ordered.roots.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(both, " share no history",
                                                   first_parent ? " along first parents" : "",
                                                   "; check the revisions"));
  }

  Range range{.roots = static_cast<CommitIndex>(ordered.roots.size())};
  std::vector<CommitIndex> parents;
  for (const std::vector<Node*>* nodes : {&ordered.roots, &ordered.suspects}) {
    for (Node* const node : *nodes) {
      parents.clear();
      for (const Node* parent : node->parents) parents.push_back(parent->index);
      node->index = range.graph.Add(parents);
      range.hashes.push_back(node->links.hash);
      range.indexes[node->links.hash] = node->index;
    }
  }
  const auto time_of = [](const Node* node) { return node->links.commit_time; };
  range.start = range.Find(older).value_or(std::ranges::max(ordered.roots, {}, time_of)->index);
  return range;
}

}  // namespace crashdb
