#include <nlohmann/json.hpp>

#include "tools/crashdb/checkout.h"
#include "tools/crashdb/issue_json.h"
#include "tools/crashdb/issue_text.h"
#include "tools/crashdb/question.h"

namespace crashdb {
namespace {

absl::StatusOr<Exit> RunFirstSeen(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Repository> repository, OpenRepository(arguments));
  return AskAboutEach(arguments, [&](Historian& historian, const Issue& issue) -> absl::Status {
    ASSIGN_OR_RETURN(const Onset onset, FindOnset(historian, issue, repository.get()));
    if (arguments.Has("--json")) {
      PrintJson(OnsetJson(issue, onset));
    } else {
      Print(IssueHeading(issue) + OnsetText(issue, onset));
    }
    return absl::OkStatus();
  });
}

const Registration kFirstSeen({
    .name = "first-seen",
    .section = Section::kQuestions,
    .summary = "Name the commit where an issue started, the suspects, and the bisection to run",
    .details =
        "The answer follows ancestry and needs no checkout. With one, suspects that touch a\n"
        "file on the stack rank higher. Exits 3 if a log shows a crash that has no issue.",
    .example = "crashdb first-seen 12\ncrashdb first-seen failure.log",
    .options = {IssueArguments()},
    .run = RunFirstSeen,
});

}  // namespace
}  // namespace crashdb
