// Parses the command line from the table of commands. The only file that includes CLI11.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tools/crashdb/command.h"
#include "tools/crashdb/output.h"

namespace crashdb {
namespace {

void AddOption(CLI::App& app, const Option& option) {
  if (option.value.empty() && absl::StartsWith(option.name, "-")) {
    app.add_flag(option.name, option.help)->disable_flag_override();
    return;
  }
  CLI::Option* added =
      app.add_option(option.name, option.help)->type_name(option.value)->required(option.required);
  if (option.repeated) added->take_all();
  if (option.repeated && option.value.empty()) added->expected(1, -1)->allow_extra_args();
}

std::string Footer(const Command& command) {
  return absl::StrCat(command.details, command.details.empty() ? "" : "\n\n",
                      "Also takes --json, --db, --repo and --main; see crashdb --help.\n\n",
                      "Example:\n  ", absl::StrReplaceAll(command.example, {{"\n", "\n  "}}));
}

// Adds every command below `app`, and returns what each parser stands for.
std::map<const CLI::App*, const Command*> AddCommands(CLI::App& app) {
  std::map<const CLI::App*, const Command*> commands;
  CLI::App* db = nullptr;
  for (const Command& command : Commands()) {
    const std::string section(SectionTitle(command.section));
    CLI::App* parser = nullptr;
    if (absl::StartsWith(command.name, "db ")) {
      if (db == nullptr) {
        db = app.add_subcommand("db", "Look after the database")->group(section);
        db->footer("Example:\n  crashdb db status");
      }
      parser = db->add_subcommand(command.name.substr(3), command.summary)->group("Commands");
    } else {
      parser = app.add_subcommand(command.name, command.summary)->group(section);
    }
    for (const Option& option : command.options) AddOption(*parser, option);
    if (command.takes_child) parser->description(command.summary + "\nEnds with: -- CMD...");
    parser->footer(Footer(command));
    commands[parser] = &command;
  }
  return commands;
}

void Collect(const CLI::App& app, const std::vector<Option>& options, Arguments::Values& values) {
  for (const Option& option : options) {
    const CLI::Option* given = app.get_option(option.name);
    if (given->count() > 0) values[option.name] = given->results();
  }
}

absl::StatusOr<Exit> Dispatch(std::vector<std::string> words) {
  CLI::App app("Finds the distinct crashes in CI logs, when each started, and which commit did it.",
               "crashdb");
  app.set_version_flag("--version", "crashdb " CRASHDB_VERSION);
  app.fallthrough()->require_subcommand(0, 1);
  for (const Option& option : GlobalOptions()) AddOption(app, option);
  const auto commands = AddCommands(app);
  app.footer("Example:\n  crashdb ingest logs/ && crashdb issues");

  // What follows "--" is the child's, whatever it looks like.
  const auto dashes = std::ranges::find(words, "--");
  const auto named = std::ranges::find_first_of(words.begin(), dashes, Commands().begin(),
                                                Commands().end(), {}, {}, &Command::name);
  std::vector<std::string> child;
  if (named != dashes && dashes != words.end() &&
      std::ranges::find(Commands(), *named, &Command::name)->takes_child) {
    child.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  std::string mistake;
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& help_or_version) {
    return static_cast<Exit>(app.exit(help_or_version));
  } catch (const CLI::ParseError& error) {
    mistake = error.what();
  }

  const CLI::App* parser = &app;
  while (!parser->get_subcommands().empty()) parser = parser->get_subcommands().front();
  if (!commands.contains(parser)) {
    std::fputs(app.help().c_str(), stderr);
    return absl::InvalidArgumentError(mistake.empty() ? "name one of these commands" : mistake);
  }
  const Command& command = *commands.at(parser);
  if (command.takes_child && child.empty()) mistake = command.name + " needs a command after '--'";
  if (!mistake.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(mistake, "; see crashdb ", command.name, " --help"));
  }
  Arguments::Values values;
  Collect(app, GlobalOptions(), values);
  Collect(*parser, command.options, values);
  return command.run(Arguments(std::move(values), std::move(child)));
}

}  // namespace
}  // namespace crashdb

int main(int argc, char** argv) {
  using crashdb::Exit;
  absl::StatusOr<Exit> exit = crashdb::Dispatch({argv + 1, argv + argc});
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    exit = crashdb::ErrnoError("cannot write the output");
  }
  if (exit.ok()) return static_cast<int>(*exit);
  crashdb::Warn(exit.status().message());
  return static_cast<int>(absl::IsInvalidArgument(exit.status()) ? Exit::kUsage : Exit::kFailed);
}
