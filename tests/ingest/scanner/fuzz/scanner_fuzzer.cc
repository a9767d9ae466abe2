// A libFuzzer target. tests/ingest/scanner/fuzz/run builds and runs it.
#include <cstdint>
#include <cstdlib>

#include "ingest/scanner/scanner.h"
#include "signature/sign.h"
#include "support/text.h"

namespace crashdb {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

void CheckCrash(const Crash& crash) {
  Require(crash.line > 0);
  Require(DecodeTrace(EncodeTrace(crash.trace)) == crash.trace);
  const Signing signing = Sign(crash.trace, crash.test, Rules::BuiltIn());
  Require(signing.uses.size() == crash.trace.frames.size());
  Require(DecodeFingerprint(EncodeFingerprint(signing.fingerprint)) == signing.fingerprint);
  // PostgreSQL would refuse the whole log for one bad byte.
  for (const std::string& text : {crash.trace.message, crash.test, crash.excerpt, signing.title}) {
    Require(ValidUtf8(text) == text);
  }
  for (const std::string& name : signing.top_frames) Require(ValidUtf8(name) == name);
}

}  // namespace
}  // namespace crashdb

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Reused, as in the product, so that what one log leaves behind shows in the next.
  static crashdb::Scanner scanner(crashdb::Rules::BuiltIn());
  scanner.Feed({reinterpret_cast<const char*>(data), size});
  for (const crashdb::Crash& crash : scanner.Finish().crashes) crashdb::CheckCrash(crash);
  return 0;
}
