#include "tools/crashdb/command.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "support/timestamp.h"

namespace crashdb {
namespace {

std::vector<Command>& Registry() {
  static std::vector<Command> commands;
  return commands;
}

}  // namespace

std::string Arguments::Text(const std::string& name) const {
  return Has(name) ? values_.at(name).back() : "";
}

std::vector<std::string> Arguments::List(const std::string& name) const {
  return Has(name) ? values_.at(name) : std::vector<std::string>();
}

absl::StatusOr<std::optional<int64_t>> Arguments::Integer(const std::string& name,
                                                          int64_t minimum) const {
  if (!Has(name)) return std::nullopt;
  int64_t number = 0;
  if (absl::SimpleAtoi(Text(name), &number) && number >= minimum) return number;
  return absl::InvalidArgumentError(
      absl::StrCat(name, " takes a whole number from ", minimum, " up, not '", Text(name), "'"));
}

absl::StatusOr<std::optional<absl::Time>> Arguments::Time(const std::string& name) const {
  if (!Has(name)) return std::nullopt;
  const absl::StatusOr<absl::Time> time = ParseTimestamp(Text(name), absl::Now());
  if (!time.ok()) return WithContext(time.status(), name);
  return *time;
}

absl::string_view SectionTitle(Section section) {
  constexpr absl::string_view kTitles[] = {"Reading logs", "Asking questions", "Triage",
                                           "Grouping",     "The database",     "Installation"};
  return kTitles[static_cast<int>(section)];
}

Registration::Registration(Command command) {
  const auto place = std::ranges::find_if(Registry(), [&](const Command& other) {
    return std::tie(command.section, command.name) < std::tie(other.section, other.name);
  });
  Registry().insert(place, std::move(command));
}

const std::vector<Command>& Commands() { return Registry(); }

const std::vector<Option>& GlobalOptions() {
  static const std::vector<Option> options = {
      {"--json", "", "Print JSON Lines"},
      {"--db", "URL|DIR",
       "A postgresql:// URL, or a folder for the embedded server (default: $CRASHDB_DB, else a "
       "folder of your own)"},
      {"--repo", "DIR", "The git repository (default: the one around the working directory)"},
      {"--main", "REF",
       "The main line, which is remembered (default: the remote's default branch)"},
  };
  return options;
}

}  // namespace crashdb
