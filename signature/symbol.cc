#include "signature/symbol.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "support/pattern.h"
#include "support/text.h"

namespace crashdb {
namespace {

constexpr size_t kNone = absl::string_view::npos;

bool ConsumeAny(absl::string_view& text, std::initializer_list<absl::string_view> prefixes) {
  return std::ranges::any_of(
      prefixes, [&](absl::string_view prefix) { return absl::ConsumePrefix(&text, prefix); });
}

// Removes the bracketed group that `text` starts with, and returns its inside.
absl::string_view ConsumeGroup(absl::string_view& text) {
  int depth = 0;
  size_t at = 0;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '<' || c == '(' || c == '{' || c == '[') ++depth;
    const bool arrow = c == '>' && at > 0 && text[at - 1] == '-';
    if ((c == '>' || c == ')' || c == '}' || c == ']') && !arrow && --depth == 0) break;
  }
  const absl::string_view inside = text.substr(1, at - 1);
  text.remove_prefix(std::min(at + 1, text.size()));
  return inside;
}

// Removes and returns what follows the word "operator".
absl::string_view ConsumeOperator(absl::string_view& text) {
  text = absl::StartsWith(text, " (") ? text.substr(1) : text;
  size_t size = 2;
  if (!absl::StartsWith(text, "()") && !absl::StartsWith(text, "[]")) {
    size = absl::StartsWith(text, " ") ? text.find_first_of("(<")
                                       : text.find_first_not_of("+-*/%^&|~!=<>,");
    size = std::min(size, text.size());
    // In "operator==<T>" and "operator< <T>", the last bracket opens template arguments.
    if (size > 1 && text[size - 1] == '<' && size < text.size() && absl::ascii_isalpha(text[size]))
      --size;
  }
  const absl::string_view symbol = text.substr(0, size);
  text.remove_prefix(size);
  return absl::StripTrailingAsciiWhitespace(symbol);
}

bool StartsLambda(absl::string_view text) {
  return ConsumeAny(text, {"{lambda", "<lambda", "$_", "'lambda", "(lambda", "{{closure",
                           "{closure", "{async_", "{unnamed", "'unnamed", "(anonymous class"});
}

bool IsNamePart(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// C, C++ and Rust. Walks the outermost level, and keeps the last word that has parameters.
std::string QualifiedName(absl::string_view text, int depth = 0) {
  std::string name;
  while (!text.empty()) {
    const char c = text.front();
    const bool at_part = name.empty() || name.back() == ':';
    if (at_part && ConsumeAny(text, {"(anonymous namespace)::", "`anonymous namespace'::",
                                     "`anonymous-namespace'::", "{anonymous}::", "::", "`"})) {
      continue;
    }
    if (at_part && StartsLambda(text)) break;
    if (at_part && absl::StartsWith(text, "operator") &&
        (text.size() == 8 || !IsNamePart(text[8]))) {
      text.remove_prefix(8);
      absl::StrAppend(&name, "operator", ConsumeOperator(text));
      if (!absl::StrContains(text, ")::")) break;
    } else if (c == '<' && name.empty() && depth < 4) {  // Rust's <Type as Trait>::method.
      const absl::string_view inside = ConsumeGroup(text);
      name = QualifiedName(inside.substr(0, inside.find(" as ")), depth + 1);
    } else if (c == '<' || c == '[' || c == '{') {
      ConsumeGroup(text);
    } else if (c == '(') {
      ConsumeGroup(text);
      while (ConsumeAny(text, {" const", " volatile", " &", "&", "'"})) continue;
      // Only a local entity or the rest of a return type goes on after a parenthesis.
      if (!absl::StartsWith(text, "::") && !name.empty() && name != "decltype") break;
    } else if (c == ' ') {
      text.remove_prefix(1);
      if (text.empty() || text == "const" || absl::StrContains("([<", text.front())) continue;
      name.clear();  // That was a return type or a calling convention.
    } else {
      if (!name.empty() || (c != '*' && c != '&')) name += c;
      text.remove_prefix(1);
    }
  }
  return name;
}

std::string NormalizeNative(absl::string_view function) {
  if (absl::StartsWith(function, "-[") || absl::StartsWith(function, "+[")) {
    return std::string(function.substr(0, function.find(']') + 1));  // Objective-C
  }
  if (function == "<signal handler called>") return std::string(function);
  std::string name = QualifiedName(function);
  // Compiler clones (.cold, .isra.0) and symbol versions; Rust's hashes; MSVC's numbered scopes;
  // the aliases of glibc and GLib.
  static const Pattern decoration(
      R"([.@].*$|::h[0-9a-f]{16}$|(?:::(?:\d+'|__l\d+))+|^(?:__GI_|IA__)|:+$|')");
  decoration.ReplaceAll(name, "");
  static const Pattern no_name(R"(^(?:\?+|n/a|(?:0x)?[0-9a-fA-F]{8,}|0x\w+|___lldb_unnamed.*)$)");
  return no_name.FoundIn(name) ? "" : name;
}

std::string Rewritten(absl::string_view function, const Pattern& generated,
                      const std::string& replacement) {
  std::string name(function);
  generated.ReplaceAll(name, replacement);
  return name;
}

}  // namespace

std::string Demangle(absl::string_view symbol) {
  absl::string_view mangled = symbol;
  if (absl::StartsWith(mangled, "__Z")) mangled.remove_prefix(1);
  // Substitutions can make the result exponentially long, and the parser is recursive.
  constexpr size_t kMaxMangled = 1024;
  if (absl::string_view rest = mangled; !ConsumeAny(rest, {"_Z", "_R", "?"}) ||
                                        mangled.size() > kMaxMangled ||
                                        absl::StrContains(mangled, ' ')) {
    return std::string(symbol);
  }
  if (mangled.front() == '_') mangled = mangled.substr(0, mangled.find('@'));
  return llvm::demangle(std::string(mangled));
}

std::string NormalizeFunction(absl::string_view function, Language language) {
  // Each pattern matches what compilers and runtimes add; the groups hold the name inside.
  static const Pattern python(R"(^<(?:lambda|\w+comp|genexpr)>$|^.*\.)");
  static const Pattern java(R"(^.*/([^/]*\.)|lambda\$(\w+?)\$\d+$|\$\$\w*(?:\$\$\w+)?|\$\d+)");
  static const Pattern dotnet(
      R"(\(.*|`\d+|\[.*\]|[+.]<>c(?:__DisplayClass\w*)?|[+.]<+(\w+)>\$?>?(?:[a-z](?:__[\w|]*)?)?(?:\.MoveNext)?)");
  static const Pattern go(R"(\[.*\]|\(\*?|\)|\.(?:func|gowrap|deferwrap)\d+(?:\.\w+)*$|-fm$)");
  static const Pattern javascript(
      R"(^(?:async |new )*(?:(?:Object|Array|Function|Module|module\.exports|exports)\.)*|)"
      R"(^.*<anonymous>.*| \[as .*)");
  switch (language) {
    case Language::kNative:
      return NormalizeNative(function);
    case Language::kPython:
      return Rewritten(function, python, "");
    case Language::kJava:
      return Rewritten(function, java, R"(\1\2)");
    case Language::kDotnet: {
      std::string name = Rewritten(function, dotnet, R"(.\1)");
      return absl::StrJoin(absl::StrSplit(name, '.', absl::SkipEmpty()), ".");
    }
    case Language::kGo:
      return Rewritten(function, go, "");
    case Language::kJavaScript:
      return absl::StrContains(function, "<anonymous>") ? "" : Rewritten(function, javascript, "");
  }
  return "";
}

ScopedName SplitScope(absl::string_view function) {
  if (const size_t at = function.rfind("::"); at != kNone) {
    return {function.substr(0, at), function.substr(at + 2)};
  }
  const size_t dot = function.rfind('.');
  if (dot == kNone) return {{}, function};
  return {function.substr(0, dot), function.substr(dot + 1)};
}

std::string SnakeCase(absl::string_view name) {
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word = i > 0 && absl::ascii_isupper(name[i]) &&
                             (absl::ascii_islower(name[i - 1]) ||
                              (i + 1 < name.size() && absl::ascii_islower(name[i + 1])));
    if ((starts_word || name[i] == '_') && !words.empty() && words.back() != '_') words += '_';
    if (name[i] != '_') words += absl::ascii_tolower(name[i]);
  }
  return std::string(absl::StripSuffix(words, "_"));
}

std::string NormalizeModule(absl::string_view module) {
  static const Pattern variable(
      R"(^.*!|(?:[-.]\d[\d.]*|\.[a-z]|-[0-9a-f]{8})?\.(?:so|dylib|dll|exe|pyd|cpython|abi3|cp\d+)\b.*|)"
      R"(:\w+$|\d{6,})");
  return Rewritten(absl::AsciiStrToLower(BaseName(module)), variable, "");
}

}  // namespace crashdb
