#include "ingest/scanner/formats/kinds.h"

#include <algorithm>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "support/pattern.h"

namespace crashdb {
namespace {

struct Naming {
  Kind kind;
  std::vector<absl::string_view> names;  // In lower case.
};

Kind Lookup(std::span<const Naming> table, absl::string_view text) {
  const std::string lower = absl::AsciiStrToLower(text.substr(0, 300));
  for (const Naming& naming : table) {
    if (std::ranges::any_of(naming.names,
                            [&](auto name) { return absl::StrContains(lower, name); })) {
      return naming.kind;
    }
  }
  return Kind::kUnknown;
}

}  // namespace

Kind KindOfWords(absl::string_view words) {
  // The more specific come first.
  static const Naming table[] = {
      {Kind::kUseAfterFree, {"use-after", "use after", "tag-mismatch", "free'd"}},
      {Kind::kBufferOverflow,
       {"-overflow-", "buffer-overflow", "buffer-underflow", "container-overflow",
        "buffer overflow", "stack smashing", "negative-size", "param-overlap", "unknown-crash",
        " a block of size", "corrupted size", "corrupted top", "next size"}},
      {Kind::kStackOverflow, {"stack-overflow", "stack overflow", "stack_overflow", "c00000fd"}},
      {Kind::kInvalidFree,
       {"double-free", "double free", "bad-free", "attempting free", "-mismatch", "invalid pointer",
        "invalid free", "mismatched free", "c0000374", "heap corruption", "heap_corruption",
        "being freed was not"}},
      {Kind::kUninitialized, {"uninitiali"}},
      {Kind::kLeak, {"memory leak", "thread leak"}},
      {Kind::kDataRace, {"data race", "lock-order", "concurrent map"}},
      {Kind::kOutOfMemory,
       {"out-of-memory", "out of memory", "allocation-size", "allocation size", "oomkilled",
        "c0000017", "cannot allocate"}},
      {Kind::kSegfault,
       {"segv", "segmentation", "segfault", "access violation", "access-violation",
        "access_violation", "c0000005", "c0000006", "sigbus", "bus error", "bad_access",
        "not stack'd", "invalid read", "invalid write", "page error", "null-deref",
        "unexpected signal"}},
      {Kind::kArithmetic,
       {"fpe", "floating point", "floating-point", "arithmetic", "divide by zero", "divide-by-zero",
        "divide_by_zero", "c0000094", "c0000095", "c000008e", "numerical", "erroneous"}},
      {Kind::kIllegalInstruction, {"sigill", "illegal", "c000001d", "c0000096", "bad_instruction"}},
      {Kind::kException, {"e06d7363", "e0434352", "c++ eh exception"}},
      {Kind::kAbort,
       {"abrt", "abort", "sigiot", "trap", "c0000409", "c0000602", "80000003", "exc_crash",
        "exc_breakpoint", "40000015", "sigsys", "bad system call"}},
      {Kind::kTimeout, {"timeout", "timed out", "sigalrm", "sigxcpu", "deadlock"}},
      {Kind::kKilled, {"sigkill", "killed"}},
  };
  if (words == "ILL" || words == "BUS")
    return words == "ILL" ? Kind::kIllegalInstruction : Kind::kSegfault;
  return Lookup(table, words);
}

Kind KindOfSignal(int signal) {
  switch (signal) {
    case 4:
      return Kind::kIllegalInstruction;
    case 5:
    case 6:
      return Kind::kAbort;
    case 7:
    case 10:  // SIGBUS on macOS.
    case 11:
      return Kind::kSegfault;
    case 8:
      return Kind::kArithmetic;
    case 9:
      return Kind::kKilled;
    default:
      return Kind::kUnknown;
  }
}

Kind KindOfStatus(absl::string_view status) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(status, &number)) return KindOfWords(status);
  constexpr int kTimeoutCommand = 124;
  if (number == kTimeoutCommand) return Kind::kTimeout;
  if (number > 128 && number < 160) return KindOfSignal(static_cast<int>(number - 128));
  if (number < 0 && number > -32) return KindOfSignal(static_cast<int>(-number));
  return KindOfWords(absl::StrCat(absl::Hex(static_cast<uint32_t>(number))));
}

Kind KindOfException(absl::string_view type, absl::string_view message) {
  static const Naming by_type[] = {
      {Kind::kStackOverflow, {"recursionerror", "stackoverflow"}},
      {Kind::kOutOfMemory, {"memoryerror", "outofmemory", "bad_alloc"}},
      {Kind::kSegfault, {"accessviolation"}},
      {Kind::kAssertion, {"assertion"}},
      {Kind::kTimeout, {"testtimedout"}},
  };
  static const Naming by_message[] = {
      {Kind::kStackOverflow, {"maximum call stack", "maximum recursion depth"}},
      {Kind::kOutOfMemory,
       {"cuda out of memory", "hip out of memory", "error: out of memory", "can't allocate memory",
        "status_alloc_failed"}},
      {Kind::kTimeout, {"collective operation timeout", "timeout >", "timeout (>"}},
      {Kind::kGpuError,
       {"cuda error", "hip error", "cudnn error", "cudnn_status_", "cublas_status_",
        "cusolver_status_", "cusparse_status_", "miopenstatus", "nccl error", "cudaerror",
        "cuda_error_"}},
      {Kind::kAssertion, {"internal assert failed", "check failed"}},
      {Kind::kSegfault, {"exception: access violation"}},
  };
  Kind kind = Lookup(by_type, type);
  if (kind == Kind::kUnknown) kind = Lookup(by_message, message);
  return kind == Kind::kUnknown ? Kind::kException : kind;
}

bool IntroducesLogged(absl::string_view line) {
  static const Pattern logged(
      R"(Exception ignored|^(?:ERROR|WARNING|INFO|DEBUG|CRITICAL):[\w.]+:|(?:^|[\s\[|-])(?:WARN(?:ING)?|INFO|DEBUG|ERROR)[\]|: ] ?[^t ]|)"
      R"(^\[W\d* |Warning: |^--- Logging error|Task exception was never|(?i:ignoring|falling back))");
  return logged.FoundIn(line);
}

}  // namespace crashdb
