#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ingest/scanner/fold/death.h"
#include "ingest/scanner/scanner.h"

namespace crashdb {

// Follows what a log says of its run: the checkout, the failures and the ending.
class RunTracker {
 public:
  void Add(const Report& report);
  // Takes the run's time from the first stamp in the log's first bytes.
  void ReadStart(absl::string_view head);

  // Whether the CI system itself said so.
  bool JobPassed() const;

  // Sets the result's facts and unexplained failures. `end` is the place of the log's last line.
  void Finish(const std::vector<Death>& crashes, int64_t end, ScanResult& result);

 private:
  struct Event {
    Role role;
    std::string name;
    int64_t line;
    int64_t place;
  };

  void AddFact(const Report& report);
  void AddFailure(const Report& report);
  Outcome Ending(bool crashed, int64_t end) const;
  std::vector<Failure> Unexplained(const std::vector<Death>& crashes) const;

  LogFacts facts_;
  std::string merged_head_;
  std::vector<Event> failures_;
  absl::flat_hash_set<std::string> failed_tests_;
  Event summary_{};        // The summary that counted the most failed tests,
  int summary_count_ = 0;  // and their number.
  Role verdict_ = Role::kJobStarted;
  bool is_job_ = false;  // The log is a CI system's, which has an ending unless it was cut short.
  bool failed_ = false;
  bool error_marked_ = false;
  int64_t passed_at_ = -1;
};

}  // namespace crashdb
