#include "signature/crash.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "signature/encoding.h"

namespace crashdb {
namespace {

constexpr absl::string_view kKindNames[] = {"unknown",         "segfault",
                                            "stack-overflow",  "abort",
                                            "assertion",       "illegal-instruction",
                                            "arithmetic",      "use-after-free",
                                            "buffer-overflow", "invalid-free",
                                            "uninitialized",   "leak",
                                            "data-race",       "undefined-behavior",
                                            "exception",       "panic",
                                            "gpu-error",       "out-of-memory",
                                            "timeout",         "killed"};

// This order is a stored format: changing it needs a migration.
void TraceFields(auto& coder, auto& trace) {
  const auto frame_fields = [&](auto& frame) {
    coder.Field(frame.function);
    coder.Field(frame.module);
    coder.Field(frame.file);
    coder.Field(frame.line);
    coder.Field(frame.offset);
    coder.Field(frame.page_offset);
    coder.Field(frame.language);
  };
  coder.Field(trace.kind);
  coder.Field(trace.format);
  coder.Field(trace.type);
  coder.Field(trace.message);
  coder.Field(trace.program);
  coder.List(trace.frames, frame_fields);
  coder.List(trace.related, frame_fields);
}

}  // namespace

absl::string_view KindName(Kind kind) { return kKindNames[static_cast<int>(kind)]; }

std::optional<Kind> ParseKind(absl::string_view name) {
  const auto* found = std::ranges::find_if(
      kKindNames, [&](absl::string_view known) { return absl::EqualsIgnoreCase(name, known); });
  if (found == std::end(kKindNames)) return std::nullopt;
  return static_cast<Kind>(found - kKindNames);
}

std::span<const absl::string_view> KindNameList() { return kKindNames; }

std::string KindNames() { return absl::StrJoin(kKindNames, ", "); }

std::string EncodeTrace(const Trace& trace) {
  Encoder encoder;
  TraceFields(encoder, trace);
  return encoder.Take();
}

std::optional<Trace> DecodeTrace(absl::string_view bytes) {
  Decoder decoder(bytes);
  Trace trace;
  TraceFields(decoder, trace);
  if (!decoder.Succeeded() || trace.kind > Kind::kKilled) return std::nullopt;
  return trace;
}

}  // namespace crashdb
