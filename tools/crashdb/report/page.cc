#include "tools/crashdb/report/page.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "schema/signer.h"
#include "support/text.h"
#include "support/timestamp.h"
#include "tools/crashdb/issue_json.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {
namespace {

constexpr absl::string_view kHtml =
#include "embedded/tools/crashdb/report/page.html.inc"
    ;
constexpr absl::string_view kStyle =
#include "embedded/tools/crashdb/report/page.css.inc"
    ;
constexpr absl::string_view kScript =
#include "embedded/tools/crashdb/report/elements.js.inc"
#include "embedded/tools/crashdb/report/issue.js.inc"
#include "embedded/tools/crashdb/report/list.js.inc"
#include "embedded/tools/crashdb/report/strip.js.inc"
    ;

constexpr size_t kMostInFull = 1000;
constexpr size_t kMostRankedByStack = 50;  // Each costs a walk of the repository's trees.
constexpr size_t kBytesForFull = 12'000'000;
constexpr size_t kBytesForAll = 19'000'000;
constexpr size_t kMostFrames = 200;
constexpr size_t kFramesInBrief = 6;
constexpr size_t kMostCounts = 20;
constexpr size_t kLongestText = 300;

// No "<" is left, so nothing in the data can end the element that holds it.
std::string Embeddable(const Json& value) {
  return absl::StrReplaceAll(value.dump(-1, ' ', false, Json::error_handler_t::replace),
                             {{"<", "\\u003c"}});
}

void Truncate(Json& array, size_t size) {
  if (array.size() > size) array.erase(array.begin() + size, array.end());
}

// Numbers the frames and keeps the innermost `count`.
void TrimFrames(Json& issue, size_t count, bool keep_plumbing) {
  Json& frames = issue["frames"];
  issue["frame_count"] = frames.size();
  for (size_t i = 0; i < frames.size(); ++i) frames[i]["number"] = i;
  if (!keep_plumbing) {
    std::erase_if(frames.get_ref<Json::array_t&>(),
                  [](const Json& frame) { return frame["role"] == "skipped"; });
  }
  Truncate(frames, count);
  for (Json& frame : frames) {
    if (frame["function"].is_null()) continue;
    frame["function"] = Shortened(frame["function"].get<std::string>(), kLongestText);
  }
}

Json InFull(const Issue& issue, const Dossier& dossier, absl::Time now) {
  Json object = DossierJson(issue, dossier, now);
  TrimFrames(object, kMostFrames, /*keep_plumbing=*/true);
  Truncate(object["tests"], kMostCounts);
  object["first_seen"].erase("suspects");
  for (Json& cell : object["strip"]["cells"]) cell[0] = ShortHash(cell[0].get<std::string>());
  for (Json& bisection : object["bisections"]) bisection.erase("candidates");
  return object;
}

void AddBriefly(const Crash& example, const Rules& rules, Json& object) {
  AddCrashJson(example, Sign(example.trace, example.test, rules), object);
  TrimFrames(object, kFramesInBrief, /*keep_plumbing=*/false);
  object["message"] = OrNull(Shortened(example.trace.message, kLongestText));
  object.erase("top_frames");
}

// What the digest names comes first, then what is open, each in the order of `issues`.
std::vector<size_t> ByUrgency(const std::vector<Issue>& issues, const std::vector<Json>& objects) {
  std::vector<size_t> order(issues.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    const Json& topic = objects[i]["topic"];
    const bool pressing = !issues[i].past_fix.empty() || topic == "new" || topic == "rising";
    return pressing ? 0 : issues[i].state == IssueState::kOpen ? 1 : 2;
  });
  return order;
}

std::vector<Json> ListRows(const std::vector<Issue>& issues, const Digest& digest, absl::Time now) {
  std::vector<Json> rows;
  rows.reserve(issues.size());
  for (const Issue& issue : issues) {
    rows.push_back(IssueJson(issue, now));
    rows.back()["jobs"] = CountsJson(CountByJob(issue));
    rows.back()["topic"] = nullptr;
  }
  for (const Topic topic : kTopics) {
    for (const DigestEntry& entry : digest.Under(topic)) {
      rows[entry.issue - issues.data()]["topic"] = std::string(TopicName(topic));
    }
  }
  return rows;
}

}  // namespace

absl::StatusOr<std::string> ReportPage(Historian& historian, const Repository* repository,
                                       const std::vector<Issue>& issues, const Digest& digest,
                                       const Period& period) {
  ASSIGN_OR_RETURN(const Rules rules, LoadRules(historian.db()));
  std::vector<IssueId> ids(issues.size());
  std::ranges::transform(issues, ids.begin(), &Issue::id);
  ASSIGN_OR_RETURN(const auto examples, LoadExamples(historian.db(), ids));

  std::vector<Json> rows = ListRows(issues, digest, period.now);
  std::vector<std::string> texts(rows.size());
  std::ranges::transform(rows, texts.begin(), Embeddable);
  size_t bytes = 0;
  for (const std::string& text : texts) bytes += text.size() + 1;

  ProgressBar progress("Writing the page", "issues");
  size_t done = 0;
  for (const size_t i : ByUrgency(issues, rows)) {
    Json object = std::move(rows[i]);
    if (done < kMostInFull && bytes < kBytesForFull) {
      const Repository* checkout = done < kMostRankedByStack ? repository : nullptr;
      ASSIGN_OR_RETURN(const Dossier dossier,
                       LoadDossier(historian, issues[i], rules, checkout,
                                   checkout != nullptr ? kMostSuspects : kLeadingSuspects));
      object.update(InFull(issues[i], dossier, period.now));
    } else {
      AddBriefly(examples.at(issues[i].id), rules, object);
    }
    std::string text = Embeddable(object);
    bytes += text.size() - texts[i].size();
    if (bytes > kBytesForAll) break;
    texts[i] = std::move(text);
    progress.Update(++done, issues.size());
  }

  const Json about = {{"time", FormatTimestamp(period.now)},
                      {"since", FormatTimestamp(period.since)},
                      {"main_line", OrNull(historian.main_branch())}};
  // One pass, so a marker inside the data is not replaced in its turn.
  return absl::StrReplaceAll(
      kHtml, {{"/*STYLE*/", kStyle},
              {"/*SCRIPT*/", kScript},
              {"/*DATA*/", absl::StrCat("{\"about\":", Embeddable(about), ",\"issues\":[",
                                        absl::StrJoin(texts, ","), "]}")}});
}

}  // namespace crashdb
