// What Python's tracebacks share, in all their layouts.
#pragma once

#include "ingest/scanner/format.h"

namespace crashdb {

enum class PythonRow { kNone, kTraceback, kFaulthandler };

// Reads `File "x.py", line 3, in f`; faulthandler leaves out the second comma.
PythonRow ParsePythonRow(absl::string_view line, Frame& frame);

// Reads "package.SomeError: message" into `trace`, with the kind.
bool ParsePythonException(absl::string_view line, Trace& trace);

// Takes frames outermost first, as they are printed, and keeps the innermost.
void SetPythonFrames(std::vector<Frame> outermost_first, Trace& trace);

// Whether `line` joins two tracebacks, and if so whether the first caused the second.
enum class Chain { kNone, kCause, kContext };
Chain ParseChain(absl::string_view line);

// Makes `first` the whole of a chain that goes on with `second`.
void JoinChain(Report& first, Report second, Chain chain);

}  // namespace crashdb
