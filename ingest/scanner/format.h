// The three ways to teach the scanner a format. docs/formats.md shows how to add one.
//
// Formats see clean lines of one stream. They know nothing of wrappers, of tests or of each other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ingest/scanner/report.h"
#include "ingest/scanner/unwrap/stream.h"
#include "support/pattern.h"

namespace crashdb {

// How much of the log around a trigger is read.
enum class Reach {
  kMarker,  // Too frequent to read: only the last one before a report is.
  kLine,
  kReport,  // A few kilobytes, and on while frames continue.
  kFar,     // Long stretches may lie between the frames.
};

// A line that says something: one row of a table.
//
// The pattern's named groups fill the report: message, type, test, program (or command), pid,
// thread and count; function, file and line, of a frame that the header names; and the kind, from
// `cause` (words or a code), `signal` (a number) or `status` (an exit status, which must be that of
// a death).
struct Header {
  Role role;
  const char* format;
  std::vector<std::string> triggers;  // The line holds one of these; see Sieve for their length.
  Pattern pattern;
  Kind kind = Kind::kUnknown;  // Unless the groups tell better.
  Certainty certainty = Certainty::kFatal;
  int lines = 1;  // How many lines the pattern sees.
};

Reach ReachOf(const Header& header);

// One row of a stack.
struct StackRow {
  Frame frame;
  int index = -1;  // If rows are numbered.
  bool from_debugger = false;
  bool outermost_first = false;
  // The stack starts inside the signal handler that prints it, whatever that is called.
  bool starts_in_handler = false;
  bool is_fault = false;  // Printed ahead of the stack, which may or may not repeat it.
  const char* format = "";
};

// A way of writing frames. One stack reader deals with noise, order and limits for all of them.
struct Syntax {
  enum Scope {
    kAnywhere,      // Its rows are unmistakable and quickly told.
    kNearTrigger,   // Tried only in windows that hold a trigger.
    kAfterTrigger,  // Its rows could be anything, so they must closely follow a trigger.
  };
  Scope scope;
  std::vector<std::string> triggers;
  // `line` is stripped of spaces at both ends; `next` is the line after it.
  bool (*parse)(absl::string_view line, absl::string_view next, StackRow& row);
};

// Code for a report with more structure than a header and a stack. It is called at each line `at`
// that holds a trigger and is not yet taken, and marks the lines that it takes.
struct Reader {
  std::vector<std::string> triggers;
  void (*read)(Stream& stream, size_t at, std::vector<Report>& reports);
  Reach reach = Reach::kReport;
};

// A report that spans the lines `first` to `last` of `stream`, with its place and excerpt set.
Report ReportAt(Role role, const Stream& stream, size_t first, size_t last);

// Appends a line to an excerpt that is not yet full.
void AddToExcerpt(std::string& excerpt, absl::string_view line);

// `text` without spaces at its ends and cut to `size`. It is cut between words, since half a secret
// would not be recognized.
std::string Clipped(absl::string_view text, size_t size);

}  // namespace crashdb
