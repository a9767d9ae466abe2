// Scanned logs that wait to be stored in one transaction.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "schema/logs.h"
#include "schema/runs.h"
#include "schema/traces.h"
#include "signature/sign.h"

namespace crashdb {

// Most crashes are repeats, so each trace, test and signature is held once, and crashes refer to
// them by index.
class Batch {
 public:
  static constexpr int kNoTest = -1;

  struct Occurrence {
    int64_t line = 0;
    int trace = 0;
    int test = kNoTest;
    int signature = 0;
  };

  struct Signed {
    Signature hash;
    std::string title;
    Kind kind = Kind::kUnknown;
    Fingerprint fingerprint;
    Occurrence first;
  };

  struct Log {
    LogRow row;  // Without its ids.
    RunRow run;
    bool readable = true;
    std::vector<Hash128> starts;  // Digests of the prefixes that may be stored, shortest first.
    std::vector<Occurrence> crashes;
  };

  // `rules` are those that the crashes will have been signed with.
  explicit Batch(Rules rules) : rules_(std::move(rules)) {}

  void Add(Log log, const std::vector<Crash>& crashes, std::vector<Signing> signings);

  // For when the rules have changed since the logs were scanned.
  void SignAgain(const Rules& rules);

  // Whether it is large enough. Other ingesters wait while it is stored.
  bool IsFull() const;

  const Rules& rules() const { return rules_; }
  const std::vector<Log>& logs() const { return logs_; }
  const std::vector<TraceRow>& traces() const { return traces_; }
  const std::vector<std::string>& tests() const { return tests_; }
  const std::vector<Signed>& signatures() const { return signatures_; }

 private:
  int AddTrace(const Crash& crash);
  int AddTest(const std::string& name);
  int AddSignature(Signing signing, Kind kind, const Occurrence& occurrence);

  Rules rules_;
  std::vector<Log> logs_;
  std::vector<TraceRow> traces_;
  std::vector<std::string> tests_;
  std::vector<Signed> signatures_;
  absl::flat_hash_map<Hash128, int> trace_indexes_;
  absl::flat_hash_map<std::string, int> test_indexes_;
  absl::flat_hash_map<Signature, int> signature_indexes_;
  size_t crashes_ = 0;
  size_t bytes_ = 0;
};

}  // namespace crashdb
