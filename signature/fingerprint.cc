#include "signature/fingerprint.h"

#include "signature/encoding.h"

namespace crashdb {
namespace {

// Changing this order changes kSignerVersion.
void FingerprintFields(auto& coder, auto& fingerprint) {
  coder.Field(fingerprint.kind);
  coder.Field(fingerprint.type);
  coder.Field(fingerprint.detail);
  coder.Field(fingerprint.test);
  coder.Field(fingerprint.unordered);
  coder.List(fingerprint.words, [&](auto& word) { coder.Field(word); });
  coder.List(fingerprint.frames, [&](auto& frame) {
    coder.Field(frame.name);
    coder.Field(frame.scope);
    coder.Field(frame.file);
    coder.Field(frame.module);
    coder.Field(frame.page_offset);
    coder.Field(frame.helper);
  });
}

}  // namespace

std::string EncodeFingerprint(const Fingerprint& fingerprint) {
  Encoder encoder;
  FingerprintFields(encoder, fingerprint);
  return encoder.Take();
}

std::optional<Fingerprint> DecodeFingerprint(absl::string_view bytes) {
  Decoder decoder(bytes);
  Fingerprint fingerprint;
  FingerprintFields(decoder, fingerprint);
  if (!decoder.Succeeded()) return std::nullopt;
  return fingerprint;
}

}  // namespace crashdb
