// The program that a log was running: all that tells deaths apart when they have no stack and no
// test.
#pragma once

#include <string>

#include "ingest/scanner/unwrap/stream.h"

namespace crashdb {

// What a shell command runs, past variables, launchers and interpreters: "train.py" for
// "DEBUG=1 timeout 60 python -u train.py --fast".
std::string ProgramOfCommand(absl::string_view command);

// The program of the last command that a shell or CI system showed shortly above line `at`.
std::string ProgramAbove(const Stream& stream, size_t at);

}  // namespace crashdb
