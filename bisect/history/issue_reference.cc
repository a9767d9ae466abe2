#include "bisect/history/issue_reference.h"

#include <unistd.h>

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "ingest/recorder/lookup.h"
#include "ingest/source/logs.h"
#include "schema/issue_list.h"
#include "schema/signer.h"

namespace crashdb {
namespace {

// A shorter number that is no id would too often be the start of some signature by chance.
constexpr size_t kShortestPrefix = 4;
constexpr size_t kShortestNumericPrefix = 7;

std::string Unmatched(const ScannedLog& log, size_t crash, const Matched& matched) {
  std::string text = absl::StrCat(log.source, ":", log.result.crashes[crash].line,
                                  ": not seen before: ", log.signings[crash].title);
  if (matched.similar.empty()) return text;
  return absl::StrCat(text, " (the nearest is issue ", matched.similar[0].issue, ")");
}

absl::StatusOr<NamedIssues> IssuesOfLog(Connection& db, const std::string& path) {
  ASSIGN_OR_RETURN(const Rules rules, LoadRules(db));
  NamedIssues named;
  absl::flat_hash_set<Signature> met;
  RETURN_IF_ERROR(ScanLogs({path}, rules, {}, [&](const ScannedLog& log) -> absl::Status {
    RETURN_IF_ERROR(log.status);
    for (size_t i = 0; i < log.signings.size(); ++i) {
      if (!met.insert(log.signings[i].signature).second) continue;
      ASSIGN_OR_RETURN(const Matched matched, MatchStored(db, log.signings[i]));
      if (!matched.issue) {
        named.unmatched.push_back(Unmatched(log, i, matched));
      } else if (std::ranges::count(named.ids, *matched.issue) == 0) {
        named.ids.push_back(*matched.issue);
      }
    }
    if (!log.result.limit_reached.empty()) {
      named.unmatched.push_back(absl::StrCat(log.source, ": ", log.result.limit_reached));
    }
    return absl::OkStatus();
  }));
  if (met.empty()) named.unmatched.push_back(absl::StrCat(path, " shows no crash"));
  return named;
}

}  // namespace

absl::StatusOr<NamedIssues> FindIssues(Connection& db, const std::string& reference) {
  const absl::string_view digits = absl::StripPrefix(reference, "#");
  IssueId id = 0;
  const bool is_number = !digits.empty() && std::ranges::all_of(digits, absl::ascii_isdigit);
  // An id has no leading zero, so "0012" is the start of a signature.
  const bool may_be_id = is_number && digits[0] != '0';
  if (may_be_id && absl::SimpleAtoi(digits, &id)) {
    ASSIGN_OR_RETURN(const std::optional<IssueId> current, CurrentIssueId(db, id));
    if (current) return NamedIssues{{*current}};
  }
  if (reference == "-" || access(reference.c_str(), F_OK) == 0) return IssuesOfLog(db, reference);

  if (reference.size() >= (may_be_id ? kShortestNumericPrefix : kShortestPrefix) &&
      std::ranges::all_of(reference, absl::ascii_isxdigit)) {
    ASSIGN_OR_RETURN(std::vector<IssueId> ids,
                     IssuesWithSignature(db, absl::AsciiStrToLower(reference)));
    if (ids.size() == 1) return NamedIssues{std::move(ids)};
    if (!ids.empty()) {
      return absl::NotFoundError(absl::StrCat("signatures of the issues ", absl::StrJoin(ids, ", "),
                                              " start with '", reference, "'; give more digits"));
    }
  }
  return absl::NotFoundError(absl::StrCat(
      is_number ? "there is no issue " + std::string(digits)
                : "'" + reference + "' is no issue's id, no start of a signature and no file",
      "; 'crashdb issues' lists them"));
}

absl::StatusOr<IssueId> FindIssue(Connection& db, const std::string& reference) {
  ASSIGN_OR_RETURN(const NamedIssues named, FindIssues(db, reference));
  if (named.ids.empty()) return absl::NotFoundError(absl::StrJoin(named.unmatched, "\n"));
  if (named.ids.size() == 1 && named.unmatched.empty()) return named.ids[0];
  return absl::FailedPreconditionError(absl::StrCat(
      reference,
      " shows several crashes; name an issue by its id: ", absl::StrJoin(named.ids, ", ")));
}

}  // namespace crashdb
