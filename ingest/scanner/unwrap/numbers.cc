#include "ingest/scanner/unwrap/numbers.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace crashdb {
namespace {

struct Numbered {
  absl::string_view digits;  // Empty if the piece starts with none.
  absl::string_view rest;
};

Numbered SplitNumber(const Piece& piece) {
  if (piece.joint != Piece::kWhole) return {};
  const auto start = std::ranges::find_if(piece.text, [](char c) { return c != ' ' && c != '\t'; });
  const auto end =
      std::find_if(start, piece.text.end(), [](char c) { return !absl::ascii_isdigit(c); });
  return {absl::string_view(start, end - start), absl::string_view(end, piece.text.end() - end)};
}

// Whether the line is surely no numbered frame, but part of a crash.
bool IsTelling(absl::string_view text, const Triggers& triggers) {
  if (absl::StrContains(text, " File \"")) return true;
  std::vector<Sieve::Hit> hits;
  triggers.sieve().Find(text, hits);
  return std::ranges::any_of(hits, [&](const Sieve::Hit& hit) {
    const Header* header = triggers[hit.literal].header;
    return header != nullptr && header->role <= Role::kSignal;
  });
}

// -1 if the piece starts with none.
int64_t LineNumber(const Piece& piece) {
  const Numbered line = SplitNumber(piece);
  if (line.digits.empty()) return -1;
  int64_t number = 0;
  const bool separated = line.rest.empty() || absl::StrContains(" \t:-|", line.rest.front());
  return separated && absl::SimpleAtoi(line.digits, &number) ? number : -1;
}

// Copied from a web page, each number has a line of its own.
void DropLoneNumbers(Pieces& pieces) {
  const auto lone = [&](size_t at) {
    constexpr size_t kLongest = 7;
    const bool fits = at < pieces.size() && pieces[at].text.size() <= kLongest;
    return fits && SplitNumber(pieces[at]).rest.empty() ? LineNumber(pieces[at]) : -1;
  };
  std::vector<size_t> gutter;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const int64_t number = lone(i);
    if (number < 0) continue;
    const auto counts_on = [&](size_t step) {
      return lone(i + step) - 1 == number || (lone(i - step) >= 0 && lone(i - step) == number - 1);
    };
    if (counts_on(1) || counts_on(2)) gutter.push_back(i);
  }
  if (gutter.empty() || gutter.size() == pieces.size()) return;
  Pieces kept;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (!std::ranges::binary_search(gutter, i)) kept.push_back(pieces[i]);
  }
  pieces = std::move(kept);
}

Numbered SplitLabel(const Piece& piece) {
  Numbered line = SplitNumber(piece);
  if (line.rest == ":") return {line.digits, ""};
  return absl::ConsumePrefix(&line.rest, ": ") ? line : Numbered();
}

}  // namespace

bool PeelLineNumbers(Pieces& pieces, const Triggers& triggers) {
  constexpr int kShortestRun = 3;
  DropLoneNumbers(pieces);
  bool peeled = false;
  for (auto first = pieces.begin(), last = first; first != pieces.end(); first = last) {
    int64_t number = LineNumber(*last++);
    while (number > 0 && last != pieces.end() && LineNumber(*last) - 1 == number) ++last, ++number;
    const auto is_telling = [&](const Piece& piece) { return IsTelling(piece.text, triggers); };
    if (last - first < kShortestRun || std::none_of(first, last, is_telling)) continue;
    for (; first != last; ++first) {
      absl::string_view rest = SplitNumber(*first).rest;
      if (!absl::ConsumePrefix(&rest, " | ") && !rest.empty()) rest.remove_prefix(1);
      first->text = rest;
    }
    peeled = true;
  }
  return peeled;
}

bool PeelNumberLabels(Pieces& pieces, const Triggers& triggers, TextStore& store) {
  absl::flat_hash_set<absl::string_view> labels;
  Numbered previous;
  for (const Piece& piece : pieces) {
    const Numbered line = SplitLabel(piece);
    if (line.digits.empty() || labels.contains(line.digits)) continue;
    const bool repeats = line.digits == previous.digits && line.rest != previous.rest;
    if (repeats || IsTelling(piece.text, triggers)) labels.insert(line.digits);
    previous = line;
  }
  if (labels.empty()) return false;
  for (Piece& piece : pieces) {
    const Numbered line = SplitLabel(piece);
    if (!labels.contains(line.digits)) continue;
    piece.stream = store.Substream(piece.stream, line.digits);
    piece.text = line.rest;
  }
  return true;
}

}  // namespace crashdb
