#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "support/file.h"
#include "tools/crashdb/checkout.h"
#include "tools/crashdb/issue_json.h"
#include "tools/crashdb/question.h"
#include "tools/crashdb/report/markdown.h"
#include "tools/crashdb/report/page.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

void PrintDigestJson(const Digest& digest, absl::Time now) {
  const auto share = [](const Share& of) { return Json{{"shown", of.shown}, {"runs", of.runs}}; };
  for (const Topic topic : kTopics) {
    for (const DigestEntry& entry : digest.Under(topic)) {
      Json object = IssueJson(*entry.issue, now);
      object["topic"] = std::string(TopicName(topic));
      object["lately"] = share(entry.lately);
      object["before"] = share(entry.before);
      PrintJson(object);
    }
  }
}

absl::Status WritePage(const Arguments& arguments, Historian& historian,
                       const std::vector<Issue>& issues, const Digest& digest,
                       const Period& period) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Repository> repository, OpenRepository(arguments));
  ASSIGN_OR_RETURN(const std::string page,
                   ReportPage(historian, repository.get(), issues, digest, period));
  const std::string path = arguments.Text("--html");
  if (path == "-") {
    Print(page);
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(WriteFile(path, page));
  Warn(absl::StrCat("wrote ", path, ", with ", Counted(std::ssize(issues), "issue")));
  return absl::OkStatus();
}

absl::StatusOr<Exit> RunReport(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::optional<absl::Time> since, arguments.Time("--since"));
  const absl::Time now = absl::Now();
  if (since > now) return absl::InvalidArgumentError("--since is in the future");
  return Ask(arguments, [&](Historian& historian) -> absl::StatusOr<Exit> {
    ASSIGN_OR_RETURN(const Period period,
                     LoadPeriod(historian.db(), since.value_or(now - absl::Hours(24)), now));
    IssueFilter filter;
    if (!arguments.Has("--html")) filter.seen_since = period.EarliestCompared();
    ASSIGN_OR_RETURN(const std::vector<Issue> issues, historian.List(filter));
    const Digest digest = ComposeDigest(issues, period);
    if (arguments.Has("--html")) {
      RETURN_IF_ERROR(WritePage(arguments, historian, issues, digest, period));
    } else if (arguments.Has("--json")) {
      PrintDigestJson(digest, now);
    } else {
      ASSIGN_OR_RETURN(const std::string markdown, DigestMarkdown(historian.db(), digest, period));
      Print(markdown);
    }
    return Exit::kDone;
  });
}

const Registration kReport({
    .name = "report",
    .section = Section::kQuestions,
    .summary = "Print a digest as Markdown, or write a page with every issue",
    .details =
        "The digest has what regressed, is new, is rising, failed most runs and went quiet.\n"
        "The page is one file that needs no server and no network.",
    .example = "crashdb report >> \"$GITHUB_STEP_SUMMARY\"\ncrashdb report --html crashes.html",
    .options = {{"--since", "TIME", "The start of the period (default: 24h)"},
                {"--html", "FILE", "Write the page to FILE, or to stdout for -"}},
    .run = RunReport,
});

}  // namespace
}  // namespace crashdb
