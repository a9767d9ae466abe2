// crashdb manual: the command table as a man page, or as the Markdown of docs/cli.md.
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tools/crashdb/command.h"
#include "tools/crashdb/output.h"

namespace crashdb {
namespace {

std::string Spelling(const Option& option) {
  const bool is_list = option.repeated && option.name.front() != '-';
  return absl::StrCat(option.name, option.value.empty() ? "" : " ", option.value,
                      is_list ? "..." : "");
}

std::string Synopsis(const Command& command) {
  std::string text = "crashdb " + command.name;
  bool has_options = false;
  for (const Option& option : command.options) {
    if (option.required) {
      absl::StrAppend(&text, " ", Spelling(option));
    } else if (option.name.front() != '-') {
      absl::StrAppend(&text, " [", Spelling(option), "]");
    } else {
      has_options = true;
    }
  }
  return absl::StrCat(text, has_options ? " [OPTIONS]" : "",
                      command.takes_child ? " -- CMD..." : "");
}

// Text that roff prints as it is.
std::string Roff(absl::string_view text) {
  std::string lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::string escaped =
        absl::StrReplaceAll(line, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}});
    absl::StrAppend(&lines, line.empty() ? ".PP" : "\\&", escaped, "\n");
  }
  return lines;
}

std::string RoffOptions(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    absl::StrAppend(&text, ".TP\n.B\n", Roff(Spelling(option)), Roff(option.help));
  }
  return text;
}

std::string ManPage() {
  std::string page = ".TH CRASHDB 1 \"\" \"crashdb " CRASHDB_VERSION R"("
.SH NAME
crashdb \- find the distinct crashes in CI logs, when each started, and which commit did it
.SH SYNOPSIS
.B crashdb
COMMAND [OPTIONS]
.SH OPTIONS
These may stand before or after any command.
)";
  page += RoffOptions(GlobalOptions());
  const Command* previous = nullptr;
  for (const Command& command : Commands()) {
    if (previous == nullptr || previous->section != command.section) {
      absl::StrAppend(&page, ".SH ", absl::AsciiStrToUpper(SectionTitle(command.section)), "\n");
    }
    previous = &command;
    absl::StrAppend(&page, ".SS\n", Roff(Synopsis(command)), Roff(command.summary + "."));
    if (!command.details.empty()) page += Roff(command.details);
    absl::StrAppend(&page, RoffOptions(command.options), ".PP\n.RS\n.EX\n", Roff(command.example),
                    ".EE\n.RE\n");
  }
  return page + R"(.SH EXIT STATUS
0 if done, 1 if failed, 2 for wrong usage, and 3 if done with the unwelcome answer.
.B run
exits as its command did.
)";
}

std::string MarkdownText(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"|", "\\|"}, {"<", "\\<"}, {"*", "\\*"}});
}

std::string MarkdownOptions(const std::vector<Option>& options) {
  if (options.empty()) return "";
  std::string table = "| Argument | Meaning |\n|---|---|\n";
  for (const Option& option : options) {
    absl::StrAppend(&table, "| `", MarkdownText(Spelling(option)), "` | ",
                    absl::StrReplaceAll(MarkdownText(option.help), {{"\n", " "}}), " |\n");
  }
  return table + "\n";
}

std::string Markdown() {
  std::string page = "## Commands\n\nThese options may stand before or after any command.\n\n";
  page += MarkdownOptions(GlobalOptions());
  for (const Command& command : Commands()) {
    absl::StrAppend(&page, "### ", command.name, "\n\n`", Synopsis(command), "`\n\n",
                    MarkdownText(command.summary), ".", command.details.empty() ? "" : "\n",
                    MarkdownText(command.details), "\n\n", MarkdownOptions(command.options),
                    "```sh\n", command.example, "\n```\n\n");
  }
  page.pop_back();
  return page;
}

const Registration kManual({
    .name = "manual",
    .section = Section::kInstall,
    .summary = "Print the man page",
    .example = "crashdb manual | man -l -",
    .options = {{"--markdown", "", "Print Markdown instead"}},
    .run =
        [](const Arguments& arguments) {
          Print(arguments.Has("--markdown") ? Markdown() : ManPage());
          return Exit::kDone;
        },
});

}  // namespace
}  // namespace crashdb
