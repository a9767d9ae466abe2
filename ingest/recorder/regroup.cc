#include "ingest/recorder/regroup.h"

#include <algorithm>
#include <numeric>

#include "absl/time/clock.h"
#include "schema/runs.h"
#include "schema/signer.h"
#include "schema/transaction.h"

namespace crashdb {
namespace {

constexpr size_t kUsagesPerPage = 2000;

// Signs the usages in `page`, which is sorted by trace.
absl::Status SignPage(Connection& db, const Grouping& grouping, absl::Span<const size_t> page,
                      const Rules& rules, NewSignings& signings) {
  std::vector<int64_t> trace_ids;
  std::vector<int64_t> test_ids;
  for (const size_t usage : page) {
    trace_ids.push_back(grouping.usages[usage].specimen.trace_id);
    test_ids.push_back(grouping.usages[usage].specimen.test_id);
  }
  ASSIGN_OR_RETURN(const auto traces, LoadTraces(db, trace_ids));
  ASSIGN_OR_RETURN(auto tests, LoadTests(db, test_ids));

  int64_t signed_for_any_test = 0;
  for (size_t i = 0; i < page.size(); ++i) {
    if (trace_ids[i] != signed_for_any_test) {
      const auto trace = traces.find(trace_ids[i]);
      if (trace == traces.end()) return absl::DataLossError("a trace is missing; restore a backup");
      Signing signing = Sign(trace->second, tests[test_ids[i]], rules);
      if (!signing.depends_on_test) signed_for_any_test = trace_ids[i];
      signings.entries.push_back({signing.signature, std::move(signing.title), trace->second.kind,
                                  std::move(signing.fingerprint)});
    }
    signings.entry_of_usage[page[i]] = signings.entries.size() - 1;
  }
  return absl::OkStatus();
}

absl::StatusOr<NewSignings> SignAll(Connection& db, const Grouping& grouping, const Rules& rules,
                                    const RegroupOptions& options) {
  std::vector<size_t> by_trace(grouping.usages.size());
  std::iota(by_trace.begin(), by_trace.end(), 0);
  std::ranges::sort(by_trace, {}, [&](size_t usage) { return grouping.usages[usage].specimen; });
  uint64_t total = 0;
  for (const Usage& usage : grouping.usages) total += usage.crashes;

  NewSignings signings = {.entry_of_usage = std::vector<size_t>(by_trace.size())};
  uint64_t done = 0;
  for (size_t start = 0; start < by_trace.size(); start += kUsagesPerPage) {
    const auto page = absl::MakeConstSpan(by_trace).subspan(start, kUsagesPerPage);
    RETURN_IF_ERROR(SignPage(db, grouping, page, rules, signings));
    for (const size_t usage : page) done += grouping.usages[usage].crashes;
    if (options.progress) options.progress(done, total);
  }
  return signings;
}

absl::StatusOr<RegroupPlan> PlanAndApply(Connection& db, const RegroupOptions& options) {
  ASSIGN_OR_RETURN(const StoredSigner signer, LoadSigner(db));
  if (signer.version > kSignerVersion) return RequireCurrentSigner(signer);
  ASSIGN_OR_RETURN(const Rules rules, options.rules ? *options.rules : ParseRules(signer));
  ASSIGN_OR_RETURN(const Grouping grouping, LoadGrouping(db));
  ASSIGN_OR_RETURN(const NewSignings signings, SignAll(db, grouping, rules, options));

  absl::Time last_sign_of_life = absl::Now();
  RegroupPlan plan = PlanRegroup(grouping, signings, [&] {
    if (absl::Now() - last_sign_of_life < absl::Seconds(1)) return;
    KeepAlive(db).IgnoreError();  // The next statement would fail too.
    last_sign_of_life = absl::Now();
  });
  if (options.dry_run) return plan;
  RETURN_IF_ERROR(SaveSigner(db, rules));
  RETURN_IF_ERROR(PoolJobs(db, rules));
  RETURN_IF_ERROR(ChangeGrouping(db, plan.change));
  return plan;
}

}  // namespace

absl::StatusOr<RegroupPlan> Regroup(Connection& db, const RegroupOptions& options) {
  RegroupPlan plan;
  const auto body = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(plan, PlanAndApply(db, options));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(options.dry_run ? WithSnapshot(db, body) : WithWriteLock(db, body));
  return plan;
}

}  // namespace crashdb
