// A bisection's folder: its journal of finished runs, their logs, and the jobs' trees.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "bisect/lab/run_record.h"
#include "support/file.h"

namespace crashdb {

class Journal {
 public:
  // Opens and locks the folder `key` below `root`, and reads the runs of an unfinished bisection.
  // Also removes what other bisections left below `root`: trees at once, journals after two weeks.
  static absl::StatusOr<std::unique_ptr<Journal>> Open(const std::string& root,
                                                       const std::string& key, const Rules& rules);

  // Removes the trees.
  ~Journal();

  // A run keeps its address as others are added.
  const std::deque<RunRecord>& runs() const { return runs_; }
  std::string LogFolder() const { return folder_ + "/logs"; }
  std::string TreesFolder() const { return folder_ + "/trees"; }

  // Several threads may append at once.
  absl::Status Append(RunRecord run);

  // The next Open starts afresh. The logs stay until then.
  void Finish();

 private:
  Journal(std::string folder, Descriptor lock)
      : folder_(std::move(folder)), lock_(std::move(lock)) {}

  std::string folder_;
  Descriptor lock_;
  Descriptor file_;
  std::mutex appending_;
  std::deque<RunRecord> runs_;
};

}  // namespace crashdb
