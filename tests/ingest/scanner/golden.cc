#include "tests/ingest/scanner/golden.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "ingest/source/decode.h"
#include "signature/sign.h"
#include "support/file.h"
#include "tests/common/paths.h"

namespace crashdb {
namespace {

std::string ReadAsUtf8(const std::string& path) {
  const Descriptor file = OpenFile(path, O_RDONLY).value();
  std::string text;
  const auto append = [&](absl::string_view piece) {
    absl::StrAppend(&text, piece);
    return absl::OkStatus();
  };
  EXPECT_TRUE(AsUtf8(StreamOfDescriptor(file.get()))->ForEachPiece(append).ok()) << path;
  return text;
}

}  // namespace

const std::vector<Golden>& GoldenLogs() {
  static const std::vector<Golden> logs = [] {
    std::vector<Golden> found;
    for (const std::filesystem::path& path :
         std::filesystem::directory_iterator(SourcePath("tests/ingest/scanner/golden"))) {
      if (path.extension() == ".log") found.push_back({path.stem(), ReadAsUtf8(path)});
    }
    std::ranges::sort(found, {}, &Golden::name);
    return found;
  }();
  return logs;
}

std::string Describe(const ScanResult& result) {
  std::string text = result.crashes.empty() ? "no crash\n" : "";
  const auto field = [&](absl::string_view name, absl::string_view value) {
    if (!value.empty()) absl::StrAppend(&text, "  ", name, ": ", value, "\n");
  };
  for (const Crash& crash : result.crashes) {
    const Signing signing = Sign(crash.trace, crash.test, Rules::BuiltIn());
    absl::StrAppend(&text, "line ", crash.line, ": ", signing.title, "\n");
    field("format", crash.trace.format);
    field("kind", KindName(crash.trace.kind));
    field("message", crash.trace.message);
    field("test", crash.test);
    field("frames", absl::StrCat(crash.trace.frames.size()));
    field("top", absl::StrJoin(signing.top_frames, " < "));
    field("signature", signing.signature.Hex());
  }
  for (const Failure& failure : result.unexplained) {
    absl::StrAppend(&text, "unexplained at line ", failure.line, ": ", failure.title, "\n");
  }
  return text;
}

std::vector<std::string> Signatures(const ScanResult& result) {
  std::vector<std::string> signatures;
  for (const Crash& crash : result.crashes) {
    const Signing signing = Sign(crash.trace, crash.test, Rules::BuiltIn());
    signatures.push_back(absl::StrCat(signing.signature.Hex(), " ", signing.title));
  }
  return signatures;
}

ScanResult Scan(absl::string_view text) { return ScanText(text, Rules::BuiltIn()); }

}  // namespace crashdb
