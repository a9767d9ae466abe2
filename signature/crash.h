// What a crash is. All text here is valid UTF-8 with no NUL and no secrets.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace crashdb {

// The numbers of Kind and Language are stored: add new values at the end.
enum class Kind : uint8_t {
  kUnknown,
  kSegfault,
  kStackOverflow,
  kAbort,
  kAssertion,
  kIllegalInstruction,
  kArithmetic,
  kUseAfterFree,
  kBufferOverflow,
  kInvalidFree,
  kUninitialized,
  kLeak,
  kDataRace,
  kUndefinedBehavior,
  kException,
  kPanic,
  kGpuError,
  kOutOfMemory,
  kTimeout,
  kKilled,
};

// "use-after-free"
absl::string_view KindName(Kind kind);
std::optional<Kind> ParseKind(absl::string_view name);
// Every kind's name, in the order of Kind; and the same separated by commas.
std::span<const absl::string_view> KindNameList();
std::string KindNames();

enum class Language : uint8_t { kNative, kPython, kJava, kDotnet, kGo, kJavaScript };
inline constexpr int kLanguageCount = 6;

struct Frame {
  std::string function;  // Demangled, otherwise as printed. Empty if unknown.
  std::string module;
  std::string file;
  int line = 0;         // 0 if unknown.
  uint64_t offset = 0;  // Bytes past the start of `function`; 0 if unknown.
  // The low 12 bits of the address, which survive address randomization; -1 if unknown.
  int page_offset = -1;
  Language language = Language::kNative;

  friend bool operator==(const Frame&, const Frame&) = default;
};

// How a program died, apart from where and when. It is not normalized, so that it can be signed
// again under other rules.
struct Trace {
  Kind kind = Kind::kUnknown;
  std::string format;  // Which report it was read from: "sanitizer", "python".
  std::string type;    // The exception's type, if any.
  std::string message;
  std::string program;        // What died, if the report says.
  std::vector<Frame> frames;  // Innermost first; native frames before interpreted ones.
  // The other party to a memory error: who freed or allocated the block, or the other access of a
  // data race.
  std::vector<Frame> related;

  friend bool operator==(const Trace&, const Trace&) = default;
};

// One death in one log.
struct Crash {
  Trace trace;
  std::string test;     // The running test; empty if unknown.
  int64_t line = 0;     // Where its report starts, from 1.
  std::string excerpt;  // The report's first lines, without their wrappers.
};

// The stored form of a trace. Equal traces give equal bytes.
std::string EncodeTrace(const Trace& trace);
std::optional<Trace> DecodeTrace(absl::string_view bytes);

}  // namespace crashdb
