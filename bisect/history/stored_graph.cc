#include "bisect/history/stored_graph.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "signature/encoding.h"

namespace crashdb {
namespace {

// Adding a commit rewrites the last piece, so pieces are small. Loading reads all, so they are few.
constexpr CommitIndex kCommitsPerPiece = 1 << 15;

// Most commits have the one before them as their only parent, and those take no room. A piece is
// its end, then for each other commit the number of plain ones before it and its parents, as
// distances back.
std::string Pack(const CommitGraph& graph, CommitIndex first, CommitIndex end) {
  Encoder out;
  out.Field(end);
  int plain = 0;
  for (CommitIndex commit = first; commit < end; ++commit) {
    const absl::Span<const CommitIndex> parents = graph.Parents(commit);
    if (parents.size() == 1 && parents[0] == commit - 1) {
      ++plain;
      continue;
    }
    out.Field(std::exchange(plain, 0));
    out.Field(parents.size());
    for (CommitIndex parent : parents) out.Field(commit - parent);
  }
  out.Field(plain);
  return out.Take();
}

bool Unpack(absl::string_view piece, CommitGraph& graph) {
  Decoder in(piece);
  CommitIndex end = 0;
  in.Field(end);
  std::vector<CommitIndex> parents;
  while (true) {
    int plain = 0;
    in.Field(plain);
    if (plain < 0 || plain > end - graph.size()) return false;
    while (plain-- > 0) graph.Add({graph.size() - 1});
    if (graph.size() == end) return in.Succeeded();
    in.List(parents, [&](CommitIndex& distance) { in.Field(distance); });
    for (CommitIndex& parent : parents) {
      if (parent <= 0 || parent > graph.size()) return false;
      parent = graph.size() - parent;
    }
    graph.Add(parents);
  }
}

}  // namespace

absl::StatusOr<CommitGraph> LoadGraph(Connection& db) {
  ASSIGN_OR_RETURN(const std::vector<std::string> pieces, LoadGraphPieces(db));
  CommitGraph graph;
  for (const std::string& piece : pieces) {
    if (!Unpack(piece, graph)) {
      return absl::DataLossError("the stored commit graph is damaged; restore a backup");
    }
  }
  return graph;
}

absl::Status SaveGraph(Connection& db, const CommitGraph& graph, CommitIndex first) {
  for (first -= first % kCommitsPerPiece; first < graph.size(); first += kCommitsPerPiece) {
    const CommitIndex end = std::min(graph.size(), first + kCommitsPerPiece);
    RETURN_IF_ERROR(SaveGraphPiece(db, first, Pack(graph, first, end)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<CommitLinks>> UnstoredCommits(Connection& db,
                                                         const Repository& repository,
                                                         const std::vector<std::string>& tips) {
  // A night brings few commits, and each is looked up by itself. A long walk loads all hashes.
  constexpr int kMostLookups = 1000;
  int lookups = 0;
  absl::StatusOr<CommitIds> stored;
  const auto is_stored = [&](const std::string& hash) {
    if (lookups > 0 && !stored.ok()) return true;
    if (++lookups < kMostLookups) stored = LoadCommitIds(db, {hash});
    if (lookups == kMostLookups) stored = LoadAllCommitIds(db);
    return !stored.ok() || stored->contains(hash);
  };
  ASSIGN_OR_RETURN(std::vector<CommitLinks> commits, repository.LoadCommits(tips, is_stored));
  if (lookups > 0) RETURN_IF_ERROR(stored.status());
  return commits;
}

absl::StatusOr<Extension> ExtendGraph(Connection& db, const std::vector<CommitLinks>& commits,
                                      const std::vector<std::string>& tips, CommitGraph& graph) {
  // Another writer may have stored any of the commits since they were found.
  absl::flat_hash_set<absl::string_view> named(tips.begin(), tips.end());
  for (const CommitLinks& commit : commits) {
    named.insert(commit.hash);
    named.insert(commit.parents.begin(), commit.parents.end());
  }
  Extension extension;
  if (graph.size() > 0) {
    ASSIGN_OR_RETURN(extension.ids,
                     LoadCommitIds(db, std::vector<std::string>(named.begin(), named.end())));
  }
  std::vector<CommitIndex> parents;
  for (const CommitLinks& commit : commits) {
    if (extension.ids.contains(commit.hash)) continue;
    parents.clear();
    for (const std::string& parent : commit.parents) parents.push_back(extension.ids.at(parent));
    extension.ids[commit.hash] = graph.Add(parents);
    extension.added.push_back(commit.hash);
  }
  return extension;
}

absl::StatusOr<std::string> ResolveCommit(Connection& db, const Repository* repository,
                                          const std::string& revision) {
  absl::StatusOr<std::string> hash = absl::NotFoundError(absl::StrCat(
      "no stored commit is '", revision, "'; run this in a checkout, or name one with --repo"));
  if (repository != nullptr) hash = repository->Resolve(revision);
  if (hash.ok() || revision.size() < 4 || !std::ranges::all_of(revision, absl::ascii_isxdigit)) {
    return hash;
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> stored,
                   CommitsStartingWith(db, absl::AsciiStrToLower(revision)));
  if (stored.size() > 1) {
    return absl::NotFoundError(
        absl::StrCat("several commits start with '", revision, "'; give more digits"));
  }
  return stored.empty() ? hash : stored[0];
}

}  // namespace crashdb
