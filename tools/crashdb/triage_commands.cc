// resolve, ignore, reopen and link.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "bisect/history/issue_reference.h"
#include "bisect/history/stored_graph.h"
#include "schema/transaction.h"
#include "signature/redact.h"
#include "tools/crashdb/checkout.h"
#include "tools/crashdb/database.h"
#include "tools/crashdb/issue_json.h"
#include "tools/crashdb/issue_text.h"
#include "tools/crashdb/question.h"

namespace crashdb {
namespace {

using Change = absl::FunctionRef<absl::Status(Connection&, const std::vector<IssueId>&)>;

absl::Status PrintIssues(const Arguments& arguments, Connection& db,
                         const std::vector<IssueId>& ids) {
  ASSIGN_OR_RETURN(const Historian historian, Historian::Load(db));
  ASSIGN_OR_RETURN(const std::vector<Issue> issues, historian.List({.ids = ids}));
  for (const Issue& issue : issues) {
    if (arguments.Has("--json")) {
      PrintJson(IssueJson(issue, absl::Now()));
      continue;
    }
    Print(IssueHeading(issue));
    const std::string& fix = issue.resolution.fixed_in;
    if (!fix.empty()) Print(absl::StrCat("  fixed in ", ShortHash(fix), "\n"));
    if (!issue.past_fix.empty()) {
      Print(absl::StrCat("  but it showed in ", Counted(std::ssize(issue.past_fix), "run"),
                         " with that fix\n"));
    }
    for (const std::string& link : issue.links) Print(absl::StrCat("  ", Printable(link), "\n"));
  }
  return absl::OkStatus();
}

// Changes all the issues or, if one cannot be found, none.
absl::StatusOr<Exit> Triage(const Arguments& arguments, const std::vector<std::string>& references,
                            Change change) {
  ASSIGN_OR_RETURN(Database database, OpenDatabase(arguments, Access::kWrite));
  Connection& db = database.connection();
  std::vector<IssueId> ids;
  for (const std::string& reference : references) {
    ASSIGN_OR_RETURN(ids.emplace_back(), FindIssue(db, reference));
  }
  if (arguments.Has("--main")) RETURN_IF_ERROR(SyncWithCheckout(arguments, db));
  RETURN_IF_ERROR(change(db, ids));
  RETURN_IF_ERROR(WithSnapshot(db, [&] { return PrintIssues(arguments, db, ids); }));
  return Exit::kDone;
}

absl::StatusOr<std::string> FixOnMainLine(const Arguments& arguments, Connection& db) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Repository> repository, OpenRepository(arguments));
  const std::string revision = arguments.Text("--fixed-in");
  ASSIGN_OR_RETURN(std::string fix, ResolveCommit(db, repository.get(), revision));
  ASSIGN_OR_RETURN(const bool on_main, IsOnMainLine(db, fix));
  if (on_main) return fix;
  return absl::FailedPreconditionError(absl::StrCat(
      "--fixed-in ", revision, " is not on the main line, so no later commit may ever contain it; ",
      "fetch, and name the commit as it was merged"));
}

absl::StatusOr<Exit> RunResolve(const Arguments& arguments) {
  return Triage(arguments, arguments.List("ISSUE"),
                [&](Connection& db, const std::vector<IssueId>& ids) -> absl::Status {
                  RETURN_IF_ERROR(SyncWithCheckout(arguments, db));
                  std::string fix;
                  if (arguments.Has("--fixed-in")) {
                    ASSIGN_OR_RETURN(fix, FixOnMainLine(arguments, db));
                  }
                  return SetState(db, ids, IssueState::kResolved, fix);
                });
}

template <IssueState kState>
absl::StatusOr<Exit> RunSetState(const Arguments& arguments) {
  return Triage(
      arguments, arguments.List("ISSUE"),
      [](Connection& db, const std::vector<IssueId>& ids) { return SetState(db, ids, kState); });
}

absl::StatusOr<Exit> RunLink(const Arguments& arguments) {
  std::vector<std::string> references = arguments.List("ISSUE");
  const std::string given(absl::StripAsciiWhitespace(references.back()));
  references.pop_back();
  if (references.empty() || !absl::StrContains(given, "://") ||
      std::ranges::any_of(given, absl::ascii_isspace)) {
    return absl::InvalidArgumentError(
        "link takes issues and then a URL, as in: crashdb link 12 https://example.com/issues/345");
  }
  return Triage(arguments, references, [&](Connection& db, const std::vector<IssueId>& ids) {
    return SetLink(db, ids, Redact(given), !arguments.Has("--remove"));
  });
}

const Registration kResolve({
    .name = "resolve",
    .section = Section::kTriage,
    .summary = "Mark issues as fixed",
    .details = "An issue is regressed once it shows on a main-line commit that contains its fix.",
    .example = "crashdb resolve 12 15 --fixed-in 3f2a9c1",
    .options = {IssueArguments(),
                {"--fixed-in", "REV", "The fix, on the main line (default: the main line's tip)"}},
    .run = RunResolve,
});

const Registration kIgnore({
    .name = "ignore",
    .section = Section::kTriage,
    .summary = "Keep counting issues, but leave them out of the digest",
    .example = "crashdb ignore 12",
    .options = {IssueArguments()},
    .run = RunSetState<IssueState::kIgnored>,
});

const Registration kReopen({
    .name = "reopen",
    .section = Section::kTriage,
    .summary = "Make resolved, regressed or ignored issues open",
    .example = "crashdb reopen 12",
    .options = {IssueArguments()},
    .run = RunSetState<IssueState::kOpen>,
});

const Registration kLink({
    .name = "link",
    .section = Section::kTriage,
    .summary = "Record a tracker link on issues",
    .example = "crashdb link 12 https://example.com/issues/345",
    .options = {{"ISSUE", "", "One issue or several, and then the URL", true, true},
                {"--remove", "", "Remove the link"}},
    .run = RunLink,
});

}  // namespace
}  // namespace crashdb
