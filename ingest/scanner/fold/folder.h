// Puts reports together so that one death is one crash, however many layers and ranks report it.
#pragma once

#include <optional>
#include <vector>

#include "ingest/scanner/fold/death.h"
#include "ingest/scanner/fold/run_tracker.h"
#include "ingest/scanner/fold/test_tracker.h"
#include "ingest/scanner/scanner.h"

namespace crashdb {

inline constexpr size_t kMaxCrashes = 10'000;

class Folder {
 public:
  // Takes reports in the order of the log.
  void Add(Report&& report);
  void ReadStart(absl::string_view head) { run_.ReadStart(head); }

  // Whether the log has had so many crashes that the rest need not be read.
  bool full() const { return full_; }

  // `end` is the place of the log's last line.
  ScanResult Finish(int64_t end);

 private:
  void AddCause(Report&& report);
  // Returns whether a sticky GPU error only follows from an earlier one, which then takes it in.
  bool AddConsequence(Report& report);
  void AddSignal(Report&& report);
  void AddEcho(Report&& report);
  void AddDetail(Report&& report);
  void AddStack(Report&& report);
  void AddVerdict(const Report& report);

  // The latest death that `report` could be about, by its stream; null if there is none.
  Death* Latest(const Report& report);
  Death* Explaining(const Report& echo);
  // Forgets the exceptions of a debugger's own scripts, between its stop and `report`.
  void DropScriptErrors(const Report& report);
  // Whether `echo` is a runner's verdict above the output that holds `report`, or overtook it.
  bool CameFirst(const Death& echo, const Report& report) const;
  // Returns null if the log is past its limit.
  Death* Open(Report&& report);
  bool MakeRoom();

  std::vector<Death> deaths_;
  size_t bytes_ = 0;  // Roughly, of deaths_.
  bool full_ = false;
  TestTracker tests_;
  RunTracker run_;
  std::optional<Report> label_;
  std::optional<Report> suite_;  // A runner's verdict that the suite's own output follows.
  bool at_breakpoint_ = false;
};

}  // namespace crashdb
