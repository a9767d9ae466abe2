// Issues as JSON. The HTML page is drawn from these same objects.
#pragma once

#include "bisect/history/dossier.h"
#include "tools/crashdb/output.h"

namespace crashdb {

// Trends cover this many days.
inline constexpr int kTrendDays = 14;

// An array of {name, count}.
Json CountsJson(const std::vector<NamedCount>& counts);

// A line of `issues`.
Json IssueJson(const Issue& issue, absl::Time now);

// A line of `first-seen`.
Json OnsetJson(const Issue& issue, const Onset& onset);

// Adds "format", "type", "message", "test", "top_frames", and "frames" with each frame's "role".
void AddCrashJson(const Crash& crash, const Signing& signing, Json& object);

// A line of `show`.
Json DossierJson(const Issue& issue, const Dossier& dossier, absl::Time now);

}  // namespace crashdb
