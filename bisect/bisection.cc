#include "bisect/bisection.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "bisect/findings.h"
#include "bisect/inquiry.h"
#include "bisect/lab/borrowed_checkout.h"
#include "bisect/lab/files.h"
#include "bisect/lab/lab.h"
#include "bisect/progress.h"
#include "support/hash.h"

namespace crashdb {
namespace {

// Names the journal. It covers all that could change what a run does or means, and nothing that
// only steers the search, so that a bisection can go on with more jobs or a larger budget.
std::string JournalKey(const Brief& brief) {
  const Project& project = brief.project;
  const BisectOptions& options = brief.options;
  const Reproducer& reproducer = options.reproducer;
  const std::vector<std::string> fields = {
      project.git_dir,
      project.subfolder,
      project.reproducer_digest,
      brief.hunt.failing_end,
      brief.hunt.passing_end,
      brief.hunt.issue.empty() ? "" : brief.hunt.issue.front().signing.signature.Hex(),
      ShellJoin(reproducer.command),
      ShellJoin(project.kept),
      reproducer.build,
      reproducer.launcher,
      reproducer.rules.ProjectText(),
      absl::FormatDuration(reproducer.timeout),
      absl::FormatDuration(reproducer.build_timeout),
      absl::StrJoin({kSignerVersion, static_cast<int>(reproducer.checkout), int{reproducer.clean}},
                    ",")};
  return HashOf(ShellJoin(fields)).Hex().substr(0, 16);
}

class Bisection {
 public:
  Bisection(const Brief& brief, Journal& journal, const BisectListener& listener)
      : brief_(brief),
        journal_(journal),
        listener_(listener),
        lab_(brief.project, brief.options.reproducer, journal, brief.options.limits.jobs) {}

  absl::StatusOr<BisectResult> Run(std::unique_ptr<Inquiry> inquiry) {
    Announce(inquiry->range());
    ASSIGN_OR_RETURN(Conclusion conclusion, Solve(*inquiry));
    RETURN_IF_ERROR(FollowToLatestEdge(inquiry, conclusion));

    if (lab_.second_attempt() && conclusion.status == Conclusion::kFound) {
      notes_.push_back(absl::StrCat(
          "The first attempt was misled, by stale build products or by a change of the machine. ",
          "This is the result of a second",
          brief_.options.reproducer.checkout == CheckoutMode::kPrivate ? ", made as with --clean."
                                                                       : "."));
    }
    ASSIGN_OR_RETURN(BisectResult result, DescribeFindings(brief_, *inquiry, conclusion));
    result.notes.insert(result.notes.end(), notes_.begin(), notes_.end());
    result.runs = CountRuns();
    result.builds = CountBuilds();
    result.logs = journal_.LogFolder();
    if (conclusion.status != Conclusion::kOutOfRuns) journal_.Finish();
    return result;
  }

 private:
  void Note(const std::string& text) const {
    if (listener_.on_note) listener_.on_note(text);
  }

  void Announce(const Range& range) const {
    if (range.hashes[range.start] != brief_.older) {
      Note(absl::StrCat(ShortHash(brief_.older), " is not on the way to ",
                        ShortHash(range.hashes.back()), "; starting from ",
                        ShortHash(range.hashes[range.start]), ", which both contain"));
    }
    for (const std::string& file : brief_.project.edited_command_files) {
      Note(absl::StrCat("each commit runs its own ", file, "; to use your edited one, add --keep"));
    }
    if (!journal_.runs().empty()) {
      Note(absl::StrCat("going on after probe ", journal_.runs().size(),
                        " of an unfinished bisection"));
    }
  }

  int CountRuns() const {
    return static_cast<int>(std::ranges::count_if(
        journal_.runs(), [](const RunRecord& run) { return run.run_seconds.has_value(); }));
  }

  int CountBuilds() const {
    return static_cast<int>(std::ranges::count_if(journal_.runs(), [&](const RunRecord& run) {
      return run.build_seconds && run.stage != RunRecord::kCheckoutFailed &&
             !brief_.options.reproducer.build.empty();
    }));
  }

  void Update(Inquiry& inquiry) const {
    std::vector<const RunRecord*> runs;
    for (const RunRecord& run : journal_.runs()) {
      if (run.second_attempt == lab_.second_attempt()) runs.push_back(&run);
    }
    inquiry.Update(runs, CountRuns());
  }

  // Whether another commit's build products may be why the passing end crashed.
  bool PassingEndCouldBeStale(const Inquiry& inquiry) const {
    return brief_.options.reproducer.checkout == CheckoutMode::kPrivate &&
           std::ranges::any_of(inquiry.judged(), [&](const Inquiry::Judged& judged) {
             return judged.run->commit == brief_.hunt.passing_end && judged.run->on_leftovers;
           });
  }

  // Starts over once, if the runs are not to be trusted.
  absl::StatusOr<Conclusion> Solve(Inquiry& inquiry) {
    ASSIGN_OR_RETURN(Conclusion conclusion, Pursue(inquiry));
    if (lab_.second_attempt()) return conclusion;
    if (conclusion.status == Conclusion::kUnsteady) {
      Note("the leading suspect did not behave the same way again; starting over");
    } else if (conclusion.status == Conclusion::kNoChange && PassingEndCouldBeStale(inquiry)) {
      Note("both ends fail; trying again in a clean work tree");
    } else {
      return conclusion;
    }
    lab_.StartOver();
    return Pursue(inquiry);
  }

  // Probes until the search concludes.
  absl::StatusOr<Conclusion> Pursue(Inquiry& inquiry) {
    Update(inquiry);
    while (true) {
      const Step step = inquiry.search().Next(lab_.Held(inquiry.range()));
      if (step.conclusion) {
        if (step.conclusion->status != Conclusion::kOlderBug) return *step.conclusion;
        inquiry.ExcludeOlderBranches();
        Update(inquiry);
        continue;
      }
      if (listener_.on_round) {
        BisectProgress progress = DescribeProgress(brief_, inquiry, step.probes);
        progress.runs = CountRuns();
        progress.builds = CountBuilds();
        listener_.on_round(progress);
      }
      const size_t earlier = journal_.runs().size();
      RETURN_IF_ERROR(lab_.Run(step.probes, inquiry.range()));
      Update(inquiry);
      for (size_t i = earlier; i < journal_.runs().size() && listener_.on_run; ++i) {
        listener_.on_run(journal_.runs()[i], inquiry.judge().Weigh(journal_.runs()[i]));
      }
      const std::string target = inquiry.judge().TargetName();
      if (std::exchange(target_, target) != target && !target.empty()) {
        Note("looking for " + target);
      }
    }
  }

  // A crash may come, go and come back. What matters at the tip is the last time that it came.
  absl::Status FollowToLatestEdge(std::unique_ptr<Inquiry>& inquiry, Conclusion& conclusion) {
    while (!brief_.options.fix) {
      const bool found = conclusion.status == Conclusion::kFound;
      std::optional<CommitIndex> gap;
      if (found) gap = inquiry->FindGap(conclusion.candidates.front());
      if (conclusion.status == Conclusion::kGap) gap = conclusion.candidates.back();
      if (!gap) break;
      const std::vector<std::string>& hashes = inquiry->range().hashes;
      const std::string came =
          absl::StrCat(found ? "with " : "by ", ShortHash(hashes[conclusion.candidates.front()]));
      const std::string gone = ShortHash(hashes[*gap]);
      Note(absl::StrCat("the crash came ", came, " but may be gone at ", gone,
                        "; looking for a later cause"));
      ASSIGN_OR_RETURN(Range range, LoadRange(brief_.repository, hashes[*gap], hashes.back(),
                                              brief_.options.first_parent));
      std::unique_ptr<Inquiry> later = std::make_unique<Inquiry>(brief_, std::move(range));
      ASSIGN_OR_RETURN(const Conclusion later_conclusion, Solve(*later));
      if (later_conclusion.status == Conclusion::kNoChange) {
        notes_.push_back(
            absl::StrCat("The crash seemed to be gone at ", gone, ", but is there too."));
        if (found) break;
        ASSIGN_OR_RETURN(conclusion, Solve(*inquiry));
        continue;
      }
      notes_.push_back(
          absl::StrCat("The crash also came earlier, ", came, ", and went by ", gone, "."));
      inquiry = std::move(later);
      conclusion = later_conclusion;
    }
    return absl::OkStatus();
  }

  const Brief& brief_;
  Journal& journal_;
  const BisectListener& listener_;
  Lab lab_;
  std::string target_;  // As last announced.
  std::vector<std::string> notes_;
};

absl::StatusOr<Brief> MakeBrief(const Repository& repository, const BisectOptions& options,
                                const Project& project, const std::string& older,
                                const Range& range) {
  Brief brief{.repository = repository,
              .options = options,
              .project = project,
              .older = older,
              .hunt = {.failing_end = range.hashes.back(),
                       .passing_end = range.hashes[range.start],
                       .any_failure = options.any_failure}};
  if (options.fix) std::swap(brief.hunt.failing_end, brief.hunt.passing_end);
  for (const Crash& crash : options.issue ? options.issue->crashes : std::vector<Crash>()) {
    brief.hunt.issue.push_back({crash, Sign(crash.trace, crash.test, options.reproducer.rules)});
  }
  for (const std::string& path : options.paths) {
    ASSIGN_OR_RETURN(const std::string from_top, project.FromTop(path));
    if (!from_top.empty()) brief.paths.push_back(from_top);
  }
  return brief;
}

}  // namespace

absl::StatusOr<BisectResult> Bisect(const Repository& repository, const BisectOptions& options,
                                    const BisectListener& listener) {
  RETURN_IF_ERROR(BorrowedCheckout::Recover(repository));
  ASSIGN_OR_RETURN(const std::string older, repository.Resolve(options.older));
  ASSIGN_OR_RETURN(const std::string newer, repository.Resolve(options.newer));
  ASSIGN_OR_RETURN(Range range, LoadRange(repository, older, newer, options.first_parent));
  ASSIGN_OR_RETURN(Project project, ReadProject(repository, options.reproducer));
  ASSIGN_OR_RETURN(const Brief brief, MakeBrief(repository, options, project, older, range));
  auto inquiry = std::make_unique<Inquiry>(brief, std::move(range));
  if (inquiry->misses_paths()) {
    return absl::InvalidArgumentError(
        "no commit in the range changes a --path; name a file or a folder, with no wildcard");
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Journal> journal,
                   Journal::Open(options.work_folder, JournalKey(brief), options.reproducer.rules));
  std::unique_ptr<BorrowedCheckout> borrowed;
  if (options.reproducer.checkout == CheckoutMode::kInPlace) {
    ASSIGN_OR_RETURN(borrowed, BorrowedCheckout::Borrow(project));
  } else if (options.reproducer.checkout == CheckoutMode::kPrivate) {
    project.snapshot = journal->TreesFolder() + "/snapshot";
    RETURN_IF_ERROR(CopyUsersFiles(project, project.top, project.snapshot));
  }

  absl::StatusOr<BisectResult> result =
      Bisection(brief, *journal, listener).Run(std::move(inquiry));
  if (borrowed) {
    const absl::Status returned = borrowed->Return();
    if (!result.ok()) RETURN_IF_ERROR(returned);
    if (listener.on_note) {
      listener.on_note(
          returned.ok() ? "your checkout is restored, but its build products are stale: build again"
                        : std::string(returned.message()));
    }
  }
  return result;
}

}  // namespace crashdb
