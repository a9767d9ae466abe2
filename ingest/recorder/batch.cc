#include "ingest/recorder/batch.h"

namespace crashdb {
namespace {

// Each is about a second of the database's time.
constexpr size_t kMaxLogs = 10'000;
constexpr size_t kMaxCrashes = 60'000;
constexpr size_t kMaxBytes = 16 << 20;

}  // namespace

void Batch::Add(Log log, const std::vector<Crash>& crashes, std::vector<Signing> signings) {
  for (size_t i = 0; i < crashes.size(); ++i) {
    Occurrence occurrence = {crashes[i].line, AddTrace(crashes[i]), AddTest(crashes[i].test)};
    occurrence.signature = AddSignature(std::move(signings[i]), crashes[i].trace.kind, occurrence);
    log.crashes.push_back(occurrence);
  }
  log.row.crashes = static_cast<int64_t>(crashes.size());
  crashes_ += crashes.size();
  logs_.push_back(std::move(log));
}

void Batch::SignAgain(const Rules& rules) {
  rules_ = rules;
  signatures_.clear();
  signature_indexes_.clear();
  for (Log& log : logs_) {
    for (Occurrence& crash : log.crashes) {
      const Trace trace = *DecodeTrace(traces_[crash.trace].encoded);
      const std::string test = crash.test == kNoTest ? "" : tests_[crash.test];
      crash.signature = AddSignature(Sign(trace, test, rules_), trace.kind, crash);
    }
  }
}

bool Batch::IsFull() const {
  return logs_.size() >= kMaxLogs || crashes_ >= kMaxCrashes || bytes_ >= kMaxBytes;
}

int Batch::AddTrace(const Crash& crash) {
  std::string encoded = EncodeTrace(crash.trace);
  const auto [entry, added] = trace_indexes_.emplace(HashOf(encoded), traces_.size());
  if (added) {
    bytes_ += encoded.size() + crash.excerpt.size();
    traces_.push_back({entry->first, std::move(encoded), crash.excerpt});
  }
  return entry->second;
}

int Batch::AddTest(const std::string& name) {
  if (name.empty()) return kNoTest;
  const auto [entry, added] = test_indexes_.try_emplace(name, tests_.size());
  if (added) {
    bytes_ += name.size();
    tests_.push_back(name);
  }
  return entry->second;
}

int Batch::AddSignature(Signing signing, Kind kind, const Occurrence& occurrence) {
  const auto [entry, added] = signature_indexes_.emplace(signing.signature, signatures_.size());
  if (added) {
    signatures_.push_back({signing.signature, std::move(signing.title), kind,
                           std::move(signing.fingerprint), occurrence});
  }
  return entry->second;
}

}  // namespace crashdb
