// An issue's status, and the verdict on a pull request's crash. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/history/lineage.h"
#include "bisect/history/timeline.h"
#include "schema/evidence.h"
#include "schema/issue_list.h"

namespace crashdb {

// Whether `run` tested a commit of `line`. A pull request tests a merge, which is on no line.
bool IsOnLine(const SeenRun& run, const Lineage& line);

// The sightings that show a resolved issue to be back. `main` is null if no main line is known.
std::vector<Sighting> SightingsPastFix(const Lineage* main, absl::string_view main_branch,
                                       const Resolution& resolution,
                                       const std::vector<Sighting>& sightings);

enum class Verdict { kKnown, kFixed, kRegressed, kNew, kUnexplained };
absl::string_view VerdictName(Verdict verdict);
// Whether the verdict lays the failure at the base's door.
bool IsExcused(Verdict verdict);

struct Judgement {
  Verdict verdict = Verdict::kNew;
  std::string reason;  // For people.
};

// Judges a crash of `issue` on a pull request. `base` is the history of its base, and `timeline`
// is the issue's along it.
Judgement JudgeOnBase(const Lineage& base, const IssueRow& issue,
                      const std::vector<Sighting>& sightings, const Timeline& timeline);

}  // namespace crashdb
