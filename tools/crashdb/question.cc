#include "tools/crashdb/question.h"

#include <algorithm>

#include "bisect/history/issue_reference.h"
#include "schema/transaction.h"
#include "tools/crashdb/checkout.h"
#include "tools/crashdb/database.h"
#include "tools/crashdb/output.h"

namespace crashdb {

Option IssueArguments() {
  return {.name = "ISSUE",
          .help = "An id, the start of a signature, or a log that shows the crash",
          .required = true,
          .repeated = true};
}

absl::StatusOr<Database> OpenForQuestions(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Database database, OpenDatabase(arguments, Access::kRead));
  if (arguments.Has("--main")) {
    const absl::Status synced = SyncWithCheckout(arguments, database.connection());
    if (absl::IsPermissionDenied(synced)) {
      Warn("this role may not change the main line, so the stored one is used");
    } else {
      RETURN_IF_ERROR(synced);
    }
  }
  return database;
}

absl::StatusOr<Exit> Ask(const Arguments& arguments,
                         absl::FunctionRef<absl::StatusOr<Exit>(Historian&)> answer) {
  ASSIGN_OR_RETURN(Database database, OpenForQuestions(arguments));
  Exit exit = Exit::kDone;
  RETURN_IF_ERROR(WithSnapshot(database.connection(), [&]() -> absl::Status {
    ASSIGN_OR_RETURN(Historian historian, Historian::Load(database.connection()));
    ASSIGN_OR_RETURN(exit, answer(historian));
    return absl::OkStatus();
  }));
  return exit;
}

absl::StatusOr<Exit> LookUpIssues(Connection& db, const std::vector<std::string>& references,
                                  std::vector<IssueId>& ids) {
  Exit exit = Exit::kDone;
  for (const std::string& reference : references) {
    ASSIGN_OR_RETURN(const NamedIssues named, FindIssues(db, reference));
    for (const IssueId id : named.ids) {
      if (std::ranges::count(ids, id) == 0) ids.push_back(id);
    }
    for (const std::string& sentence : named.unmatched) {
      Warn(sentence);
      exit = Exit::kUnwelcome;
    }
  }
  return exit;
}

absl::StatusOr<Exit> AskAboutEach(
    const Arguments& arguments, absl::FunctionRef<absl::Status(Historian&, const Issue&)> answer) {
  return Ask(arguments, [&](Historian& historian) -> absl::StatusOr<Exit> {
    std::vector<IssueId> ids;
    ASSIGN_OR_RETURN(const Exit exit, LookUpIssues(historian.db(), arguments.List("ISSUE"), ids));
    for (const IssueId id : ids) {
      if (id != ids.front() && !arguments.Has("--json")) Print("\n");
      ASSIGN_OR_RETURN(const Issue issue, historian.Get(id));
      RETURN_IF_ERROR(answer(historian, issue));
    }
    return exit;
  });
}

absl::StatusOr<std::optional<int64_t>> RowLimit(const Arguments& arguments, int64_t for_text) {
  if (!arguments.Has("--limit") && !arguments.Has("--json")) return for_text;
  return arguments.Integer("--limit", 1);
}

}  // namespace crashdb
