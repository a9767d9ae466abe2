// Decides which issue a new signature belongs to. Ingest, regroup, looking up a log, similar issues
// and the bisect judge all ask IssueIndex::Match.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "signature/fingerprint.h"

namespace crashdb {

using IssueId = int64_t;

// The few keys under which a fingerprint is indexed and looks for candidates. A fingerprint with
// too little evidence has none: it matches by exact signature only.
std::vector<int64_t> CandidateKeys(const Fingerprint& fingerprint);

// Only this many signatures of each key, the last filed, are candidates. So the cost of a match
// does not grow with the number of issues.
inline constexpr int kCandidatesPerKey = 64;

struct Similar {
  IssueId issue = 0;
  double score = 0;  // From 0 to 1.
};

struct Matched {
  std::optional<IssueId> issue;  // The issue to join, if the evidence is strong.
  std::vector<Similar> similar;  // A few other issues that came near, the nearest first.
};

// The fingerprints of filed signatures. A database need not load them all: the last
// kCandidatesPerKey of each key in question, and the founders of their issues, give the same
// answers.
class IssueIndex {
 public:
  // Adds a signature of `issue`. Call it in the order of filing. An issue's first is its founder.
  void Add(IssueId issue, Fingerprint fingerprint);

  // For a signature that has no issue yet. `except` is left out, to find what is similar to it.
  Matched Match(const Fingerprint& fingerprint, std::optional<IssueId> except = {}) const;

 private:
  struct Member {
    IssueId issue;
    Fingerprint fingerprint;
  };
  std::vector<Member> members_;
  absl::flat_hash_map<int64_t, std::vector<size_t>> members_by_key_;
  absl::flat_hash_map<IssueId, size_t> founders_;
};

}  // namespace crashdb
