// crashdb completion: the command table as a completion script for bash.
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "tools/crashdb/command.h"
#include "tools/crashdb/output.h"

namespace crashdb {
namespace {

// $0 is the global options, and $1 a case for each command. A value, or a word that fits nothing,
// falls back on file names.
constexpr char kScript[] = R"sh(# shellcheck shell=bash disable=SC2207
_crashdb_describe() {
  commands='' options='$0 --help'
  case $$1 in
$1  esac
}

_crashdb() {
  local word command='' commands options wants_value='' current=$${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  _crashdb_describe ''
  for word in "$${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $$wants_value ]]; then
      [[ $$word == = ]] || wants_value=''
    elif [[ $$word == -- ]]; then
      return
    elif [[ " $$options " == *" $$word= "* ]]; then
      wants_value=yes
    elif [[ " $$commands " == *" $$word "* ]]; then
      command=$${command:+$$command }$$word
      _crashdb_describe "$$command"
    fi
  done
  [[ $$wants_value ]] && return
  [[ $$current == -* ]] && commands=$${options//=/}
  COMPREPLY=($$(compgen -W "$$commands" -- "$$current"))
}

complete -o default -F _crashdb crashdb
)sh";

// Each option after a space, and with a closing "=" if it takes a value.
std::string OptionWords(const std::vector<Option>& options) {
  std::string words;
  for (const Option& option : options) {
    if (option.name.front() != '-') continue;
    absl::StrAppend(&words, " ", option.name, option.value.empty() ? "" : "=");
  }
  return words;
}

std::string Script() {
  std::string cases;
  std::map<std::string, std::string> next_words;  // After no word, and after "db".
  for (const Command& command : Commands()) {
    absl::StrAppend(&cases, "    '", command.name, "') options+='", OptionWords(command.options),
                    "' ;;\n");
    const std::vector<std::string> words = absl::StrSplit(command.name, ' ');
    if (!next_words.contains(words.front())) next_words[""] += " " + words.front();
    if (words.size() > 1) next_words[words.front()] += " " + words.back();
  }
  for (const auto& [start, words] : next_words) {
    absl::StrAppend(&cases, "    '", start, "') commands='", words, "' ;;\n");
  }
  return absl::Substitute(kScript, OptionWords(GlobalOptions()), cases);
}

const Registration kCompletion({
    .name = "completion",
    .section = Section::kInstall,
    .summary = "Print the completion script for bash",
    .example = "source <(crashdb completion)",
    .run =
        [](const Arguments&) {
          Print(Script());
          return Exit::kDone;
        },
});

}  // namespace
}  // namespace crashdb
