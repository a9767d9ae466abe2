#include "tests/bisect/history/project.h"

#include <utility>

#include "absl/time/clock.h"
#include "support/timestamp.h"

namespace crashdb {

void ProjectTest::AddCommits(int count) {
  while (count-- > 0) repository_.Add();
  repository_.Build();
}

void ProjectTest::AddRun(int commit, const std::string& log, const Json& keys) {
  const std::string name = std::to_string(++runs_);
  scratch_.Write("logs/" + name, log);
  // Later runs get earlier times, so that an answer by the clock is wrong.
  Json line = {{"path", name},
               {"run", name},
               {"job", "linux"},
               {"branch", "main"},
               {"commit", Hash(commit)},
               {"time", HoursAgo(1000 + runs_)},
               {"outcome", log == kPassed ? "passed" : "failed"}};
  line.update(keys);
  manifest_ += line.dump() + "\n";
}

void ProjectTest::AddRuns(absl::string_view letters) {
  for (size_t i = 0; i < letters.size(); ++i) {
    if (letters[i] != '.') AddRun(i, letters[i] == 'x' ? BugLog(1) : kPassed);
  }
}

Json ProjectTest::Ingest(const std::string& checkout) {
  const std::string manifest = scratch_.Write("logs/runs.jsonl", std::exchange(manifest_, ""));
  return scratch_
      .RunJson({"ingest", "--manifest", manifest},
               checkout.empty() ? repository_.folder() : checkout)
      .at(0);
}

Json ProjectTest::Lines(const Words& arguments, int exit_status) {
  return scratch_.RunJson(arguments, repository_.folder(), exit_status);
}

Json ProjectTest::Column(const Words& arguments, const std::string& key, int exit_status) {
  Json values = Json::array();
  for (const Json& line : Lines(arguments, exit_status)) values.push_back(line.at(key));
  return values;
}

std::string ProjectTest::HoursAgo(int hours) {
  return FormatTimestamp(absl::Now() - absl::Hours(hours));
}

}  // namespace crashdb
