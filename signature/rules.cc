#include "signature/rules.h"

#include <toml++/toml.h>

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "signature/rule_set.h"
#include "support/file.h"
#include "support/hash.h"
#include "support/sieve.h"

namespace crashdb {
namespace {

constexpr absl::string_view kBuiltIn =
#include "embedded/signature/rules.toml.inc"
    ;

absl::Status Mistake(const toml::source_region& where, absl::string_view what) {
  return absl::FailedPreconditionError(absl::StrCat(where.begin.line, ": ", what));
}

// One [[table]] of the file. It remembers its first mistake, and the keys that were asked for.
class Row {
 public:
  explicit Row(const toml::table& table) : table_(table) {}

  // A string, or an array of strings.
  std::vector<std::string> Texts(const char* key) {
    keys_.emplace_back(key);
    std::vector<std::string> texts;
    const auto add = [&](const toml::node& node) {
      if (node.is_string()) texts.push_back(node.as_string()->get());
      if (!node.is_string()) Fail(key, "must be text in quotes");
    };
    if (const toml::node* node = table_.get(key); node != nullptr && node->is_array()) {
      std::ranges::for_each(*node->as_array(), add);
    } else if (node != nullptr) {
      add(*node);
    }
    return texts;
  }

  std::optional<std::string> Text(const char* key, bool required = false) {
    const std::vector<std::string> texts = Texts(key);
    if (texts.size() > 1) Fail(key, "takes one value");
    if (texts.empty() && required) Fail(key, "is missing");
    return texts.empty() ? std::nullopt : std::optional(texts.front());
  }

  std::optional<Pattern> Regex(const char* key, bool required = false) {
    const std::optional<std::string> text = Text(key, required);
    if (!text) return std::nullopt;
    Pattern pattern(*text);
    if (validate_ && !pattern.Error().empty()) Fail(key, "is no RE2 pattern: " + pattern.Error());
    return pattern;
  }

  // The enumerator that stands where the value does in `names`.
  template <typename Enum>
  std::optional<Enum> Choice(const char* key, std::span<const absl::string_view> names,
                             bool required = false) {
    const std::optional<std::string> text = Text(key, required);
    if (!text) return std::nullopt;
    for (size_t i = 0; i < names.size(); ++i) {
      if (absl::EqualsIgnoreCase(*text, names[i])) return static_cast<Enum>(i);
    }
    Fail(key, "must be one of " + absl::StrJoin(names.begin(), names.end(), ", "));
    return std::nullopt;
  }

  void Fail(const char* key, const std::string& what) {
    const toml::node* node = table_.get(key);
    status_.Update(
        Mistake((node != nullptr ? *node : table_).source(), absl::StrCat("'", key, "' ", what)));
  }

  absl::Status Finish() const {
    for (const auto& [key, node] : table_) {
      if (std::ranges::find(keys_, key.str()) != keys_.end()) continue;
      return Mistake(key.source(),
                     absl::StrCat("unknown key '", key.data(), "'; the keys here are ",
                                  absl::StrJoin(keys_, ", ")));
    }
    return status_;
  }

  // Compiling the built-in patterns would slow every start; a test checks them instead.
  void Trust() { validate_ = false; }

 private:
  const toml::table& table_;
  std::vector<std::string> keys_;
  absl::Status status_;
  bool validate_ = true;
};

FrameRule ReadFrameRule(Row& row, std::string why) {
  constexpr absl::string_view kActions[] = {"blame", "continue", "reserve", "skip", "cut"};
  constexpr absl::string_view kLanguages[] = {"native", "python", "java",
                                              "dotnet", "go",     "javascript"};
  FrameRule rule{
      .action = row.Choice<FrameRule::Action>("action", kActions, true).value_or(FrameRule::kSkip),
      .language = row.Choice<Language>("language", kLanguages),
      .globs = {row.Texts("function"), row.Texts("name"), row.Texts("module"),
                row.Texts("module_path"), row.Texts("file")},
      .unless_file = row.Texts("unless_file"),
      .why = std::move(why)};
  if (std::ranges::all_of(rule.globs, &std::vector<std::string>::empty)) {
    row.Fail("function", "or name, module, module_path or file is needed");
  }
  return rule;
}

Replacement ReadReplacement(Row& row, const char* fallback) {
  const Pattern pattern = row.Regex("pattern", true).value_or("");
  return {pattern, row.Text("replace").value_or(fallback)};
}

CrashRule ReadCrashRule(Row& row) {
  CrashRule rule{.trigger = row.Text("trigger", true).value_or(""),
                 .pattern = row.Regex("pattern").value_or("(?P<message>.*)"),
                 .kind = row.Choice<Kind>("kind", KindNameList(), true).value_or(Kind::kUnknown)};
  if (rule.trigger.size() < Sieve::kMinLength || rule.trigger.size() > Sieve::kMaxLength) {
    row.Fail("trigger", absl::StrCat("must be ", Sieve::kMinLength, " to ", Sieve::kMaxLength,
                                     " characters that every such line holds"));
  }
  return rule;
}

// Returns false if `section` is not one.
bool ReadRow(std::string_view section, Row& row, RuleSet& set) {
  const std::string why = row.Text("why").value_or("the project's rules");
  if (section == "frame") {
    set.frames.push_back(ReadFrameRule(row, why));
  } else if (section == "mask") {
    set.masks.push_back(ReadReplacement(row, "#"));
  } else if (section == "code") {
    set.codes.push_back(row.Regex("pattern", true).value_or(""));
  } else if (section == "test") {
    set.tests.push_back(
        {row.Choice<Kind>("kind", KindNameList()), row.Texts("function"), row.Regex("message")});
  } else if (section == "crash") {
    set.crashes.push_back(ReadCrashRule(row));
  } else if (section == "job") {
    set.jobs.push_back(ReadReplacement(row, ""));
  } else {
    return false;
  }
  return true;
}

absl::Status Append(absl::string_view text, RuleSet& set) {
  toml::table file;
  try {
    file = toml::parse(std::string_view(text.data(), text.size()));
  } catch (const toml::parse_error& error) {
    return Mistake(error.source(), std::string(error.description()));
  }
  for (const auto& [section, node] : file) {
    absl::Status misplaced = Mistake(
        section.source(), absl::StrCat("'", section.data(), "' is not one of [[frame]], [[mask]], ",
                                       "[[code]], [[test]], [[crash]] and [[job]]"));
    if (!node.is_array_of_tables()) return misplaced;
    for (const toml::node& table : *node.as_array()) {
      Row row(*table.as_table());
      if (text.data() == kBuiltIn.data()) row.Trust();
      if (!ReadRow(section.str(), row, set)) return misplaced;
      RETURN_IF_ERROR(row.Finish());
    }
  }
  return absl::OkStatus();
}

}  // namespace

Rules Rules::BuiltIn() {
  static const Rules rules = Parse("", "built-in rules").value();
  return rules;
}

absl::StatusOr<Rules> Rules::Parse(absl::string_view project_toml, absl::string_view name) {
  auto set = std::make_shared<RuleSet>();
  set->project_text = std::string(project_toml);
  set->id = Hash64Of(project_toml);
  for (const absl::string_view text : {project_toml, kBuiltIn}) {
    if (const absl::Status status = Append(text, *set); !status.ok()) {
      return absl::Status(status.code(), absl::StrCat(name, ":", status.message()));
    }
  }
  return Rules(std::move(set));
}

absl::StatusOr<Rules> Rules::Load(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return Parse(text, path);
}

absl::string_view Rules::BuiltInText() { return kBuiltIn; }

const std::string& Rules::ProjectText() const { return set_->project_text; }

std::string Rules::JobPool(absl::string_view job) const {
  std::string pool(job);
  for (const Replacement& rule : set_->jobs) rule.pattern.ReplaceAll(pool, rule.with);
  return pool;
}

bool MatchesGlob(absl::string_view glob, absl::string_view text) {
  size_t star = glob.find('*');
  if (star == absl::string_view::npos) return glob == text;
  if (!absl::StartsWith(text, glob.substr(0, star))) return false;
  text.remove_prefix(star);
  glob.remove_prefix(star + 1);
  while ((star = glob.find('*')) != absl::string_view::npos) {
    const size_t at = text.find(glob.substr(0, star));
    if (at == absl::string_view::npos) return false;
    text.remove_prefix(at + star);
    glob.remove_prefix(star + 1);
  }
  return absl::EndsWith(text, glob);
}

}  // namespace crashdb
