// The command line as data. Parsing, --help, the man page and completion all come from this table.
// A command is one file that ends in `const Registration kName({...});`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "support/status.h"

namespace crashdb {

// The exit status. A command that returns an error exits with kUsage if that is InvalidArgument,
// else with kFailed. `run` casts its command's status to this type.
enum class Exit : int { kDone = 0, kFailed = 1, kUsage = 2, kUnwelcome = 3 };

struct Option {
  std::string name;   // "--limit", or "PATH" for a positional argument.
  std::string value;  // What the option takes, as "N"; empty for a flag or a positional argument.
  std::string help;
  bool required = false;
  bool repeated = false;
};

// What the user typed, by the names of the command's options and of the global ones.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>>;
  Arguments(Values values, std::vector<std::string> child)
      : values_(std::move(values)), child_(std::move(child)) {}

  bool Has(const std::string& name) const { return values_.contains(name); }
  // Empty if not given.
  std::string Text(const std::string& name) const;
  std::vector<std::string> List(const std::string& name) const;

  // nullopt if not given; an error that names the option if malformed or out of range.
  absl::StatusOr<std::optional<int64_t>> Integer(const std::string& name, int64_t minimum) const;
  absl::StatusOr<std::optional<absl::Time>> Time(const std::string& name) const;

  // The words after "--".
  const std::vector<std::string>& child() const { return child_; }

 private:
  Values values_;
  std::vector<std::string> child_;
};

// Commands are listed under these headings, in this order.
enum class Section { kLogs, kQuestions, kTriage, kGrouping, kDatabase, kInstall };
absl::string_view SectionTitle(Section section);

struct Command {
  std::string name;  // "scan", or "db prune".
  Section section = Section::kLogs;
  std::string summary;  // One line.
  std::string details;  // A paragraph or two for --help; may be empty.
  std::string example;  // One command line, or several lines.
  std::vector<Option> options;
  bool takes_child = false;  // Whether it needs "-- CMD...".
  std::function<absl::StatusOr<Exit>(const Arguments&)> run;
};

struct Registration {
  explicit Registration(Command command);
};

// By section, then by name.
const std::vector<Command>& Commands();

// --json, --db, --repo and --main, which may stand before or after any command.
const std::vector<Option>& GlobalOptions();

}  // namespace crashdb
