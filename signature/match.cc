#include "signature/match.h"

#include <algorithm>
#include <map>
#include <span>

#include "signature/similarity.h"

namespace crashdb {
namespace {

constexpr size_t kMaxKeys = 4;
constexpr size_t kMaxSimilar = 5;
constexpr double kWorthShowing = 0.3;
// A newcomer must resemble the issue's founder too, or a chain of small steps would lead anywhere.
constexpr double kFounderFloor = 0.35;
// Evidence that fits two issues about equally is evidence for neither.
constexpr double kMargin = 0.02;

struct Standing {
  double nearest = 0;
  bool conflict = false;
};

}  // namespace

std::vector<int64_t> CandidateKeys(const Fingerprint& fingerprint) {
  const std::vector<Fingerprint::Frame>& frames = fingerprint.frames;
  std::vector<int64_t> keys;
  const auto add = [&](int64_t key) {
    if (keys.size() < kMaxKeys && std::ranges::count(keys, key) == 0) keys.push_back(key);
  };
  // Two adjacent page offsets are what a stripped stack shares with a symbolized one of its build.
  if (!fingerprint.unordered && frames.size() >= 2 && frames[0].page_offset >= 0 &&
      frames[1].page_offset >= 0) {
    add(-1 - (frames[0].page_offset * 4096 + frames[1].page_offset));
  }
  // Another build of a stripped library has only the module in common.
  const auto own = std::ranges::find(frames, false, &Fingerprint::Frame::helper);
  if (own != frames.end() && own->name == 0 && own->module != 0) add(own->module);
  size_t blamable = 0;
  for (const Fingerprint::Frame& frame : frames) {
    if (frame.name == 0 || (frame.helper && &frame != &frames.front())) continue;
    add(frame.name);
    if (!frame.helper && ++blamable == 2 && !fingerprint.unordered) break;
  }
  return keys;
}

void IssueIndex::Add(IssueId issue, Fingerprint fingerprint) {
  founders_.try_emplace(issue, members_.size());
  for (const int64_t key : CandidateKeys(fingerprint)) {
    members_by_key_[key].push_back(members_.size());
  }
  members_.push_back({issue, std::move(fingerprint)});
}

Matched IssueIndex::Match(const Fingerprint& fingerprint, std::optional<IssueId> except) const {
  std::vector<size_t> candidates;
  for (const int64_t key : CandidateKeys(fingerprint)) {
    const auto found = members_by_key_.find(key);
    if (found == members_by_key_.end()) continue;
    const std::vector<size_t>& members = found->second;
    const size_t count = std::min<size_t>(members.size(), kCandidatesPerKey);
    candidates.insert(candidates.end(), members.end() - count, members.end());
  }
  std::ranges::sort(candidates);
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());

  std::map<IssueId, Standing> standings;
  for (const size_t candidate : candidates) {
    const Member& member = members_[candidate];
    if (member.issue == except) continue;
    Standing& standing = standings[member.issue];
    standing.nearest = std::max(standing.nearest, Similarity(fingerprint, member.fingerprint));
    standing.conflict = standing.conflict || Conflict(fingerprint, member.fingerprint);
  }

  Matched matched;
  std::vector<Similar> joinable;
  for (const auto& [issue, standing] : standings) {
    if (standing.nearest < kWorthShowing) continue;
    matched.similar.push_back({issue, standing.nearest});
    const Fingerprint& founder = members_[founders_.at(issue)].fingerprint;
    if (standing.nearest >= kStrongEvidence && !standing.conflict &&
        !Conflict(fingerprint, founder) && Similarity(fingerprint, founder) >= kFounderFloor) {
      joinable.push_back(matched.similar.back());
    }
  }
  std::ranges::stable_sort(joinable, std::greater(), &Similar::score);
  if (joinable.size() == 1 ||
      (joinable.size() > 1 && joinable[0].score - joinable[1].score >= kMargin)) {
    matched.issue = joinable[0].issue;
  }
  std::erase_if(matched.similar, [&](const Similar& near) { return near.issue == matched.issue; });
  std::ranges::stable_sort(matched.similar, std::greater(), &Similar::score);
  matched.similar.resize(std::min(matched.similar.size(), kMaxSimilar));
  return matched;
}

}  // namespace crashdb
