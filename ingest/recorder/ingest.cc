#include "ingest/recorder/ingest.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "ingest/recorder/regroup.h"
#include "ingest/source/logs.h"
#include "schema/maintenance.h"
#include "schema/signer.h"
#include "signature/encoding.h"
#include "signature/redact.h"
#include "support/text.h"

namespace crashdb {
namespace {

// A batch that is not full is stored after this long, which bounds what a kill can undo.
constexpr absl::Duration kMaxBatchAge = absl::Seconds(1);

// Writes one batch at a time, in order, on another thread.
class Writer {
 public:
  Writer(Database& db, const Rules& rules) : db_(db), rules_(rules), batch_(rules) {}

  absl::Status Add(Batch::Log log, const std::vector<Crash>& crashes,
                   std::vector<Signing> signings) {
    batch_.Add(std::move(log), crashes, std::move(signings));
    const bool due = absl::Now() - started_ > kMaxBatchAge && !IsBusy();
    return due || batch_.IsFull() ? Flush() : absl::OkStatus();
  }

  absl::StatusOr<Recorded> Finish() {
    if (!batch_.logs().empty()) RETURN_IF_ERROR(Flush());
    RETURN_IF_ERROR(Await());
    return total_;
  }

 private:
  bool IsBusy() const {
    return writing_.valid() &&
           writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

  absl::Status Flush() {
    RETURN_IF_ERROR(Await());
    writing_ =
        std::async(std::launch::async, Record, std::ref(db_), std::exchange(batch_, Batch(rules_)));
    started_ = absl::Now();
    return absl::OkStatus();
  }

  absl::Status Await() {
    if (!writing_.valid()) return absl::OkStatus();
    const absl::StatusOr<Recorded> recorded = writing_.get();
    RETURN_IF_ERROR(WithContext(recorded.status(),
                                absl::StrCat("stopped with ", total_.logs, " new logs stored")));
    total_.Add(*recorded);
    return absl::OkStatus();
  }

  Database& db_;
  Rules rules_;
  Batch batch_;
  absl::Time started_ = absl::Now();
  std::future<absl::StatusOr<Recorded>> writing_;
  Recorded total_;
};

// What the user gave, and else what the log says.
RunRow RunOf(const Given& given, const LogFacts& facts) {
  const auto either = [](const std::string& first, const std::string& second) {
    return first.empty() ? second : first;
  };
  std::string job = Shortened(facts.job, kMaxJobSize);
  if (!given.workflow.empty()) job = absl::StrCat(given.workflow, job.empty() ? "" : " / ", job);
  return {.name = given.run,
          .attempt = given.attempt,
          .job = either(given.job, job),
          .commit = either(given.commit, facts.commit),
          .base = either(given.base, facts.base),
          .branch = either(given.branch, facts.branch),
          .url = given.url,
          .time = given.time.value_or(facts.time.value_or(absl::Now()))};
}

std::optional<bool> Passed(const Given& given, const ScanResult& result) {
  const Outcome outcome = given.outcome == Outcome::kUnknown ? result.facts.outcome : given.outcome;
  if (outcome == Outcome::kFailed) return false;
  // Past a limit, crashes may be missing.
  if (outcome == Outcome::kPassed && result.limit_reached.empty()) return true;
  return std::nullopt;
}

Batch::Log Identify(const ScannedLog& scanned, const Given& given, const IngestOptions& options) {
  Batch::Log log = {.run = RunOf(given, scanned.result.facts),
                    .readable = scanned.status.ok(),
                    .starts = scanned.prefixes};
  // The keys take the commit as it was printed, so that they are the same without a checkout.
  Encoder fields;
  fields.Field(log.run.name);
  fields.Field(log.run.attempt);
  fields.Field(log.run.job);
  fields.Field(log.run.commit);
  const std::string run = fields.Take();
  if (!log.run.name.empty()) log.run.key = HashOf(run);
  log.row = {.identity = {HashOf(run + scanned.name), scanned.content},
             .size = scanned.size,
             .name = Redact(scanned.name),
             .source = Redact(scanned.source),
             .passed = Passed(given, scanned.result)};

  for (std::string* hash : {&log.run.commit, &log.run.base}) {
    if (!hash->empty() && options.complete_hash) *hash = options.complete_hash(*hash);
  }
  return log;
}

// New crashes must be signed like the stored ones, so a release that signs differently regroups.
absl::Status UpgradeSignatures(Connection& db, const IngestOptions& options) {
  ASSIGN_OR_RETURN(const StoredSigner signer, LoadSigner(db));
  if (signer.version >= kSignerVersion) return RequireCurrentSigner(signer);
  options.warn("this release signs crashes differently; signing the stored ones again");
  return Regroup(db, {}).status();
}

}  // namespace

absl::StatusOr<Ingested> Ingest(Database& db, const std::vector<Input>& inputs,
                                const IngestOptions& options) {
  std::vector<std::string> paths;
  std::vector<std::string> runs;
  for (const Input& input : inputs) {
    paths.push_back(input.path);
    runs.push_back(input.given.run);
  }
  Rules rules = Rules::BuiltIn();
  LogSizes sizes;
  RETURN_IF_ERROR(db.Retrying([&]() -> absl::Status {
    RETURN_IF_ERROR(UpgradeSignatures(db.connection(), options));
    ASSIGN_OR_RETURN(rules, LoadRules(db.connection()));
    ASSIGN_OR_RETURN(sizes, LoadLogSizes(db.connection(), runs));
    return absl::OkStatus();
  }));

  ScanOptions scan = {.threads = options.threads, .progress = options.progress};
  scan.prefix_sizes = [&](size_t input, const std::string& name) {
    const auto found = sizes.find(std::pair(runs[input], Redact(name)));
    return found == sizes.end() ? std::vector<uint64_t>() : found->second;
  };

  Ingested ingested;
  Writer writer(db, rules);
  RETURN_IF_ERROR(ScanLogs(paths, rules, scan, [&](ScannedLog scanned) {
    Batch::Log log = Identify(scanned, inputs[scanned.path_index].given, options);
    if (!log.readable) {
      options.warn(scanned.status.message());
      ++ingested.failed;
      // The other logs of its run must not make that run a clean one.
      return log.run.key ? writer.Add(std::move(log), {}, {}) : absl::OkStatus();
    }
    if (!scanned.result.limit_reached.empty()) {
      options.warn(absl::StrCat(scanned.source, ": ", scanned.result.limit_reached));
    }
    return writer.Add(std::move(log), scanned.result.crashes, std::move(scanned.signings));
  }));
  ASSIGN_OR_RETURN(ingested.recorded, writer.Finish());
  VacuumGrownTables(db.connection()).IgnoreError();  // Only the speed of queries depends on it.
  return ingested;
}

}  // namespace crashdb
