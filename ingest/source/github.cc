#include "ingest/source/github.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "support/pattern.h"
#include "support/text.h"

namespace crashdb {
namespace {

// "build" for ".../3_build.txt". The number is negative in logs from GitHub's older service.
std::optional<std::string> TitleOf(absl::string_view name) {
  static const Pattern kNumbered = R"(^-?\d+_(.+)\.txt$)";
  if (!absl::EndsWith(name, ".txt")) return std::nullopt;
  const auto match = kNumbered.Find(BaseName(name));
  return match ? std::optional<std::string>((*match)[1]) : std::nullopt;
}

// With its closing slash; empty at the top.
absl::string_view FolderOf(absl::string_view name) {
  return absl::StripSuffix(name, BaseName(name));
}

}  // namespace

void GitHubRole::Label(ScannedLog& log) const {
  if (!job.empty()) log.result.facts.job = ValidUtf8(job);
}

void GitHubLayout::Add(absl::string_view name) {
  const std::optional<std::string> title = TitleOf(name);
  if (!title) return;
  folders_with_whole_log_.insert(absl::StrCat(FolderOf(name), *title, "/"));
  if (*title == "Set up job") folders_of_steps_.emplace(FolderOf(name));
}

GitHubRole GitHubLayout::RoleOf(absl::string_view name) const {
  if (!HasGitHubName(name)) return {};
  const absl::string_view folder = FolderOf(name);
  const std::optional<std::string> title = TitleOf(name);
  const bool is_copy = folders_with_whole_log_.contains(folder);
  if (title && !is_copy && !folders_of_steps_.contains(folder)) return {.job = *title};
  return {.job = std::string(BaseName(absl::StripSuffix(folder, "/"))), .is_copy = is_copy};
}

bool HasGitHubName(absl::string_view name) {
  return BaseName(name) == "system.txt" || TitleOf(name).has_value();
}

bool HasGitHubStamp(absl::string_view head) {
  static const Pattern kStamp = R"(^(\xef\xbb\xbf)?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z)";
  return kStamp.FoundIn(head);
}

}  // namespace crashdb
