#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "tools/crashdb/issue_json.h"
#include "tools/crashdb/issue_text.h"
#include "tools/crashdb/question.h"

namespace crashdb {
namespace {

constexpr int64_t kRowsInText = 30;

std::string OrderNames() {
  return absl::StrJoin(kIssueOrders, ", ", [](std::string* names, const IssueOrder& order) {
    absl::StrAppend(names, order.name);
  });
}

// The values of an option that may be repeated or list several, in lower case.
std::vector<std::string> Choices(const Arguments& arguments, const std::string& option) {
  const std::string all = absl::AsciiStrToLower(absl::StrJoin(arguments.List(option), ","));
  return absl::StrSplit(all, absl::ByAnyChar(", "), absl::SkipEmpty());
}

absl::Status NoSuchChoice(absl::string_view option, absl::string_view given,
                          absl::string_view choices) {
  return absl::InvalidArgumentError(
      absl::StrCat(option, " takes ", choices, "; not '", given, "'"));
}

absl::Status ReadStatuses(const Arguments& arguments, IssueFilter& filter) {
  for (const std::string& status : Choices(arguments, "--status")) {
    const auto* state = std::ranges::find(kIssueStates, status, StateName);
    if (state != std::end(kIssueStates)) {
      filter.states.push_back(*state);
    } else if (status == "regressed") {
      filter.list_regressed = true;
    } else {
      return NoSuchChoice("--status", status, "open, regressed, resolved, ignored");
    }
  }
  if (filter.list_regressed || !filter.states.empty()) filter.regressed.emplace();
  return absl::OkStatus();
}

absl::StatusOr<IssueFilter> ReadFilter(const Arguments& arguments) {
  IssueFilter filter{.kinds = Choices(arguments, "--kind"),
                     .job = arguments.Text("--job"),
                     .branch = arguments.Text("--branch"),
                     .test = arguments.Text("--test"),
                     .search = arguments.Text("--search")};
  RETURN_IF_ERROR(ReadStatuses(arguments, filter));
  for (const std::string& kind : filter.kinds) {
    if (!ParseKind(kind)) return NoSuchChoice("--kind", kind, KindNames());
  }
  for (const std::string& name : Choices(arguments, "--sort")) {
    const auto* order = std::ranges::find(kIssueOrders, name, &IssueOrder::name);
    if (order == std::end(kIssueOrders)) return NoSuchChoice("--sort", name, OrderNames());
    filter.order = *order;
  }
  ASSIGN_OR_RETURN(filter.seen_since, arguments.Time("--since"));
  ASSIGN_OR_RETURN(filter.new_since, arguments.Time("--new-since"));
  ASSIGN_OR_RETURN(filter.limit, RowLimit(arguments, kRowsInText));
  return filter;
}

std::string IssuesText(const std::vector<Issue>& issues, absl::Time now) {
  Table table({{"ID", Table::kNumber},
               {"STATUS"},
               {"RUNS", Table::kNumber},
               {"MAIN", Table::kNumber},
               {absl::StrCat(kTrendDays, " DAYS"), Table::kOptional},
               {"LAST SEEN", Table::kOptional},
               {"FIRST SEEN", Table::kOptional},
               {"TITLE", Table::kElastic}});
  for (const Issue& issue : issues) {
    table.Add({{absl::StrCat(issue.id), Style::kBold},
               {std::string(issue.Status()), StatusStyle(issue)},
               {Grouped(issue.runs)},
               {Grouped(issue.main_runs)},
               {Sparkline(issue.Trend(now, kTrendDays)), Style::kCyan},
               {Ago(issue.LatestRun().time, now)},
               {issue.first_commit.empty() ? "-" : ShortHash(issue.first_commit), Style::kYellow},
               {issue.title}});
  }
  return table.Text();
}

absl::StatusOr<Exit> RunIssues(const Arguments& arguments) {
  ASSIGN_OR_RETURN(IssueFilter filter, ReadFilter(arguments));
  return Ask(arguments, [&](Historian& historian) -> absl::StatusOr<Exit> {
    if (filter.list_regressed || std::ranges::count(filter.states, IssueState::kResolved) > 0) {
      ASSIGN_OR_RETURN(const std::vector<Issue> regressed, historian.Regressed());
      for (const Issue& issue : regressed) filter.regressed->push_back(issue.id);
    }
    ASSIGN_OR_RETURN(const std::vector<Issue> issues, historian.List(filter));
    const absl::Time now = absl::Now();
    if (arguments.Has("--json")) {
      for (const Issue& issue : issues) PrintJson(IssueJson(issue, now));
      return Exit::kDone;
    }
    Print(issues.empty() ? "No issues.\n" : IssuesText(issues, now));
    if (!arguments.Has("--limit") && std::ssize(issues) == kRowsInText) {
      Warn(absl::StrCat("these are the first ", kRowsInText, "; --limit shows more"));
    }
    return Exit::kDone;
  });
}

const Registration kIssues({
    .name = "issues",
    .section = Section::kQuestions,
    .summary = "List issues, those that failed the most main-line runs first",
    .details =
        "A NAME is matched whole and in any letter case, and '*' in it stands for any text.\n"
        "A TIME is an age (7d), a date or RFC 3339.",
    .example = "crashdb issues --status open,regressed --job 'linux*' --since 7d",
    .options = {{"--status", "LIST", "Any of open, regressed, resolved, ignored", false, true},
                {"--kind", "LIST", "Kinds of crash, such as segfault,assertion", false, true},
                {"--job", "NAME", "Shown in this job"},
                {"--branch", "NAME", "Shown on this branch"},
                {"--test", "NAME", "Shown in this test"},
                {"--since", "TIME", "Last seen at or after this time"},
                {"--new-since", "TIME", "First seen at or after this time"},
                {"--search", "TEXT", "With this text in the title, the message or the stack"},
                {"--sort", "ORDER", "One of " + OrderNames()},
                {"--limit", "N", "At most N issues (default: 30, or all with --json)"}},
    .run = RunIssues,
});

}  // namespace
}  // namespace crashdb
