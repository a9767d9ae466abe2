// The stored commits, and which of them are the main line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "schema/connection.h"
#include "support/status.h"

namespace crashdb {

struct MainLine {
  std::string ref;     // As given to --main; empty if each checkout's default applies.
  std::string branch;  // Its short name, as runs give it.
  std::optional<int32_t> tip;
};

absl::StatusOr<MainLine> LoadMainLine(Connection& db);
absl::Status SaveMainLine(Connection& db, const MainLine& main);

// Puts commits on the main line or takes them off, and corrects the issues' counts. Each must be
// in the other state.
absl::Status MarkMainLine(Connection& db, absl::Span<const int32_t> commits, bool on);
absl::StatusOr<bool> IsOnMainLine(Connection& db, const std::string& hash);
absl::StatusOr<bool> MainLineHasRuns(Connection& db);

// The packed parents of all commits, in pieces, oldest first.
absl::StatusOr<std::vector<std::string>> LoadGraphPieces(Connection& db);
absl::Status SaveGraphPiece(Connection& db, int32_t first_id, absl::string_view parents);

// Numbers them from `first_id`, and places their runs. `on_main` has one byte for each.
absl::Status AddCommits(Connection& db, int32_t first_id, absl::Span<const std::string> hashes,
                        absl::Span<const uint8_t> on_main);

using CommitIds = absl::flat_hash_map<std::string, int32_t>;
using CommitHashes = absl::flat_hash_map<int32_t, std::string>;

// These leave out what is not stored.
absl::StatusOr<CommitIds> LoadCommitIds(Connection& db, absl::Span<const std::string> hashes);
absl::StatusOr<CommitHashes> LoadCommitHashes(Connection& db, const std::vector<int32_t>& ids);
absl::StatusOr<CommitIds> LoadAllCommitIds(Connection& db);

// Up to two stored hashes that start with the hexadecimal `prefix`.
absl::StatusOr<std::vector<std::string>> CommitsStartingWith(Connection& db,
                                                             const std::string& prefix);

// The commits that runs name and that are not stored.
absl::StatusOr<std::vector<std::string>> UnplacedCommits(Connection& db);

}  // namespace crashdb
