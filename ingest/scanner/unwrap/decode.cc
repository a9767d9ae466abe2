#include "ingest/scanner/unwrap/decode.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "support/pattern.h"
#include "support/sieve.h"

namespace crashdb {
namespace {

// What a web page makes of spaces that it must not collapse.
constexpr absl::string_view kNoBreakSpace = "\u00A0";

bool HasMarkup(absl::string_view text) {
  static const Sieve signs({"](http", "[0;31m", "[1;31m", "[0;32m", "[1;32m", "\uFFFD[0m",
                            "\uFFFD[m", "\u241B[0m", "^[[0m", "#x1B["});
  if (absl::StrContains(text, '\x1b') || absl::StrContains(text, '\0')) return true;
  std::vector<Sieve::Hit> hits;
  signs.Find(text, hits);
  return !hits.empty();
}

absl::string_view WithoutMarkup(absl::string_view line, TextStore& store) {
  // Terminal strings (Buildkite's stamps, Jenkins' notes) and control sequences, also where the
  // escape character was lost or spelled out; NULs; and links that a web page made of numbers.
  static const Pattern markup(
      R"(\x1b[_\]P^][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[8mha:[^\x1b]*|\x1b[()][A-Z0-9]|\x00|)"
      R"((?:\x1b|\xEF\xBF\xBD|\xE2\x90\x9B|\^\[|#x1B)\[[0-9;?]*[A-Za-z]|\[(?:\d;\d\d|0)m|)"
      R"(\[(\w+)\]\(https?://[^)\s]*\))");
  if (!absl::StrContains(line, '\x1b') && !markup.FoundIn(line)) return line;
  std::string plain(line);
  markup.ReplaceAll(plain, R"(\1)");
  return store.Keep(std::move(plain));
}

// The fields in which Go, Docker, journald and logging libraries put text. The first two hold raw
// output, with its own newlines.
constexpr const char* kTextFields[] = {
    "Output",      "log",        "message", "MESSAGE", "msg",       "text",
    "textPayload", "line",       "data",    "body",    "exception", "exc_info",
    "stack_trace", "stacktrace", "stack",   "stdout",  "stderr"};
constexpr const char* kStreamFields[] = {"Package", "container_name", "container", "pod", "rank"};

void Decode(const Piece& line, Pieces& pieces, TextStore& store) {
  const auto record = nlohmann::json::parse(line.text.begin(), line.text.end(), nullptr, false);
  Piece piece = line;
  for (const char* name : kStreamFields) {
    if (record.contains(name) && record[name].is_primitive())
      piece.stream = store.Keep(record[name].dump());
  }
  const size_t before = pieces.size();
  for (const char* const& name : kTextFields) {
    if (!record.contains(name) || !record[name].is_string()) continue;
    std::string text = record[name].get<std::string>();
    const bool raw = &name == kTextFields || (&name == kTextFields + 1 && text.size() > 4096);
    if (!raw && !absl::EndsWith(text, "\n")) text += '\n';
    piece.text = store.Keep(std::move(text));
    piece.joint = Piece::kUnfinished;
    pieces.push_back(piece);
    piece.offset += piece.text.size();
  }
  if (pieces.size() == before) pieces.push_back(line);
}

bool LooksLikeRecord(const Piece& piece) {
  return absl::StartsWith(piece.text, "{\"") &&
         absl::EndsWith(absl::StripTrailingAsciiWhitespace(piece.text), "}") &&
         piece.joint == Piece::kWhole;
}

}  // namespace

void AppendLines(const Piece& text, Pieces& lines, TextStore& store, bool numbered) {
  const bool marked = HasMarkup(text.text);
  const bool pasted = absl::StrContains(text.text, kNoBreakSpace);
  const bool has_returns = absl::StrContains(text.text, '\r');
  Piece piece = text;
  piece.joint = Piece::kWhole;
  if (text.text.empty() && !numbered) lines.push_back(piece);
  for (absl::string_view rest = text.text; !rest.empty(); piece.number += numbered ? 1 : 0) {
    piece.offset = text.offset + (text.text.size() - rest.size());
    absl::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    absl::ConsumePrefix(&line, "\uFEFF");
    if (pasted) line = store.Keep(absl::StrReplaceAll(line, {{kNoBreakSpace, " "}}));
    if (marked) line = WithoutMarkup(line, store);
    while (absl::ConsumeSuffix(&line, "\r")) continue;
    // After a carriage return a progress bar or a GitLab section starts the line again.
    for (size_t start = 0, end = 0; end != absl::string_view::npos; start = end + 1) {
      end = has_returns ? line.find('\r', start) : absl::string_view::npos;
      lines.push_back(piece.With(line.substr(start, end - start), start));
      lines.back().after_return = start > 0;
    }
  }
}

void DecodeRecords(Pieces& pieces, TextStore& store) {
  if (std::ranges::none_of(pieces, LooksLikeRecord)) return;
  Pieces decoded;
  for (const Piece& piece : pieces) {
    if (LooksLikeRecord(piece)) {
      Decode(piece, decoded, store);
    } else {
      decoded.push_back(piece);
    }
  }
  pieces = std::move(decoded);
}

}  // namespace crashdb
