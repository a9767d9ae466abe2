// What the commands that ask about stored issues share.
#pragma once

#include "absl/functional/function_ref.h"
#include "bisect/history/historian.h"
#include "schema/database.h"
#include "tools/crashdb/command.h"

namespace crashdb {

// The positional argument of commands that take one issue or several.
Option IssueArguments();

// Opens the database for reading. Only --main makes it write, to remember the main line.
absl::StatusOr<Database> OpenForQuestions(const Arguments& arguments);

// Runs `answer` on one snapshot of the database.
absl::StatusOr<Exit> Ask(const Arguments& arguments,
                         absl::FunctionRef<absl::StatusOr<Exit>(Historian&)> answer);

// Adds the issues that `references` name to `ids`, each once. Warns of each crash in a log that has
// no issue, and then returns kUnwelcome.
absl::StatusOr<Exit> LookUpIssues(Connection& db, const std::vector<std::string>& references,
                                  std::vector<IssueId>& ids);

// Asks about each issue that ISSUE names, with a blank line between answers in text.
absl::StatusOr<Exit> AskAboutEach(const Arguments& arguments,
                                  absl::FunctionRef<absl::Status(Historian&, const Issue&)> answer);

// --limit. Without it, JSON has no limit and text has `for_text`.
absl::StatusOr<std::optional<int64_t>> RowLimit(const Arguments& arguments, int64_t for_text);

}  // namespace crashdb
