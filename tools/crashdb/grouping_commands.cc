// The commands that show and change the grouping: rules, regroup, merge and split.
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "bisect/history/issue_reference.h"
#include "ingest/recorder/regroup.h"
#include "schema/corrections.h"
#include "schema/signer.h"
#include "tools/crashdb/database.h"
#include "tools/crashdb/output.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

void PrintPlanAsJson(const RegroupPlan& plan, bool dry_run) {
  constexpr const char* kKeys[] = {"merged", "divided", "held_apart"};
  Json line = {{"dry_run", dry_run},
               {"crashes", plan.crashes},
               {"resigned", plan.resigned},
               {"issues_before", plan.issues_before},
               {"issues_after", plan.issues_after}};
  for (const char* key : kKeys) line[key] = Json::array();
  for (const Transfer& transfer : plan.transfers) {
    line[kKeys[transfer.reason]].push_back({{"from", transfer.from},
                                            {"to", transfer.to},
                                            {"crashes", transfer.crashes},
                                            {"title", transfer.title}});
  }
  PrintJson(line);
}

void PrintPlan(const RegroupPlan& plan, bool dry_run) {
  constexpr const char* kVerbs[] = {"merges into", "divides to", "stays apart from"};
  Table table({{"ISSUE", Table::kNumber},
               {"CHANGE"},
               {"ISSUE", Table::kNumber},
               {"CRASHES", Table::kNumber},
               {"TITLE", Table::kElastic}});
  bool held = false;
  for (const Transfer& transfer : plan.transfers) {
    table.Add({{absl::StrCat(transfer.from)},
               {kVerbs[transfer.reason]},
               {absl::StrCat(transfer.to)},
               {Grouped(transfer.crashes)},
               {transfer.title}});
    held |= transfer.reason == Transfer::kHeld;
  }
  if (!plan.transfers.empty()) Print(table.Text());
  if (held) {
    Print(
        "Issues that were merged or split by hand stay apart even when they are signed alike.\n"
        "New crashes go to the second of the two; crashdb merge joins them.\n");
  }
  Print(absl::StrCat(Grouped(plan.resigned), " of ", Counted(plan.crashes, "crash"),
                     dry_run ? " would get" : " got", " another signature: ",
                     Counted(plan.issues_before, "issue"), " before, ", Grouped(plan.issues_after),
                     " after.", dry_run ? " Nothing was changed.\n" : "\n"));
}

absl::StatusOr<Exit> RunRules(const Arguments& arguments) {
  std::string project;
  if (HasDatabase(arguments)) {
    ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kRead));
    ASSIGN_OR_RETURN(const StoredSigner signer, LoadSigner(db.connection()));
    project = signer.project_rules;
  }
  const std::string built_in(arguments.Has("--project") ? "" : Rules::BuiltInText());
  if (arguments.Has("--json")) {
    PrintJson({{"project", OrNull(project)}, {"built_in", OrNull(built_in)}});
  } else {
    const bool both = !project.empty() && !built_in.empty();
    Print(Printable(
        absl::StrCat(absl::StrReplaceAll(project, {{"\r\n", "\n"}}), both ? "\n" : "", built_in)));
  }
  return Exit::kDone;
}

absl::StatusOr<Exit> RunRegroup(const Arguments& arguments) {
  ProgressBar bar("Signing", "crashes");
  RegroupOptions options = {.dry_run = arguments.Has("--dry-run")};
  options.progress = [&](uint64_t done, uint64_t total) { bar.Update(done, total); };
  if (arguments.Has("--rules")) {
    ASSIGN_OR_RETURN(options.rules, Rules::Load(arguments.Text("--rules")));
  }
  ASSIGN_OR_RETURN(Database db,
                   OpenDatabase(arguments, options.dry_run ? Access::kRead : Access::kWrite));
  ASSIGN_OR_RETURN(const RegroupPlan plan, Regroup(db.connection(), options));
  bar.Clear();
  (arguments.Has("--json") ? PrintPlanAsJson : PrintPlan)(plan, options.dry_run);
  return Exit::kDone;
}

absl::StatusOr<Exit> RunMerge(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kWrite));
  ASSIGN_OR_RETURN(const IssueId keep, FindIssue(db.connection(), arguments.Text("KEEP")));
  std::vector<IssueId> others;
  for (const std::string& other : arguments.List("OTHER")) {
    ASSIGN_OR_RETURN(others.emplace_back(), FindIssue(db.connection(), other));
  }
  ASSIGN_OR_RETURN(const std::vector<IssueId> merged, MergeIssues(db.connection(), keep, others));
  ASSIGN_OR_RETURN(const std::string title, LoadTitle(db.connection(), keep));
  if (arguments.Has("--json")) {
    PrintJson({{"issue", keep}, {"title", title}, {"merged", merged}});
  } else {
    const std::string what = merged.empty()
                                 ? "Already part of"
                                 : absl::StrCat("Merged ", absl::StrJoin(merged, ", "), " into");
    Print(absl::StrCat(what, " issue ", keep, ": ", Printable(title), "\n"));
  }
  return Exit::kDone;
}

absl::StatusOr<Exit> RunSplit(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Database db, OpenDatabase(arguments, Access::kWrite));
  ASSIGN_OR_RETURN(const IssueId from, FindIssue(db.connection(), arguments.Text("ISSUE")));
  ASSIGN_OR_RETURN(const IssueId issue,
                   SplitIssue(db.connection(), from, arguments.List("SIGNATURE")));
  ASSIGN_OR_RETURN(const std::string title, LoadTitle(db.connection(), issue));
  if (arguments.Has("--json")) {
    PrintJson({{"issue", issue}, {"title", title}, {"split_from", from}});
  } else {
    Print(absl::StrCat("Split issue ", issue, " from ", from, ": ", Printable(title), "\n"));
  }
  return Exit::kDone;
}

const Registration kRules({
    .name = "rules",
    .section = Section::kGrouping,
    .summary = "Print the rules in force",
    .details = "The project's stored rules come first, as they are tried first.",
    .example = "crashdb rules --project > rules.toml",
    .options = {{"--project", "", "Only the project's own rules, to edit and give to regroup"}},
    .run = RunRules,
});

const Registration kRegroup({
    .name = "regroup",
    .section = Section::kGrouping,
    .summary = "Store new rules, and sign all stored crashes again",
    .details = "An issue's id, status and links go with its oldest crash. Merges and splits stay.",
    .example = "crashdb regroup --rules rules.toml --dry-run",
    .options = {{"--rules", "FILE", "The project's rules, in place of the stored ones"},
                {"--dry-run", "", "Only show which issues would merge or divide"}},
    .run = RunRegroup,
});

const Registration kMerge({
    .name = "merge",
    .section = Section::kGrouping,
    .summary = "Make several issues one",
    .details = "KEEP keeps its title and status. The other ids go on answering, as KEEP.",
    .example = "crashdb merge 12 31 40",
    .options = {{.name = "KEEP", .help = "The issue that stays", .required = true},
                {.name = "OTHER",
                 .help = "An issue to merge into it",
                 .required = true,
                 .repeated = true}},
    .run = RunMerge,
});

const Registration kSplit({
    .name = "split",
    .section = Section::kGrouping,
    .summary = "Move signatures out of an issue, to one of their own",
    .details = "Splitting off what was merged brings back its id, status and links.",
    .example = "crashdb split 12 9f3c01aa",
    .options = {{.name = "ISSUE", .help = "The issue to divide", .required = true},
                {.name = "SIGNATURE",
                 .help = "One of its signatures, or the start of one",
                 .required = true,
                 .repeated = true}},
    .run = RunSplit,
});

}  // namespace
}  // namespace crashdb
