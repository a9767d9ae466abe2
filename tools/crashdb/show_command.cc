#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "schema/signer.h"
#include "support/timestamp.h"
#include "tools/crashdb/checkout.h"
#include "tools/crashdb/crash_view.h"
#include "tools/crashdb/issue_json.h"
#include "tools/crashdb/issue_text.h"
#include "tools/crashdb/question.h"

namespace crashdb {
namespace {

constexpr size_t kMostRows = 8;

std::string Part(absl::string_view heading, absl::string_view body) {
  return body.empty() ? "" : absl::StrCat("\n", Styled(heading, Style::kBold), "\n", body);
}

std::string Indented(absl::string_view text) {
  text = absl::StripTrailingAsciiWhitespace(text);
  if (text.empty()) return "";
  return absl::StrCat("  ", absl::StrReplaceAll(Printable(text), {{"\n", "\n  "}}), "\n");
}

std::string FactsText(const Issue& issue, const Dossier& dossier, absl::Time now) {
  Table table({{}, {}}, 2);
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) table.Add({{label, Style::kDim}, {value}});
  };
  const auto when = [&](std::optional<absl::Time> time) {
    return time ? absl::StrCat(FormatTimestamp(*time), " (", Ago(*time, now), ")") : "";
  };
  add("Count", absl::StrCat(Counted(issue.count, "crash"), " in ", Counted(issue.runs, "run"), ", ",
                            Grouped(issue.main_runs), " on the main line"));
  add("Earliest", when(issue.first_time));
  add("Latest", when(issue.last_time));
  add("Latest run", dossier.url);
  add("Trend",
      absl::StrCat(Sparkline(issue.Trend(now, kTrendDays)), " over ", kTrendDays, " days"));
  add("Fixed in", ShortHash(issue.resolution.fixed_in));
  add("Back at", ShortHash(issue.regressed_in));
  if (!issue.past_fix.empty()) add("Past the fix", Counted(std::ssize(issue.past_fix), "run"));
  for (const std::string& link : issue.links) add("Link", link);
  for (const std::string& hash : absl::MakeSpan(issue.signatures).subspan(0, kMostRows)) {
    add("Signature", hash);
  }
  if (issue.signatures.size() > kMostRows) {
    add("", absl::StrCat("and ", issue.signatures.size() - kMostRows, " more"));
  }
  return table.Text();
}

std::string CountsText(const std::vector<NamedCount>& counts) {
  Table table({{"", Table::kNumber}, {"", Table::kElastic}}, 2);
  for (const NamedCount& entry : absl::MakeSpan(counts).subspan(0, kMostRows)) {
    table.Add({{Grouped(entry.count)}, {entry.name}});
  }
  if (counts.size() > kMostRows) {
    table.Add({{}, {absl::StrCat("and ", counts.size() - kMostRows, " more"), Style::kDim}});
  }
  return table.Text();
}

std::string SimilarText(const std::vector<SimilarIssue>& similar) {
  Table table({{"", Table::kNumber}, {"", Table::kNumber}, {"", Table::kElastic}}, 2);
  for (const SimilarIssue& other : similar) {
    table.Add(
        {{absl::StrCat(other.id), Style::kBold}, {Percent(other.score) + " alike"}, {other.title}});
  }
  return table.Text();
}

std::string EventDetail(const Event& event) {
  const Json detail = Json::parse(event.detail);
  if (event.type == "link") return detail["url"];
  if (event.type != "bisection") return ShortHash(detail.value("fixed_in", ""));
  const std::string outcome = detail["first_bad"].is_null()
                                  ? detail.value("status", "")
                                  : absl::StrCat(detail.value("fix", false) ? "fix " : "first bad ",
                                                 ShortHash(detail.value("first_bad", "")), ", ",
                                                 Percent(detail.value("confidence", 0.0)), " sure");
  return absl::StrCat(outcome, ", after ", Counted(detail.value("runs", 0), "run"));
}

std::string EventsText(const std::vector<Event>& events) {
  Table table({{}, {}, {}}, 2);
  for (const Event& event : events) {
    table.Add({{FormatTimestamp(event.time), Style::kDim}, {event.type}, {EventDetail(event)}});
  }
  return table.Text();
}

std::string DossierText(const Issue& issue, const Dossier& dossier, absl::Time now) {
  const std::string by_test =
      issue.count > kCrashesCountedByTest
          ? absl::StrCat("Crashes by test, of the last ", Grouped(kCrashesCountedByTest))
          : "Crashes by test";
  return absl::StrCat(
      IssueHeading(issue), FactsText(issue, dossier, now),
      Part("Message", Indented(dossier.example.trace.message)),
      Part("Stack", StackText(dossier.example.trace, dossier.signing)),
      Part("Excerpt", Indented(dossier.example.excerpt)),
      Part("Crashes by job", CountsText(dossier.jobs)), Part(by_test, CountsText(dossier.tests)),
      Part("Similar issues", SimilarText(dossier.similar)),
      Part("Triage and bisections", EventsText(dossier.events)), OnsetText(issue, dossier.onset));
}

absl::StatusOr<Exit> RunShow(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Repository> repository, OpenRepository(arguments));
  return AskAboutEach(arguments, [&](Historian& historian, const Issue& issue) -> absl::Status {
    ASSIGN_OR_RETURN(const Rules rules, LoadRules(historian.db()));
    ASSIGN_OR_RETURN(const Dossier dossier, LoadDossier(historian, issue, rules, repository.get()));
    if (arguments.Has("--json")) {
      PrintJson(DossierJson(issue, dossier, absl::Now()));
    } else {
      Print(DossierText(issue, dossier, absl::Now()));
    }
    return absl::OkStatus();
  });
}

const Registration kShow({
    .name = "show",
    .section = Section::kQuestions,
    .summary = "Show an issue: its stack, counts, first seen, bisections and similar issues",
    .details = "Exits 3 if a log shows a crash that has no issue.",
    .example = "crashdb show 12",
    .options = {IssueArguments()},
    .run = RunShow,
});

}  // namespace
}  // namespace crashdb
