#include "ingest/scanner/unwrap/breaks.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "support/pattern.h"

namespace crashdb {
namespace {

// How frame rows start, even after a space in the middle of a line. GitHub turns "#12" into a link
// that reads "Owner#12".
constexpr const char* kFrameStarts[] = {
    R"((?:\* )?frame (?:[A-Za-z][\w./-]*)?#\d+: )",
    R"((?:[A-Za-z][\w./-]*)?#\d+ +)",
    R"(==\d+== +(?:at|by) 0x\w+: )",
    R"((?:PC: )?@ +(?:0x)?[0-9a-f]{4,} +(?:(?:\d+|\(unknown\))  +)?)",
    R"(File "[^"]*", line \d+,? in )",
    R"(at (?:async |new )?[\w$.<>/@`+-]+ ?\()",
    R"(\d+: +(?:0x[0-9a-f]+ |<|\w+(?:::|\[)|rust_|main ))",
    R"([\w./\\-]+\.py:\d+: )",
    R"((?:[\w./-]+\.(?:\(\*?[\w\[\].]+\)\.)?[\w.\[\]]+|panic)\([^()\t]*\)\s+\S+\.(?:go|s):\d)",
    R"((?:\[ ?\d+\] |\[bt\] \(\d+\) )?[/.][^\s()]*\([^()\s]*\) ?\[0x)",
    R"(\d+# )",
    R"([CV] +\[[^\s\]]+\+0x|[jJ] +[\w$]+\.[\w.$]+\()",
    R"((?:[0-9a-f]{2} )?[0-9a-f]{8}`[0-9a-f]{8} [0-9a-f]{8}`)",
    R"(0x[0-9A-F]{16}, |[0-9A-F]{32} )",
    R"(\d+ +[\w.-]+\s+0x[0-9a-f]{16} )",
};

// How the other lines of reports start.
constexpr const char* kOtherStarts[] = {
    R"(==\d+==(?:\w+: \w+Sanitizer: | *)|(?:WARNING|SUMMARY): \w+Sanitizer: |\w+Sanitizer:DEADLY)",
    R"((?:READ|WRITE|Read|Write|Previous \w+|Atomic \w+) of size |(?:freed|previously allocated) by )",
    R"((?:Direct|Indirect) leak of |0x[0-9a-f]+ is located |Location is |Mutex M\d|Address 0x)",
    R"((?:Current thread|[Tt]hread) (?:0x|T?\d|'|#\d)|\* thread |Program (?:received|terminated) )",
    R"(\[(?:Switching|New|Current) |Process \d+ |\((?:gdb|lldb)\) |goroutine \d+ \[|created by )",
    R"(Traceback \(most |The above exception |During handling of |Fatal Python error|Windows fatal )",
    R"((?:Exception in thread "[^"]*" |Caused by: |E +|-+> )?(?:[\w$]+\.)*\w*(?:Error|Exception)(?:: |:?$))",
    R"(terminate called |what\(\): +|Exception raised from |\*\*\* [A-Z]|Caught signal |panic: |\[signal )",
    R"([\w.-]+: \S+:\d+: |\S+:\d+(?::\d+)?: (?:runtime error|Check failed): |F\d{4,8} \d\d:\S+ +)",
    R"(stack backtrace:|stack: \||!!! Recursion |note: |Node\.js v|\.\.\. \d+ more|Extension modules: |(?:async )?def \w+\()",
    R"(\[(?: *[A-Z]+ *|=+|-+)\] |[\w./-]+\.py::|(?:FAILED|ERROR:|FAIL:) |(?:===|---) [A-Z]+:? +)",
    R"(\xE2\x9C[\x94\x96] |(?:not )?ok \d+ - |\d+\) \w+\(|test \S+ \.\.\. |```)",
    R"(={5,}(?: [^=]* =+)?|-{5,}(?: [\w :]+ -+)?|_{3,} \S+ _+|(?:_ ){3,}|\^{2,}|~+\^)",
};

std::string AnyOf(const auto& sources) { return absl::StrJoin(sources, "|"); }

// The length of the telling start of the row that `text` starts with; 0 if it starts none.
size_t RowStart(absl::string_view text, char before) {
  static const Pattern known(
      absl::StrCat(R"(^(?:\s*(?:)", AnyOf(kFrameStarts), "|", AnyOf(kOtherStarts), "))"));
  static const Pattern plausible(R"(^(?:\t|  +|> +|[A-Z][a-z]+ [a-z\d]))");
  constexpr size_t kLookahead = 400;
  text = text.substr(0, kLookahead);
  const bool mid_sentence = absl::StrContains(" \"'(`", before);
  if (const auto match = known.Find(text);
      match && (!mid_sentence || !absl::ascii_isalpha(text.front()))) {
    // Go's pattern looks on into the next row.
    return std::min((*match)[0].size(), (*match)[0].find('\t', 1));
  }
  const auto match = mid_sentence ? std::nullopt : plausible.Find(text);
  return match ? (*match)[0].size() : 0;
}

bool RowEnds(absl::string_view line, absl::string_view next) {
  static const Pattern closed(
      R"((?:\[0x[0-9a-f]+\]|\.(?:java|kt|[cm]?js|ts):[\d:]+\)|\.rs:\d+:\d+:|backtrace:|\]:|\d%\]|\d ms\)|failed\.)$)");
  static const Pattern go_location(R"(\.(?:go|s):\d+(?: \+0x[0-9a-f]+)?$)");
  static const Pattern number_goes_on(R"(^(?:[0-9]|[a-f]{1,3}$| |$))");
  const absl::string_view tail = line.substr(line.size() - std::min<size_t>(line.size(), 40));
  return closed.FoundIn(tail) || (go_location.FoundIn(tail) && !number_goes_on.FoundIn(next));
}

// How many long triggers in `text` lie across one of `ends`.
size_t CutTriggers(absl::string_view text, const std::vector<size_t>& ends, const Sieve& sieve) {
  constexpr size_t kTelling = 10;
  std::vector<Sieve::Hit> hits;
  sieve.Find(text, hits);
  return std::ranges::count_if(hits, [&](const Sieve::Hit& hit) {
    const auto end = std::ranges::upper_bound(ends, hit.at);
    const size_t length = sieve.length(hit.literal);
    return length >= kTelling && end != ends.end() && *end < hit.at + length;
  });
}

// Most Jenkins logs have whole lines. One that does not shows it: a trigger lies across two pieces,
// or so does a quoted file name, an address or a qualified name, or a piece is a mere letter or
// two, or the rest of a frame's row.
bool IsFragmented(absl::string_view text, const std::vector<size_t>& ends, const Sieve& sieve) {
  static const Pattern cut(
      R"(File "[^"\n]*\n|\n[a-z]{1,2}\n|\n\w*, line \d|0x[0-9a-f]*\n[0-9a-f]*(?: in |\])|\b0x\n|)"
      R"(\w::\n\w|\w\n::\w|#\d+ *\n *0x|\sat ?\n[\w/.]+[(:]|)"
      R"((?:#\d+ |\sat |by 0x).*\n[a-z\d:(._/].*\n(?:==\d+==)?\s*(?:#\d+ |at |by 0x))");
  std::string pieces = "\n";
  size_t start = 0;
  for (const size_t end : ends) {
    absl::StrAppend(&pieces, text.substr(start, end - start), "\n");
    start = end;
  }
  return cut.FoundIn(pieces) || CutTriggers(text, ends, sieve) > 0;
}

// Decides, for a run of pieces that may be fragments, where their lines really end.
void JoinGuessing(const Pieces& pieces, const Sieve& sieve, Pieces& lines, TextStore& store) {
  std::string joined;
  std::vector<size_t> ends;
  for (const Piece& piece : pieces) {
    // A bare stamp is a newline that was flushed alone.
    absl::StrAppend(&joined, piece.text.empty() ? "\n" : piece.text);
    ends.push_back(joined.size());
  }
  if (!IsFragmented(joined, ends, sieve)) {
    for (const Piece& piece : pieces) lines.push_back(piece.With(piece.text));
    return;
  }
  const absl::string_view text = store.Keep(std::move(joined));
  size_t line_start = 0;
  size_t safe_until = 0;  // No row starts within the start of another.
  for (size_t i = 0; i < pieces.size(); ++i) {
    const size_t at = i == 0 ? 0 : ends[i - 1];
    const bool forced = i == 0 || text[at - 1] == '\n';
    const absl::string_view so_far = text.substr(line_start, at - line_start);
    const bool open =
        !forced && (at < safe_until || absl::StripLeadingAsciiWhitespace(so_far).empty());
    const size_t row = open ? 0 : RowStart(text.substr(at), forced ? '\n' : text[at - 1]);
    if (forced || row > 0 || (!open && RowEnds(so_far, pieces[i].text))) {
      line_start = at;
      safe_until = at + row;
      lines.push_back(pieces[i]);
    }
    lines.back().text = text.substr(line_start, ends[i] - line_start);
  }
}

bool IsWordPart(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// The width at which these lines were broken, or 0. It shows in a trigger that lies across two
// lines, or in longest lines that have a console's usual width or keep ending within a word.
size_t WrapWidth(const Pieces& lines, const Sieve& sieve) {
  constexpr size_t kNarrowest = 60;
  constexpr size_t kUsual[] = {79, 80, 100, 119, 120, 132};
  size_t width = 0;
  for (const Piece& line : lines) width = std::max(width, line.text.size());
  int broken_words = 0;
  for (size_t i = 0; i + 1 < lines.size(); ++i) {
    const absl::string_view line = lines[i].text;
    const absl::string_view next = lines[i + 1].text;
    if (line.size() < kNarrowest || next.empty() || !IsWordPart(line.back()) ||
        !absl::ascii_islower(next.front())) {
      continue;
    }
    const std::string seam =
        absl::StrCat(line.substr(line.size() - kNarrowest), next.substr(0, kNarrowest));
    if (CutTriggers(seam, {kNarrowest}, sieve) > 0) return line.size();
    broken_words += line.size() == width && RowStart(next, '\n') == 0 ? 1 : 0;
  }
  return broken_words >= 3 || std::ranges::count(kUsual, width) > 0 ? width : 0;
}

}  // namespace

Pieces JoinFragments(const Pieces& pieces, const Sieve& sieve, TextStore& store) {
  Pieces lines;
  for (size_t i = 0; i < pieces.size();) {
    if (pieces[i].joint == Piece::kMaybeFragment) {
      // Pasting puts an unstamped blank line after each piece.
      Pieces run;
      for (; i < pieces.size() &&
             (pieces[i].joint == Piece::kMaybeFragment || pieces[i].text.empty());
           ++i) {
        if (pieces[i].joint == Piece::kMaybeFragment) run.push_back(pieces[i]);
      }
      JoinGuessing(run, sieve, lines, store);
      continue;
    }
    lines.push_back(pieces[i]);
    const auto goes_on = [&] {
      return i < pieces.size() && (pieces[i].joint == Piece::kContinuesPrevious ||
                                   (pieces[i - 1].joint == Piece::kUnfinished &&
                                    !absl::EndsWith(pieces[i - 1].text, "\n")));
    };
    if (++i; !goes_on()) continue;
    std::string text(lines.back().text);
    for (; goes_on(); ++i) absl::StrAppend(&text, pieces[i].text);
    lines.back().text = store.Keep(std::move(text));
  }
  return lines;
}

void JoinHardWraps(Pieces& lines, const Sieve& sieve, TextStore& store) {
  // PowerShell breaks a program's errors at a space if it can, and leaves other output alone.
  const bool powershell = std::ranges::any_of(
      lines, [](const Piece& line) { return absl::StartsWith(line.text, "    + CategoryInfo"); });
  const size_t width = WrapWidth(lines, sieve);
  if (width == 0 && !powershell) return;
  static const Pattern fills_width(R"((?:%\]|===|---|___|_ _ ?|~~~|\+\+\+|\*\*\*)$)");
  const auto is_wrapped = [&](absl::string_view line, absl::string_view next) {
    const size_t size = line.size();
    const bool full =
        size == width || (powershell && (size == 79 || size == 80 || size == 119 || size == 120));
    const bool at_space = powershell && absl::EndsWith(line, " ") && size > 2;
    if ((!full && !at_space) || line.empty() || next.empty() || fills_width.FoundIn(line))
      return false;
    return RowStart(next, line.back()) == 0 && (at_space || !RowEnds(line, next));
  };
  size_t kept = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    Piece line = lines[i];
    std::string joined;
    for (; i + 1 < lines.size() && is_wrapped(lines[i].text, lines[i + 1].text); ++i) {
      absl::StrAppend(&joined, lines[i].text);
    }
    if (!joined.empty()) line.text = store.Keep(absl::StrCat(joined, lines[i].text));
    lines[kept++] = line;
  }
  lines.resize(kept);
}

Pieces Unflatten(const Piece& line, TextStore& store) {
  constexpr size_t kShortest = 160;
  if (line.text.size() < kShortest) return {line};
  // A report inside a quoted string has its newlines spelled out.
  static const Pattern escaped_row(R"(\\n(?:\\t| {2,})\S.*\\n(?:\\t| {2,})\S)");
  static const Pattern frame(absl::StrCat("[ \t](?:", AnyOf(kFrameStarts), ")"));
  static const Pattern start(absl::StrCat(
      "[ \t](?:", AnyOf(kFrameStarts), "|", AnyOf(kOtherStarts),
      R"(|\S+\.(?:go|s):\d+|at (?:/|file:|node:)\S+:\d+:\d+|(?:panicked )?at \S+\.rs:\d+))"));
  Pieces lines;
  absl::string_view text = line.text;
  if (absl::StrContains(text, "\\n") && escaped_row.FoundIn(text)) {
    text = store.Keep(absl::StrReplaceAll(
        text,
        {{"\\n", "\n"}, {"\\r", ""}, {"\\t", "\t"}, {"\\\"", "\""}, {"\\'", "'"}, {"\\\\", "\\"}}));
    for (const absl::string_view part : absl::StrSplit(text, '\n')) {
      lines.push_back(line.With(part, part.data() - text.data()));
    }
    return lines;
  }
  // A row that starts well into the line is the sign of flattening.
  constexpr size_t kOwnStart = 40;
  const size_t indent = text.size() - absl::StripLeadingAsciiWhitespace(text).size();
  if (!frame.FoundIn(text.substr(std::min(text.size(), indent + kOwnStart)))) return {line};
  size_t from = 0;
  size_t safe_until = indent + RowStart(text.substr(indent), '\n');
  const auto add = [&](size_t end) {
    absl::string_view part = text.substr(from, end - from);
    static const Pattern valgrind(R"(^==\d+==(?: |$))");
    if (const auto prefix = valgrind.Find(part)) part.remove_prefix((*prefix)[0].size());
    lines.push_back(line.With(part, from));
    from = end + 1;
  };
  // Searching a stretch at a time keeps a pattern that looks far ahead from making this quadratic.
  constexpr size_t kStretch = 2048;
  while (safe_until < text.size()) {
    const auto match = start.Find(text.substr(safe_until, 2 * kStretch));
    const size_t at = match ? (*match)[0].data() - text.data() : text.size();
    if (at >= safe_until + kStretch || !match) {
      safe_until += kStretch;
      continue;
    }
    // Rust's header names a place as its rows do.
    if (!absl::StartsWith(text.substr(at), " panicked")) add(at);
    // The space that ends this start may begin the next, and Go's start looks into the next row.
    const absl::string_view found = (*match)[0];
    const bool go = absl::StrContains(found, ") ") && absl::ascii_isdigit(found.back());
    safe_until = at + (go ? found.find_last_of(" \t") : std::max<size_t>(found.size() - 1, 1));
  }
  add(text.size());
  return lines;
}

}  // namespace crashdb
