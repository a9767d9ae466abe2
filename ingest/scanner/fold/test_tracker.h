#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "ingest/scanner/report.h"

namespace crashdb {

// Follows which test a log is in.
class TestTracker {
 public:
  void Add(const Report& report);

  // Gives a death's first report its test, and the certainty that its surroundings call for.
  void Situate(Report& report);

  // Changes whenever a test starts or a process ends.
  int64_t epoch() const { return epoch_; }
  void NextEpoch() { ++epoch_; }

 private:
  struct Section {
    std::string test;
    int64_t place = 0;
    bool reported = false;  // Its exception has been seen, or only captured output is left.
  };

  absl::flat_hash_map<std::string, std::string> running_;  // By stream.
  std::string last_started_;
  Section section_;
  Section just_passed_;
  int64_t epoch_ = 0;
};

}  // namespace crashdb
