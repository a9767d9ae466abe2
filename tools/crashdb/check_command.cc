#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "bisect/history/check.h"
#include "tools/crashdb/checkout.h"
#include "tools/crashdb/database.h"
#include "tools/crashdb/output.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

Json FindingJson(const Finding& finding) {
  return {{"verdict", std::string(VerdictName(finding.verdict))},
          {"issue", finding.issue ? Json(*finding.issue) : Json()},
          {"title", finding.title},
          {"source", finding.source},
          {"line", finding.line > 0 ? Json(finding.line) : Json()},
          {"test", OrNull(finding.test)},
          {"reason", finding.reason}};
}

std::string ResultText(const CheckResult& result) {
  Table table({{}, {"", Table::kElastic}});
  for (const Finding& finding : result.findings) {
    const std::string issue = finding.issue ? absl::StrCat("issue ", *finding.issue, ": ") : "";
    const std::string line = finding.line > 0 ? absl::StrCat(":", finding.line) : "";
    table.Add({{std::string(VerdictName(finding.verdict)),
                IsExcused(finding.verdict) ? Style::kGreen : Style::kRed},
               {issue + finding.title, Style::kBold}});
    table.Add({{}, {finding.reason}});
    table.Add({{}, {finding.source + line, Style::kDim}});
  }
  if (result.findings.empty()) return result.Excused() ? "Nothing failed.\n" : "";
  return absl::StrCat(table.Text(), "\n",
                      result.Excused() ? "The base accounts for every failure.\n"
                                       : "The base does not account for everything.\n");
}

absl::StatusOr<Exit> RunCheck(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Repository> repository, OpenRepository(arguments));
  ASSIGN_OR_RETURN(Database database, OpenDatabase(arguments, Access::kRead));
  ASSIGN_OR_RETURN(const CheckResult result,
                   CheckLogs(database.connection(), repository.get(), arguments.List("PATH"),
                             arguments.Text("--base")));
  if (arguments.Has("--json")) {
    for (const Finding& finding : result.findings) PrintJson(FindingJson(finding));
  } else {
    Print(ResultText(result));
  }
  for (const absl::Status& error : result.unreadable) Warn(error.message());
  if (!result.unreadable.empty()) return Exit::kFailed;
  return result.Excused() ? Exit::kDone : Exit::kUnwelcome;
}

const Registration kCheck({
    .name = "check",
    .section = Section::kQuestions,
    .summary = "Say whether a pull request's red job is its own fault",
    .details = "Each crash is known, fixed (rebase), regressed or new, and any other failure is\n"
               "unexplained. Exits 0 only if all are known or fixed, else 3. Stores nothing.",
    .example = "crashdb check job.log --base origin/main",
    .options = {{"PATH", "", "The job's logs: files, folders, archives, or -", true, true},
                {"--base", "REV", "The pull request's base (default: the one that the log names)"}},
    .run = RunCheck,
});

}  // namespace
}  // namespace crashdb
