#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "ingest/source/logs.h"
#include "tools/crashdb/command.h"
#include "tools/crashdb/crash_view.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

std::string CrashJson(const std::string& source, const Crash& crash, const Signing& signing,
                      bool explain) {
  Json row = {{"source", source},
              {"line", crash.line},
              {"format", crash.trace.format},
              {"kind", std::string(KindName(crash.trace.kind))},
              {"type", OrNull(crash.trace.type)},
              {"message", OrNull(crash.trace.message)},
              {"test", OrNull(crash.test)},
              {"title", signing.title},
              {"signature", signing.signature.Hex()},
              {"top_frames", signing.top_frames}};
  const std::string frames = FramesJson(crash.trace);
  if (!explain) {
    return absl::StrCat(absl::StripSuffix(JsonText(row), "}"), R"(,"frames":)", frames, "}\n");
  }
  row["frames"] = Json::parse(frames);
  for (size_t i = 0; i < signing.uses.size(); ++i) {
    row["frames"][i]["signed"] = signing.uses[i].role == FrameUse::kSigned;
    row["frames"][i]["reason"] = OrNull(signing.uses[i].reason);
  }
  row["hashed"] = signing.hashed;
  return JsonText(row) + "\n";
}

std::string CrashText(const std::string& source, const Crash& crash, const Signing& signing,
                      bool explain) {
  const Trace& trace = crash.trace;
  std::string text = absl::StrCat(Printable(source), ":", crash.line, ": ",
                                  Styled(signing.title, Style::kBold), "\n");
  const auto field = [&](absl::string_view name, absl::string_view value) {
    if (!value.empty())
      absl::StrAppend(&text, "  ", Styled(name, Style::kDim), Printable(value), "\n");
  };
  field("message    ",
        absl::StrCat(trace.type, trace.type.empty() || trace.message.empty() ? "" : ": ",
                     trace.message));
  field("test       ", crash.test);
  field("signature  ", signing.signature.Hex());
  if (explain) {
    const absl::string_view hashed =
        absl::string_view(signing.hashed).substr(0, signing.hashed.size() - 1);
    field("hash of    ", absl::StrReplaceAll(hashed, {{"\n", "\n             "}}));
  }
  return absl::StrCat(text, StackText(trace, signing, explain), "\n");
}

absl::StatusOr<Exit> Scan(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Rules rules, arguments.Has("--rules")
                                          ? Rules::Load(arguments.Text("--rules"))
                                          : Rules::BuiltIn());
  const bool json = arguments.Has("--json");
  const bool explain = arguments.Has("--explain");
  Exit exit = Exit::kDone;
  int64_t logs = 0;
  int64_t crashes = 0;
  ProgressBar progress("Scanning");
  const ScanOptions options{.identify = false, .progress = [&](uint64_t done, uint64_t total) {
                              progress.Update(done, total);
                            }};
  RETURN_IF_ERROR(ScanLogs(arguments.List("PATH"), rules, options, [&](const ScannedLog& log) {
    ++logs;
    for (size_t i = 0; i < log.result.crashes.size(); ++i, ++crashes) {
      progress.Clear();
      const Crash& crash = log.result.crashes[i];
      Print((json ? CrashJson : CrashText)(log.source, crash, log.signings[i], explain));
    }
    if (log.status.ok() && log.result.limit_reached.empty()) return absl::OkStatus();
    progress.Clear();
    Warn(log.status.ok() ? absl::StrCat(log.source, ": ", log.result.limit_reached)
                         : log.status.message());
    exit = Exit::kFailed;
    return absl::OkStatus();
  }));
  progress.Clear();
  if (!json && (exit == Exit::kDone || crashes > 0))
    Print(absl::StrCat(Counted(crashes, "crash"), " in ", Counted(logs, "log"), "\n"));
  return exit;
}

const Registration kScan({
    .name = "scan",
    .section = Section::kLogs,
    .summary = "Print the crashes in logs, with their signatures",
    .details = "Needs no database. In a stack, \"*\" marks the frames that the signature rests on.",
    .example =
        "crashdb scan nightly-logs.zip\ncrashdb scan --explain --rules crashdb.toml failure.log",
    .options = {{"PATH", "", "A file, folder, archive, JUnit XML file, or - for standard input",
                 true, true},
                {"--explain", "", "Say why each frame was used or skipped, and what was hashed"},
                {"--rules", "FILE", "Try these rules on top of the built-in ones"}},
    .run = Scan,
});

}  // namespace
}  // namespace crashdb
