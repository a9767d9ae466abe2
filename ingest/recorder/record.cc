#include "ingest/recorder/record.h"

#include <algorithm>
#include <optional>

#include "ingest/recorder/filing.h"
#include "schema/bulk.h"
#include "schema/corrections.h"
#include "schema/counts.h"
#include "schema/signer.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

// A log of the batch, and how it stands to what is stored.
struct Placed {
  enum State { kNew, kGrown, kStored, kUnread };

  const Batch::Log* log;
  LogRow row;
  State state = kNew;
  // How many of its first crashes were counted, and then pruned, before it grew.
  int64_t pruned = 0;

  bool IsWritten() const { return state == kNew || state == kGrown; }
  absl::Span<const Batch::Occurrence> NewCrashes() const {
    if (!IsWritten()) return {};
    return absl::MakeSpan(log->crashes).subspan(std::min<size_t>(pruned, log->crashes.size()));
  }
};

absl::StatusOr<std::vector<Placed>> PlaceLogs(Connection& db, const Batch& batch) {
  std::vector<LogIdentity> identities;
  for (const Batch::Log& log : batch.logs()) {
    identities.push_back(log.row.identity);
    for (const Hash128& start : log.starts) identities.emplace_back(log.row.identity.first, start);
  }
  ASSIGN_OR_RETURN(auto stored, FindLogs(db, identities));
  ASSIGN_OR_RETURN(int64_t next_id, NextId(db, "logs"));

  std::vector<Placed> logs;
  for (const Batch::Log& log : batch.logs()) {
    Placed& placed = logs.emplace_back(Placed{&log, log.row});
    if (!log.readable) {
      placed.state = Placed::kUnread;
      continue;
    }
    const auto [same, is_new] = stored.try_emplace(log.row.identity);
    StoredLog before = same->second;
    placed.state = is_new ? Placed::kNew : Placed::kStored;
    for (auto start = log.starts.rbegin();
         placed.state == Placed::kNew && start != log.starts.rend(); ++start) {
      const auto found = stored.find(LogIdentity(log.row.identity.first, *start));
      if (found == stored.end() || found->second.id == 0) continue;
      before = std::exchange(found->second, {});
      placed.state = Placed::kGrown;
      placed.pruned = before.crashes;
    }
    placed.row.id = placed.state == Placed::kNew ? next_id++ : before.id;
    placed.row.run_id = before.run_id;
  }
  return logs;
}

absl::Status StoreRunsAndLogs(Connection& db, const Rules& rules, std::vector<Placed>& logs) {
  std::vector<RunRow> runs;
  for (const Placed& placed : logs) {
    if (placed.state == Placed::kStored) continue;
    runs.push_back(placed.log->run);
    runs.back().id = placed.row.run_id;
    runs.back().passed = placed.row.passed;
  }
  ASSIGN_OR_RETURN(std::vector<int64_t> run_ids, StoreRuns(db, runs, rules));

  std::vector<LogRow> written;
  std::vector<LogRow> again;
  std::vector<LogRow> unread;
  size_t next_run = 0;
  for (Placed& placed : logs) {
    if (placed.state == Placed::kStored) {
      again.push_back(placed.row);
      run_ids.push_back(placed.row.run_id);
    } else {
      placed.row.run_id = run_ids[next_run++];
      (placed.IsWritten() ? written : unread).push_back(placed.row);
    }
  }
  RETURN_IF_ERROR(SaveLogs(db, written));
  RETURN_IF_ERROR(FillOutcomes(db, again));
  written.insert(written.end(), again.begin(), again.end());
  RETURN_IF_ERROR(NoteUnreadLogs(db, unread, written));
  return SettleOutcomes(db, run_ids);
}

// Takes out the crashes that the starts of grown logs had.
absl::StatusOr<std::vector<CrashRow>> TakeReplacedCrashes(Connection& db,
                                                          std::vector<Placed>& logs) {
  absl::flat_hash_map<int64_t, Placed*> grown;
  std::vector<int64_t> ids;
  for (Placed& placed : logs) {
    if (placed.state != Placed::kGrown) continue;
    grown[placed.row.id] = &placed;
    ids.push_back(placed.row.id);
  }
  ASSIGN_OR_RETURN(std::vector<CrashRow> replaced, TakeCrashes(db, ids));
  std::vector<CrashInRun> sightings;
  for (const CrashRow& crash : replaced) {
    Placed& placed = *grown[crash.log_id];
    --placed.pruned;
    sightings.push_back({{crash.signature_id}, placed.row.run_id});
  }
  RETURN_IF_ERROR(RemoveSightings(db, sightings));
  return replaced;
}

// Returns the issues that this opened.
absl::StatusOr<std::vector<IssueId>> StoreCrashes(Connection& db, const Batch& batch,
                                                  std::vector<Placed>& logs) {
  ASSIGN_OR_RETURN(const std::vector<CrashRow> replaced, TakeReplacedCrashes(db, logs));
  std::vector<Batch::Occurrence> crashes;
  for (const Placed& placed : logs) {
    crashes.insert(crashes.end(), placed.NewCrashes().begin(), placed.NewCrashes().end());
  }
  ASSIGN_OR_RETURN(const Filing filing, FileCrashes(db, batch, crashes));

  std::vector<CrashRow> rows;
  std::vector<CrashInRun> sightings;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, IssueId> issue_at_line;
  for (const Placed& placed : logs) {
    for (const Batch::Occurrence& crash : placed.NewCrashes()) {
      const Filed& filed = filing.signatures[crash.signature];
      rows.push_back({placed.row.id, crash.line, filed.signature_id, filing.SpecimenOf(crash)});
      sightings.push_back({filed, placed.row.run_id});
      if (placed.state == Placed::kGrown) issue_at_line[{placed.row.id, crash.line}] = filed.issue;
    }
  }
  RETURN_IF_ERROR(InsertCrashes(db, rows));
  RETURN_IF_ERROR(AddSightings(db, sightings));

  std::vector<std::pair<int64_t, IssueId>> successors;
  successors.reserve(replaced.size());
  for (const CrashRow& crash : replaced) {
    successors.emplace_back(crash.signature_id, issue_at_line[{crash.log_id, crash.line}]);
  }
  RETURN_IF_ERROR(RetireSignatures(db, successors));
  return filing.new_issues;
}

absl::StatusOr<Recorded> Store(Connection& db, Batch& batch) {
  ASSIGN_OR_RETURN(const StoredSigner signer, LoadSigner(db));
  RETURN_IF_ERROR(RequireCurrentSigner(signer));
  if (signer.project_rules != batch.rules().ProjectText()) {
    ASSIGN_OR_RETURN(const Rules rules, ParseRules(signer));
    batch.SignAgain(rules);
  }
  RETURN_IF_ERROR(PreferIndexLookups(db));
  ASSIGN_OR_RETURN(std::vector<Placed> logs, PlaceLogs(db, batch));
  RETURN_IF_ERROR(StoreRunsAndLogs(db, batch.rules(), logs));

  Recorded recorded;
  ASSIGN_OR_RETURN(recorded.new_issues, StoreCrashes(db, batch, logs));
  for (const Placed& placed : logs) {
    recorded.skipped += placed.state == Placed::kStored;
    if (!placed.IsWritten()) continue;
    ++recorded.logs;
    recorded.grown += placed.state == Placed::kGrown;
    recorded.crashes += placed.row.crashes;
    recorded.without_commit += placed.log->run.commit.empty();
    recorded.without_outcome += !placed.row.passed.has_value() && placed.row.crashes == 0;
    recorded.runs.push_back(placed.row.run_id);
  }
  return recorded;
}

}  // namespace

void Recorded::Add(const Recorded& more) {
  logs += more.logs;
  grown += more.grown;
  skipped += more.skipped;
  crashes += more.crashes;
  without_commit += more.without_commit;
  without_outcome += more.without_outcome;
  new_issues.insert(new_issues.end(), more.new_issues.begin(), more.new_issues.end());
  runs.insert(runs.end(), more.runs.begin(), more.runs.end());
}

absl::StatusOr<Recorded> Record(Database& db, Batch batch) {
  std::optional<Recorded> result;
  RETURN_IF_ERROR(db.Retrying([&] {
    return WithWriteLock(db.connection(), [&]() -> absl::Status {
      ASSIGN_OR_RETURN(Recorded recorded, Store(db.connection(), batch));
      // If a second try finds everything stored, only the answer to the first COMMIT was lost. Its
      // new issues are still news.
      if (!result || recorded.logs > 0) result = std::move(recorded);
      return absl::OkStatus();
    });
  }));
  return *std::move(result);
}

}  // namespace crashdb
