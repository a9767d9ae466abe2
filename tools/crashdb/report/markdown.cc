#include "tools/crashdb/report/markdown.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "bisect/history/dossier.h"
#include "support/text.h"
#include "tools/crashdb/output.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

// Together these keep an entry near 1,100 bytes, and five topics within the limit.
constexpr size_t kEntriesPerTopic = 10;
constexpr size_t kLongestTitle = 200;
constexpr size_t kJobsNamed = 3;
constexpr size_t kLongestJob = 70;
constexpr size_t kLongestUrl = 400;

constexpr absl::string_view kHeadings[] = {"Regressed", "New", "Rising", "Worst offenders",
                                           "Gone quiet"};

std::string Code(absl::string_view text, size_t longest) {
  const std::string plain = absl::StrReplaceAll(Printable(text), {{"`", "'"}, {"\n", " "}});
  return absl::StrCat("`", plain.empty() ? "?" : Shortened(plain, longest), "`");
}

// Empty unless `url` is a web address.
std::string RunLink(absl::string_view url) {
  if (!absl::StartsWith(url, "https://") && !absl::StartsWith(url, "http://")) return "";
  std::string escaped;
  for (const unsigned char c : url) {
    const bool plain = absl::ascii_isalnum(c) || absl::StrContains(":/?#&=%+,;._~-", c);
    escaped += plain ? std::string(1, c) : absl::StrFormat("%%%02X", c);
  }
  return escaped.size() > kLongestUrl ? "" : absl::StrCat(" · [latest run](", escaped, ")");
}

std::string JobsText(const Issue& issue) {
  const std::vector<NamedCount> jobs = CountByJob(issue);
  std::string text;
  for (const NamedCount& job : absl::MakeSpan(jobs).subspan(0, kJobsNamed)) {
    absl::StrAppend(&text, text.empty() ? " · in " : ", ", Code(job.name, kLongestJob));
  }
  if (jobs.size() > kJobsNamed) absl::StrAppend(&text, " and ", jobs.size() - kJobsNamed, " more");
  return text;
}

std::string ShareText(const Share& share) {
  return absl::StrCat(Grouped(share.shown), " of ", Counted(share.runs, "run"));
}

std::string Day(absl::Time time) { return absl::FormatTime("%F", time, absl::UTCTimeZone()); }

// An id is never written "#12", which GitHub would take for one of its own issues.
std::string EntryText(const DigestEntry& entry, absl::string_view url) {
  const Issue& issue = *entry.issue;
  std::string text = absl::StrCat("- **Issue ", issue.id, "** ", Code(issue.title, kLongestTitle),
                                  "\n  - ", ShareText(entry.lately));
  if (entry.before.shown > 0) absl::StrAppend(&text, " (before: ", ShareText(entry.before), ")");
  absl::StrAppend(&text, ", ", Counted(issue.count, "crash"), " in all", JobsText(issue),
                  "\n  - First seen ", Day(issue.first_main_time.value_or(*issue.first_time)));
  if (issue.first_place) {
    absl::StrAppend(&text, " at ", ShortHash(issue.first_commit),
                    issue.on_main ? "" : ", off the main line");
  }
  // The culprit from before a fix is not the one that brought the crash back.
  const bool fixed_since = issue.resolution.commit > issue.culprit_commit;
  if (!issue.culprit.empty() && !fixed_since) {
    absl::StrAppend(&text, " · bisected to ", ShortHash(issue.culprit));
  }
  if (!issue.resolution.fixed_in.empty()) {
    absl::StrAppend(&text, " · was fixed in ", ShortHash(issue.resolution.fixed_in));
  }
  if (issue.regressed_place) absl::StrAppend(&text, ", back at ", ShortHash(issue.regressed_in));
  return absl::StrCat(text, RunLink(url), "\n");
}

std::string Opening(const Digest& digest, const Period& period) {
  int64_t runs = 0;
  for (const auto& [pool, count] : period.runs) runs += count;
  const std::string heading =
      absl::StrCat("## Crashes since ",
                   absl::FormatTime("%F %H:%M UTC", period.since, absl::UTCTimeZone()), "\n\n");
  if (runs == 0) return heading + "Nothing new, but no run of this period has been ingested.\n";
  const size_t fresh = digest.Under(Topic::kNew).size();
  const size_t regressed = digest.Under(Topic::kRegressed).size();
  if (fresh + regressed == 0) {
    return absl::StrCat(heading, "Nothing new and nothing regressed in ", Counted(runs, "run"),
                        ".\n");
  }
  return absl::StrCat(heading, "**", Counted(fresh, "new issue"), "** and **", Grouped(regressed),
                      " regressed** in ", Counted(runs, "run"), ".\n");
}

}  // namespace

absl::StatusOr<std::string> DigestMarkdown(Connection& db, const Digest& digest,
                                           const Period& period) {
  std::string text = Opening(digest, period);
  for (const Topic topic : kTopics) {
    const std::vector<DigestEntry>& entries = digest.Under(topic);
    if (entries.empty()) continue;
    absl::StrAppend(&text, "\n### ", kHeadings[static_cast<size_t>(topic)], "\n\n");
    for (const DigestEntry& entry : absl::MakeSpan(entries).subspan(0, kEntriesPerTopic)) {
      ASSIGN_OR_RETURN(const std::string url, LoadRunUrl(db, entry.issue->LatestRun().id));
      text += EntryText(entry, url);
    }
    if (entries.size() > kEntriesPerTopic) {
      absl::StrAppend(&text, "- and ", Grouped(entries.size() - kEntriesPerTopic), " more\n");
    }
  }
  return text;
}

}  // namespace crashdb
