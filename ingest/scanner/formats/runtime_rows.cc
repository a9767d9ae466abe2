// The frame rows of language runtimes, where they come as a plain stack.
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/location.h"
#include "ingest/scanner/formats/python.h"

namespace crashdb {
namespace {

//   File "/app/spline.py", line 208 in _solve_banded
bool ParseFaulthandler(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  // pytest's progress marks land in front of rows.
  line.remove_prefix(std::min(line.find_first_not_of(". "), line.size()));
  if (!absl::StartsWith(line, "File \""))
    line.remove_prefix(std::min(line.find("  File \""), line.size()));
  row.format = "faulthandler";
  return ParsePythonRow(absl::StripLeadingAsciiWhitespace(line), row.frame) ==
         PythonRow::kFaulthandler;
}

// example.org/node.(*Agent).Endpoint(0x0)
//     /src/node/agent.go:58 +0x1c
bool ParseGo(absl::string_view line, absl::string_view next, StackRow& row) {
  if (!absl::EndsWith(line, ")") || absl::StartsWith(line, "created by")) return false;
  if (!absl::StrContains(next, ".go:") && !absl::StrContains(next, ".s:")) return false;
  const absl::string_view function = line.substr(0, line.rfind('('));
  if (absl::StrContains(function, ' ')) return false;
  row.frame.function = Clipped(function, 500);
  row.frame.language = Language::kGo;
  row.format = "go";
  return true;
}

//    4: throttle::Bucket::take_token
//    4:     0x5626d6f45e9a - core::fmt::write
bool ParseRust(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  if (!ConsumeNumber(line, row.index) || !absl::ConsumePrefix(&line, ": ")) return false;
  line = absl::StripLeadingAsciiWhitespace(line);
  if (absl::StartsWith(line, "0x") && ConsumeAddress(line, row.frame))
    absl::ConsumePrefix(&line, "- ");
  SetFunction(line, row.frame);
  row.format = "rust";
  return true;
}

// TVM numbers its rows in the same way, but counts down to the innermost.
bool ParseTvm(absl::string_view line, absl::string_view next, StackRow& row) {
  if (!ParseRust(line, next, row)) return false;
  row.format = "tvm";
  row.outermost_first = true;
  return true;
}

//  1: 0xb7a2d1 node::Abort() [node]
//  2: 00007FF6A1B2C3D4 v8::Isolate::Exit+1234
bool ParseNode(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  if (!ConsumeNumber(line, row.index) || !absl::ConsumePrefix(&line, ": ")) return false;
  const bool windows = !absl::StartsWith(line, "0x");
  if (!ConsumeAddress(line, row.frame, windows ? 16 : 5)) return false;
  ParseLocation(line, row.frame);
  // There, a plain C name is one of the runtime's exports, and seldom the function.
  if (windows && !absl::StrContains(row.frame.function, "::")) row.frame.module = "node.exe";
  row.format = "node";
  return true;
}

}  // namespace

std::vector<Syntax> RuntimeSyntaxes() {
  return {
      {Syntax::kNearTrigger, {"\", line "}, ParseFaulthandler},
      {Syntax::kAnywhere, {}, ParseGo},
      {Syntax::kAfterTrigger, {"stack backtrace:"}, ParseRust},
      {Syntax::kAfterTrigger, {"Error: Traceback (most recent call last)"}, ParseTvm},
      {Syntax::kAnywhere, {" 1: 0x", " 1: 0000"}, ParseNode},
  };
}

}  // namespace crashdb
