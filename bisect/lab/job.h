// One place to build and run in.
//
// A flaky crash needs runs on both sides of the culprit in turn, and building each time would cost
// more than everything else. So before a job moves on, it may copy its tree aside as a spare. A
// spare is renamed back to be run: absolute paths in the build stay true, and every build is
// incremental.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/lab/project.h"
#include "bisect/lab/run_record.h"
#include "bisect/lab/work_tree.h"

namespace crashdb {

// A Probe, with hashes.
struct Order {
  std::string commit;
  bool build = false;
  std::vector<std::string> keep;
  std::string base;      // May be empty.
  bool clean = false;    // Remove build products first.
  std::string log_stem;  // The start of the path of each log.
};

class Job {
 public:
  // `folder` is the job's own, and need not exist.
  Job(const Project& project, const Reproducer& reproducer, std::string folder);

  // The commits that can be run without a build, the newest build first.
  std::vector<std::string> Held() const;

  // Builds the commit if that is ordered or it is not held, and runs it once. What goes wrong with
  // the commit is in the record; an error ends the bisection.
  absl::StatusOr<RunRecord> Run(const Order& order);

  // Forgets all builds. The next is still incremental.
  void Forget() { KeepOnly({}); }

 private:
  struct Build {
    std::string commit;
    bool on_leftovers = false;
  };

  std::string SparePath(const std::string& commit) const;
  bool Restore(const std::string& commit);
  void KeepOnly(const std::vector<std::string>& commits);
  absl::Status Prepare(const Order& order, RunRecord& record);
  absl::Status Execute(const Order& order, bool is_build, RunRecord& record) const;
  void NoteMissingFile(RunRecord& record) const;

  const Project& project_;
  const Reproducer& reproducer_;
  std::string folder_;
  std::optional<WorkTree> tree_;  // None with --no-checkout.
  std::optional<Build> current_;
  std::vector<Build> spares_;
  std::string newest_build_;
};

}  // namespace crashdb
