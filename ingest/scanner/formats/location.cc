#include "ingest/scanner/formats/location.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "signature/symbol.h"

namespace crashdb {
namespace {

constexpr size_t kNone = absl::string_view::npos;
constexpr size_t kMaxFunction = 2000;
constexpr size_t kMaxPath = 500;

absl::string_view Stripped(absl::string_view text) { return absl::StripAsciiWhitespace(text); }

bool IsPlaceholder(absl::string_view text) {
  return text.empty() || text.front() == '?' || text == "<null>" || text == "(unknown)" ||
         text == "n/a" || absl::StartsWith(text, "<unknown") || text == "<unwind unsupported>";
}

// Removes ":123" from the end.
bool ConsumeLineNumber(absl::string_view& text, int& number) {
  size_t start = text.size();
  while (start > 0 && (absl::ascii_isdigit(text[start - 1]) || text[start - 1] == '?')) --start;
  if (start == 0 || start == text.size() || text[start - 1] != ':') return false;
  number = 0;
  std::from_chars(text.data() + start, text.data() + text.size(), number);
  text = text.substr(0, start - 1);
  return true;
}

bool HasLineNumber(absl::string_view text) {
  int ignored = 0;
  return ConsumeLineNumber(text, ignored);
}

bool StartsPath(absl::string_view text) {
  return absl::StartsWith(text, "/") || absl::StartsWith(text, "./") ||
         absl::StartsWith(text, "../") ||
         (text.size() > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/'));
}

// Reads "module", "module+0x12", "module + 0x12" or "module:arm64+0x12".
void SetModule(absl::string_view text, Frame& frame) {
  if (const size_t plus = text.rfind('+');
      plus != kNone && absl::StartsWith(Stripped(text.substr(plus + 1)), "0x")) {
    SetAddress(ParseHex(Stripped(text.substr(plus + 1))), frame);
    text = Stripped(text.substr(0, plus));
  }
  if (!IsPlaceholder(text)) frame.module = Clipped(text, kMaxPath);
}

void SetPlace(absl::string_view text, Frame& frame) {
  if (HasLineNumber(text)) return SetSource(text, frame);
  SetModule(text, frame);
}

// Whether the parenthesis that `text` starts with holds values, as in "(this=0x0, n=3)".
bool HoldsArguments(absl::string_view text) {
  size_t end = 1;
  while (end < text.size() && (absl::ascii_isalnum(text[end]) || text[end] == '_')) ++end;
  return absl::StartsWith(text, "(...)") ||
         (end > 1 && end < text.size() && (text[end] == '=' || text[end] == '@'));
}

struct Split {
  size_t function_end;
  bool has_arguments = false;
};

// Finds the first space or parenthesis, outside all brackets, after which the function is over.
Split FindFunctionEnd(absl::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c > '>' && c != '{' && c != '}') continue;
    const absl::string_view before = text.substr(0, i);
    if (c == '<' || c == '>') {
      const absl::string_view name = absl::StripSuffix(absl::StripSuffix(before, "<"), ">");
      if (absl::EndsWith(name, "operator") || absl::EndsWith(before, "-")) continue;
    }
    if (c == '(' && depth == 0 && HoldsArguments(text.substr(i))) return {i, true};
    if (c == '(' || c == '<' || c == '{') ++depth;
    if (c == ')' || c == '>' || c == '}') depth -= depth > 0 ? 1 : 0;
    if (c != ' ' || depth > 0) continue;
    const absl::string_view rest = text.substr(i + 1);
    if (absl::StartsWith(rest, "(")) {
      if (absl::EndsWith(before, "operator") || absl::EndsWith(before, "decltype") ||
          absl::StartsWith(rest, "(anonymous") || absl::StartsWith(rest, "(*")) {
        continue;
      }
      return {i, absl::StartsWith(rest, "()") || rest == "(" || HoldsArguments(rest)};
    }
    const absl::string_view word = rest.substr(0, rest.find(' '));
    if (word == "at" || word == "from" || word == "in" || word == "+" || word == "<null>" ||
        word == "[inlined]" || StartsPath(rest) || HasLineNumber(word) ||
        (absl::StartsWith(word, "[") && word.size() == rest.size())) {
      return {i};
    }
  }
  return {text.size()};
}

// Reads what follows a debugger's arguments, which may hold any text themselves.
void ParseAfterArguments(absl::string_view text, Frame& frame) {
  for (const absl::string_view word : {") at ", ") from ", "] at "}) {
    const size_t at = text.rfind(word);
    if (at == kNone) continue;
    const absl::string_view place = text.substr(at + word.size());
    return SetPlace(place.substr(0, place.find(" [opt]")), frame);
  }
}

// Reads "(module+0x12)", "(in module)", "(0x7f12 in module)" or "(file.cc:12)".
void ParseParenthesis(absl::string_view inside, Frame& frame) {
  if (absl::StartsWith(inside, "BuildId") || absl::StartsWith(inside, "offset ")) return;
  if (absl::StartsWith(inside, "0x")) ConsumeAddress(inside, frame);
  absl::ConsumePrefix(&inside, "in ");
  SetPlace(inside, frame);
}

void ParsePlaces(absl::string_view text, Frame& frame) {
  while (!(text = Stripped(text)).empty()) {
    size_t end = std::min(text.find(" ("), text.size());
    if (text.front() == '(' || text.front() == '[') {
      end = text.front() == '[' ? text.find(']') : std::min(text.find(") ("), text.rfind(')'));
      if (end == kNone) return;
      if (!absl::StartsWith(text, "[inlined]") && !absl::StartsWith(text, "[clone")) {
        ParseParenthesis(text.substr(1, end - 1), frame);
      }
      ++end;
    } else if (absl::ConsumePrefix(&text, "+ ")) {
      end = std::min(text.find(' '), text.size());
      if (absl::StartsWith(text, "0x")) frame.offset = ParseHex(text);
      if (!absl::StartsWith(text, "0x"))
        std::from_chars(text.data(), text.data() + end, frame.offset);
    } else {
      // " (x86)" is part of a path.
      if (absl::StartsWith(text.substr(end), " (x86)")) end = text.size();
      absl::string_view place = text.substr(0, end);
      if (absl::ConsumePrefix(&place, "in ") || absl::ConsumePrefix(&place, "from ")) {
        SetPlace(place, frame);
      } else {
        SetSource(absl::StripPrefix(place, "at "), frame);
      }
    }
    text.remove_prefix(std::min(end, text.size()));
  }
}

}  // namespace

bool ConsumeNumber(absl::string_view& text, int& number) {
  if (text.empty() || !absl::ascii_isdigit(text.front())) return false;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc()) text.remove_prefix(end - text.data());
  return error == std::errc();
}

uint64_t ParseHex(absl::string_view text) {
  absl::ConsumePrefix(&text, "0x");
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return number;
}

void SetAddress(uint64_t address, Frame& frame) {
  constexpr uint64_t kPage = 4096;
  if (address != 0) frame.page_offset = static_cast<int>(address % kPage);
}

bool ConsumeAddress(absl::string_view& text, Frame& frame, size_t min_digits) {
  const absl::string_view digits = absl::StripPrefix(text, "0x");
  size_t count = 0;
  while (count < digits.size() && absl::ascii_isxdigit(digits[count])) ++count;
  if (count < min_digits || (count < digits.size() && absl::ascii_isalnum(digits[count])))
    return false;
  SetAddress(ParseHex(digits), frame);
  text = absl::StripLeadingAsciiWhitespace(digits.substr(count));
  return true;
}

void SetSource(absl::string_view text, Frame& frame) {
  int line = 0;
  if (ConsumeLineNumber(text, line)) ConsumeLineNumber(text, line);
  if (IsPlaceholder(text)) return;
  frame.file = Clipped(text, kMaxPath);
  frame.line = line;
}

void SetFunction(absl::string_view text, Frame& frame) {
  text = Stripped(text);
  // A sanitizer on macOS, a tombstone and hs_err glue the offset to the name.
  if (const size_t plus = text.rfind('+');
      plus != kNone && plus + 1 < text.size() && absl::ascii_isdigit(text[plus + 1]) &&
      text.find_first_not_of("0123456789abcdefxABCDEF", plus + 1) == kNone) {
    const absl::string_view offset = text.substr(plus + 1);
    if (absl::StartsWith(offset, "0x")) frame.offset = ParseHex(offset);
    if (!absl::StartsWith(offset, "0x"))
      std::from_chars(offset.data(), offset.data() + offset.size(), frame.offset);
    text = text.substr(0, plus);
  }
  const bool msvc_name = text.size() > 3 && text.front() == '?' && absl::StrContains(text, '@');
  if ((IsPlaceholder(text) && !msvc_name) || absl::StartsWith(text, "0x")) return;
  frame.function = Demangle(text);
  if (frame.function.size() > kMaxFunction) {
    frame.function = NormalizeFunction(frame.function, Language::kNative).substr(0, kMaxFunction);
  }
}

bool ParseLocation(absl::string_view text, Frame& frame) {
  text = Stripped(text);
  const bool nameless =
      (absl::StartsWith(text, "(") && !absl::StartsWith(text, "(anonymous") &&
       !absl::StartsWith(text, "(unknown)")) ||
      ((absl::StartsWith(text, "in ") || absl::StartsWith(text, "at ")) &&
       !absl::StartsWith(text.substr(3), "(") && !absl::StartsWith(text.substr(3), "at ")) ||
      (absl::StartsWith(text, "[") && absl::EndsWith(text, "]")) || StartsPath(text);
  const Split split = nameless ? Split{0} : FindFunctionEnd(text);
  const absl::string_view rest = text.substr(split.function_end);
  SetFunction(text.substr(0, split.function_end), frame);
  if (split.has_arguments) {
    ParseAfterArguments(rest, frame);
  } else {
    ParsePlaces(rest, frame);
  }
  if (frame.function.empty()) frame.offset = 0;
  return split.has_arguments;
}

bool ParseContinuation(absl::string_view line, Frame& frame) {
  if (!frame.file.empty()) return false;
  // gdb also wraps among the arguments.
  for (const absl::string_view word : {") at ", ") from "}) {
    if (const size_t at = line.rfind(word); at != kNone && frame.module.empty())
      line.remove_prefix(at + 2);
  }
  const bool from = absl::ConsumePrefix(&line, "from ");
  absl::ConsumePrefix(&line, "at ");
  if (absl::ConsumePrefix(&line, "-> ")) return true;
  line = line.substr(0, line.find(" +0x"));
  if (absl::StrContains(line, ' ') && !StartsPath(line)) return false;
  if (!HasLineNumber(line) && !(from && absl::StrContains(line, '/'))) return false;
  SetPlace(line, frame);
  return true;
}

}  // namespace crashdb
