// From the bytes of one log to its crashes. Knows no files and no database.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "signature/crash.h"
#include "signature/rules.h"

namespace crashdb {

enum class Outcome { kUnknown, kPassed, kFailed };

// A failed test or step that no crash accounts for.
struct Failure {
  std::string title;
  int64_t line = 0;
};

// What a log says of its run. Empty where it does not say.
struct LogFacts {
  std::string commit;  // As checked out. For a pull request, its head.
  std::string base;    // The commit that a pull request was merged into for testing.
  std::string branch;
  std::string job;
  std::optional<absl::Time> time;  // Its first stamp.
  Outcome outcome = Outcome::kUnknown;
};

struct ScanResult {
  std::vector<Crash> crashes;  // In the order of their lines.
  std::vector<Failure> unexplained;
  LogFacts facts;
  // Set when the log went past a limit, so that crashes may be missing: what to tell the user.
  std::string limit_reached;
};

// Memory does not grow with the size of the log or of a line, and the result does not depend on
// how the bytes are divided between calls.
class Scanner {
 public:
  explicit Scanner(const Rules& rules);
  ~Scanner();
  Scanner(Scanner&&) noexcept;
  Scanner& operator=(Scanner&&) noexcept;

  // Takes UTF-8, which may be ill-formed.
  void Feed(absl::string_view bytes);

  // For sources that know their tests, such as JUnit XML: the bytes fed between these two calls
  // are the output of the test `name`.
  void BeginTest(absl::string_view name);
  void EndTest(Outcome outcome);

  // Ends the log. The scanner is then ready for another, and is cheaper to reuse than to make.
  ScanResult Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Scans a log that is held in memory.
ScanResult ScanText(absl::string_view text, const Rules& rules);

}  // namespace crashdb
