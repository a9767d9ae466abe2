#include "bisect/lab/lab.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"

namespace crashdb {
namespace {

// The pauses between the tries double from a tenth of a second, and add up to six seconds.
constexpr int kLauncherTries = 7;

}  // namespace

Lab::Lab(const Project& project, const Reproducer& reproducer, Journal& journal, int jobs)
    : reproducer_(reproducer),
      journal_(journal),
      second_attempt_(!journal.runs().empty() && journal.runs().back().second_attempt) {
  jobs_.reserve(jobs);
  for (int job = 0; job < jobs; ++job) {
    jobs_.emplace_back(project, reproducer, absl::StrCat(journal.TreesFolder(), "/", job));
  }
}

Holdings Lab::Held(const Range& range) const {
  Holdings holdings;
  for (const Job& job : jobs_) {
    std::vector<CommitIndex>& held = holdings.emplace_back();
    for (const std::string& hash : job.Held()) {
      if (const std::optional<CommitIndex> commit = range.Find(hash)) held.push_back(*commit);
    }
  }
  return holdings;
}

absl::Status Lab::Run(const std::vector<Probe>& probes, const Range& range) {
  const bool clean =
      reproducer_.clean || (second_attempt_ && reproducer_.checkout == CheckoutMode::kPrivate);
  const size_t earlier_runs = journal_.runs().size();
  std::vector<std::future<absl::Status>> running;
  for (const Probe& probe : probes) {
    Order order{.commit = range.hashes[probe.commit], .build = probe.build, .clean = clean};
    if (probe.base) {
      order.base = range.hashes[*probe.base];
      for (Job& job : jobs_) {
        if (&job != &jobs_[probe.job]) job.Forget();
      }
    }
    for (const CommitIndex kept : probe.keep) order.keep.push_back(range.hashes[kept]);
    order.log_stem = absl::StrFormat("%s/%04d-%s", journal_.LogFolder(),
                                     earlier_runs + running.size() + 1, ShortHash(order.commit));
    running.push_back(std::async(probes.size() > 1 ? std::launch::async : std::launch::deferred,
                                 &Lab::RunOne, this, probe, order));
  }
  absl::Status status;
  for (std::future<absl::Status>& probe : running) status.Update(probe.get());
  return status;
}

absl::Status Lab::RunOne(const Probe& probe, Order order) {
  std::optional<double> build_seconds;
  for (int tries = 1;; ++tries) {
    if (reproducer_.cancel != nullptr && *reproducer_.cancel) {
      return absl::CancelledError("interrupted");
    }
    ASSIGN_OR_RETURN(RunRecord run, jobs_[probe.job].Run(order));
    run.recheck = probe.recheck;
    run.second_attempt = second_attempt_;
    if (!run.build_seconds) run.build_seconds = build_seconds;
    if (run.stage != RunRecord::kLauncherFailed) return journal_.Append(std::move(run));
    if (tries == kLauncherTries) {
      return absl::UnavailableError(
          absl::StrCat(tries, " times in a row, ", run.QuotedEnding(),
                       "; once it works, the same command goes on from here"));
    }
    build_seconds = run.build_seconds;
    order.build = false;  // If the build went through, it is held now.
    absl::SleepFor(absl::Milliseconds(50 << tries));
  }
}

void Lab::StartOver() {
  second_attempt_ = true;
  for (Job& job : jobs_) job.Forget();
}

}  // namespace crashdb
