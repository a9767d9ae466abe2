// Runs a build or a reproducer, here or through a launcher such as srun.
#pragma once

#include <string>
#include <vector>

#include "bisect/lab/reproducer.h"
#include "bisect/lab/run_record.h"
#include "support/process.h"

namespace crashdb {

struct Invocation {
  std::vector<std::string> argv;
  std::string folder;
  EnvironmentChanges env;
  bool is_build = false;
  std::string log;  // Where to write the output. A launcher must be able to read its folder.
};

// Fills in the record's stage, ending, log and, unless it is a build, crashes. The only error is
// Cancelled, or that a file cannot be written.
absl::Status Launch(const Invocation& invocation, const Reproducer& reproducer, RunRecord& record);

}  // namespace crashdb
