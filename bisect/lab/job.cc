#include "bisect/lab/job.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "bisect/lab/files.h"
#include "bisect/lab/launch.h"
#include "signature/redact.h"
#include "support/text.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

double SecondsSince(absl::Time start) {
  return std::max(0.0, absl::ToDoubleSeconds(absl::Now() - start));
}

// A spare must leave room for the builds, and for everyone else on the disk.
bool HasRoomForCopy(const std::string& path) {
  const std::string usage = RunAndCapture({.argv = {"du", "-sk", "--", path}}).value_or("");
  uintmax_t kilobytes = 0;
  std::error_code error;
  return absl::SimpleAtoi(usage.substr(0, usage.find('\t')), &kilobytes) &&
         fs::space(path, error).available / 1024 > 4 * kilobytes;
}

}  // namespace

Job::Job(const Project& project, const Reproducer& reproducer, std::string folder)
    : project_(project), reproducer_(reproducer), folder_(std::move(folder)) {
  if (reproducer.checkout == CheckoutMode::kInPlace) {
    tree_.emplace(project, project.top, reproducer.cancel);
  } else if (reproducer.checkout == CheckoutMode::kPrivate) {
    // Some builds take the project's name from its folder.
    const absl::string_view name = project.top.empty() ? "tree" : BaseName(project.top);
    tree_.emplace(project, absl::StrCat(folder_, "/", name), reproducer.cancel);
  }
}

std::vector<std::string> Job::Held() const {
  std::vector<std::string> held;
  if (current_) held.push_back(current_->commit);
  for (const Build& spare : spares_) {
    held.insert(spare.commit == newest_build_ ? held.begin() : held.end(), spare.commit);
  }
  return held;
}

std::string Job::SparePath(const std::string& commit) const {
  return absl::StrCat(folder_, "/spare-", commit);
}

// Makes `commit` the current build, if it is held.
bool Job::Restore(const std::string& commit) {
  if (current_ && current_->commit == commit) return true;
  const auto spare = std::ranges::find(spares_, commit, &Build::commit);
  if (spare == spares_.end()) return false;
  const Build wanted = std::move(*spare);
  spares_.erase(spare);
  std::error_code error;
  if (current_) {
    fs::rename(tree_->path(), SparePath(current_->commit), error);
    if (!error) spares_.push_back(*current_);
  }
  RemoveTree(tree_->path());
  fs::rename(SparePath(commit), tree_->path(), error);
  current_ = error ? std::nullopt : std::optional(wanted);
  return current_.has_value();
}

void Job::KeepOnly(const std::vector<std::string>& commits) {
  const auto wanted = [&](const Build& build) {
    return std::ranges::count(commits, build.commit) != 0;
  };
  std::erase_if(spares_, [&](const Build& spare) {
    if (!wanted(spare)) RemoveTree(SparePath(spare.commit));
    return !wanted(spare);
  });
  if (current_ && wanted(*current_) && HasRoomForCopy(tree_->path())) {
    const std::string copy = SparePath(current_->commit);
    const ProcessOptions cp{.argv = {"cp", "-a", "--reflink=auto", "--", tree_->path(), copy},
                            .cancel = reproducer_.cancel};
    if (RunAndCapture(cp).ok()) {
      spares_.push_back(*current_);
    } else {
      RemoveTree(copy);
    }
  }
  current_.reset();
}

absl::Status Job::Prepare(const Order& order, RunRecord& record) {
  if (!order.base.empty()) Restore(order.base);
  KeepOnly(order.keep);
  newest_build_ = order.commit;
  record.on_leftovers =
      !order.clean && (tree_ ? tree_->HasLeftovers() : !reproducer_.build.empty());
  if (tree_) RETURN_IF_ERROR(tree_->CheckOut(order.commit, order.clean));
  if (!reproducer_.build.empty()) {
    RETURN_IF_ERROR(Execute(order, /*is_build=*/true, record));
    if (record.stage == RunRecord::kLauncherFailed) return absl::OkStatus();
    if (!record.Succeeded()) {
      record.stage = RunRecord::kBuildFailed;
      return absl::OkStatus();
    }
  }
  if (tree_ && (!reproducer_.build.empty() || !project_.kept.empty())) {
    RETURN_IF_ERROR(tree_->Mark());
  }
  current_ = {order.commit, record.on_leftovers};
  return absl::OkStatus();
}

absl::Status Job::Execute(const Order& order, bool is_build, RunRecord& record) const {
  std::error_code error;
  Invocation invocation{.argv = is_build ? std::vector<std::string>{"sh", "-c", reproducer_.build}
                                         : reproducer_.command,
                        .folder = fs::current_path(error),
                        .is_build = is_build,
                        .log = order.log_stem + (is_build ? "-build.log" : ".log")};
  if (tree_) {
    invocation.folder =
        absl::StrCat(tree_->path(), project_.subfolder.empty() ? "" : "/", project_.subfolder);
    invocation.env = WithoutGitLocation();
    invocation.env["CRASHDB_WORKTREE"] = tree_->path();
    invocation.env["PWD"] = invocation.folder;
  }
  invocation.env["CRASHDB_COMMIT"] = order.commit;
  return Launch(invocation, reproducer_, record);
}

// `python new_test.py` starts well enough where the test does not exist yet, but its failure there
// says nothing about the bug.
void Job::NoteMissingFile(RunRecord& record) const {
  if (record.Succeeded() || !record.crashes.empty()) return;
  for (const std::string& file : project_.command_files) {
    std::error_code error;
    if (fs::exists(fs::path(tree_->path()) / file, error)) continue;
    const std::string typed = project_.AsTyped(file);
    record.stage = RunRecord::kCannotStart;
    record.last_line =
        absl::StrCat(typed, " is not in this commit; add --keep ", ShellQuote(typed));
  }
}

absl::StatusOr<RunRecord> Job::Run(const Order& order) {
  RunRecord record{.commit = order.commit};
  if (!order.build && Restore(order.commit) && (!tree_ || tree_->Undo().ok())) {
    record.on_leftovers = current_->on_leftovers;
    record.used_spare = order.commit != newest_build_;
  } else {
    const absl::Time start = absl::Now();
    absl::Status prepared = Prepare(order, record);
    if (absl::IsCancelled(prepared)) return prepared;
    record.build_seconds = SecondsSince(start);
    if (!prepared.ok()) {
      record.stage = RunRecord::kCheckoutFailed;
      record.last_line = Shortened(Redact(prepared.message()), 400);
      absl::RemoveExtraAsciiWhitespace(&record.last_line);
      std::ranges::replace_if(record.last_line, absl::ascii_isspace, ' ');
    }
    if (!current_) return record;
  }
  const absl::Time start = absl::Now();
  RETURN_IF_ERROR(Execute(order, /*is_build=*/false, record));
  if (record.stage == RunRecord::kRan) record.run_seconds = SecondsSince(start);
  if (record.stage != RunRecord::kLauncherFailed) NoteMissingFile(record);
  return record;
}

}  // namespace crashdb
