#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "bisect/repository.h"
#include "schema/occurrences.h"
#include "support/timestamp.h"
#include "tools/crashdb/output.h"
#include "tools/crashdb/question.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

constexpr int64_t kRowsInText = 50;

Json OccurrenceJson(const Occurrence& crash) {
  Json object;
  object["issue"] = crash.issue;
  object["signature"] = crash.signature;
  object["source"] = crash.source;
  object["line"] = crash.line;
  object["test"] = OrNull(crash.test);
  object["run"] = OrNull(crash.run);
  object["attempt"] = crash.attempt;
  object["job"] = OrNull(crash.job);
  object["branch"] = OrNull(crash.branch);
  object["commit"] = OrNull(crash.commit);
  object["time"] = FormatTimestamp(crash.time);
  object["url"] = OrNull(crash.url);
  return object;
}

absl::StatusOr<Exit> RunCrashes(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> limit, RowLimit(arguments, kRowsInText));
  return Ask(arguments, [&](Historian& historian) -> absl::StatusOr<Exit> {
    std::vector<IssueId> issues;
    ASSIGN_OR_RETURN(const Exit exit,
                     LookUpIssues(historian.db(), arguments.List("--issue"), issues));
    if (arguments.Has("--issue") && issues.empty()) return exit;
    const bool json = arguments.Has("--json");
    Table table({{"ISSUE", Table::kNumber},
                 {"TIME"},
                 {"COMMIT", Table::kOptional},
                 {"RUN", Table::kOptional},
                 {"JOB", Table::kElastic},
                 {"TEST", Table::kElastic},
                 {"SOURCE", Table::kElastic}});
    int64_t rows = 0;
    RETURN_IF_ERROR(ForEachOccurrence(historian.db(), issues, limit, [&](const Occurrence& crash) {
      if (json) return PrintJson(OccurrenceJson(crash));
      ++rows;
      table.Add({{absl::StrCat(crash.issue), Style::kBold},
                 {FormatTimestamp(crash.time)},
                 {ShortHash(crash.commit), Style::kYellow},
                 {crash.run},
                 {crash.job},
                 {crash.test},
                 {absl::StrCat(crash.source, ":", crash.line)}});
    }));
    if (!json) Print(rows == 0 ? "No crashes.\n" : table.Text());
    if (!arguments.Has("--limit") && rows == kRowsInText) {
      Warn(absl::StrCat("these are the last ", kRowsInText, "; --limit shows more"));
    }
    return exit;
  });
}

const Registration kCrashes({
    .name = "crashes",
    .section = Section::kQuestions,
    .summary = "List occurrences, the last stored first",
    .example = "crashdb crashes --issue 12",
    .options = {{"--issue", "ISSUE", "Only this issue's", false, true},
                {"--limit", "N", "At most N crashes (default: 50, or all with --json)"}},
    .run = RunCrashes,
});

}  // namespace
}  // namespace crashdb
