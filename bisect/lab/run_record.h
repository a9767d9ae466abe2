#pragma once

#include <optional>
#include <string>
#include <vector>

#include "signature/sign.h"

namespace crashdb {

struct SeenCrash {
  Crash crash;
  Signing signing;
};

// What happened in one probe, before any judgement.
struct RunRecord {
  // The numbers are in the journal.
  enum Stage { kRan, kCheckoutFailed, kBuildFailed, kCannotStart, kLauncherFailed };

  std::string commit;
  Stage stage = kRan;
  int exit_status = 0;  // As a shell reports it.
  bool timed_out = false;
  std::string last_line;  // Of the output, or why there was none.
  std::vector<SeenCrash> crashes;
  std::string log;  // The file that holds the output.

  std::optional<double> build_seconds;  // With the checkout. Unset if the job held the commit.
  std::optional<double> run_seconds;
  bool used_spare = false;
  bool on_leftovers = false;  // Another commit's products may have been there for the build.
  bool recheck = false;
  bool second_attempt = false;

  // Whether the command ran, and did not ask to skip the commit or fail to find a program.
  bool Testable() const {
    return stage == kRan && (timed_out || exit_status < 125 || exit_status > 127);
  }
  bool Succeeded() const { return stage == kRan && exit_status == 0 && !timed_out; }

  // "exit status 1", "signal 11 (Segmentation fault)", "the build ended with a timeout".
  std::string Ending() const;
  // The same, with the last line.
  std::string QuotedEnding() const;
};

}  // namespace crashdb
