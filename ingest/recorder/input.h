// What to ingest: paths, and what the user says of their runs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "ingest/scanner/scanner.h"
#include "support/status.h"

namespace crashdb {

// Where a job's name is cut, if it comes from a log or a command line.
inline constexpr size_t kMaxJobSize = 500;

// What is left empty here is read from each log.
struct Given {
  std::string run;
  int64_t attempt = 1;
  std::string job;
  std::string workflow;  // Goes before the name of each job that is read from a log.
  std::string commit;
  std::string base;
  std::string branch;
  std::string url;
  std::optional<absl::Time> time;
  Outcome outcome = Outcome::kUnknown;
};

struct Input {
  std::string path;
  Given given;
};

// Turns a revision into a commit's hash.
using ResolveCommit = std::function<absl::StatusOr<std::string>(const std::string& revision)>;

// The keys of Given, which are both a manifest's keys and the names of flags.
inline constexpr const char* kGivenKeys[] = {"run",  "attempt", "job", "workflow", "commit",
                                             "base", "branch",  "url", "time",     "outcome"};

// Checks `value`, removes secrets from it, and sets the member that `key` names.
absl::Status SetGiven(Given& given, absl::string_view key, absl::string_view value,
                      const ResolveCommit& resolve);

struct Manifest {
  std::vector<Input> inputs;
  std::vector<std::string> errors;  // One for each bad line, with its number.
};

// Reads JSON Lines with "path", relative to the manifest, and any of kGivenKeys. What a line leaves
// out comes from `defaults`. The path "-" reads stdin.
absl::StatusOr<Manifest> ReadManifest(const std::string& path, const Given& defaults,
                                      const ResolveCommit& resolve);

}  // namespace crashdb
