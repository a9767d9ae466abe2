#include "ingest/scanner/unwrap/prefixes.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/unwrap/numbers.h"

namespace crashdb {
namespace {

constexpr size_t kNone = absl::string_view::npos;

struct Prefix {
  enum Trait {
    kPlain,
    kFragment,      // Jenkins stamps each flush, whether or not it ends a line.
    kContinuation,  // Marks the rest of the line before.
    kGlued,         // Ranks write into each other's lines.
    kErrorMark,     // Also says that the job failed.
    kTableRow,
  };
  const char* source;  // A group in it names the stream.
  Trait trait = kPlain;
};

#define CRASHDB_DATE R"(\d{4}[-/]\d\d[-/]\d\d[T ])"
#define CRASHDB_CLOCK R"(\d\d:\d\d:\d\d(?:[.,]\d+)?)"
#define CRASHDB_ZONE R"((?:Z|[+-]\d\d:?\d\d| UTC)?)"
#define CRASHDB_END "(?: |$)"

// The first that matches is peeled.
constexpr Prefix kPrefixes[] = {
    // GitLab's timestamps, Kubernetes' container logs, and `gh run view --log`.
    {CRASHDB_DATE CRASHDB_CLOCK R"(Z \d\d[OE]\+)", Prefix::kContinuation},
    {CRASHDB_DATE CRASHDB_CLOCK CRASHDB_ZONE R"( (?:\d\d[OE]|std(?:out|err) [FP]))" CRASHDB_END},
    {R"([^\t]+\t[^\t]+\t(?:\xEF\xBB\xBF)?)" CRASHDB_DATE CRASHDB_CLOCK "Z" CRASHDB_END},
    // Android's logcat in its threadtime, Studio and brief layouts.
    {R"((?:\d{4}-)?\d\d-\d\d )" CRASHDB_CLOCK R"( +\d+ +\d+ [VDIWEFA] (\S+?) *:)" CRASHDB_END},
    {R"((?:\d{4}-)?\d\d-\d\d )" CRASHDB_CLOCK R"( +\d+-\d+ +(\S+) +\S+ +[VDIWEFA](?:  |$))"},
    {R"((?:(?:\d{4}-)?\d\d-\d\d )" CRASHDB_CLOCK
     R"(:? (?:\d+-\d+/\S+ )?)?[VDIWEFA]/([\w.-]+) *(?:\( *\d+\))?:)" CRASHDB_END},
    // GitHub Actions, Azure, Docker and most others; Jenkins; bare clocks; the kernel's.
    {CRASHDB_DATE CRASHDB_CLOCK CRASHDB_ZONE R"((?::| \||\t)?)" CRASHDB_END},
    {R"(\[)" CRASHDB_DATE CRASHDB_CLOCK R"(Z\])" CRASHDB_END, Prefix::kFragment},
    {R"(\[(?:)" CRASHDB_DATE ")?" CRASHDB_CLOCK CRASHDB_ZONE R"(\](?:[Wi ]?:(?:\t|$)| |$))"},
    {R"(\d\d:\d\d:\d\d  )", Prefix::kFragment},  // As Jenkins' web page shows its stamps.
    {CRASHDB_CLOCK CRASHDB_END},
    {R"(\[ *\d+\.\d{6}\] )"},
    // syslog and journald.
    {R"([A-Z][a-z][a-z] [ \d]\d )" CRASHDB_CLOCK
     R"((?: [\w.-]+ [\w./()-]+(?:\[\d+\])?:)?)" CRASHDB_END},
    // glog below FATAL, and Ray's logger, which print stacks a line at a time.
    {R"([IWE]\d{4,8} )" CRASHDB_CLOCK R"( +\d+ [\w.-]+:\d+\])" CRASHDB_END},
    {R"(\[)" CRASHDB_DATE CRASHDB_CLOCK R"( [A-Z] \d+ \d+\] (?:\(\w+\) )?[\w.]+:\d+:)" CRASHDB_END},
    // Annotations of GitHub and Azure; Maven's levels, and how GitHub's web page shows them.
    {R"(##\[error\])", Prefix::kErrorMark},
    {R"(##\[warning\]|\[(?:ERROR|INFO|WARN|WARNING)\](?: |$)|(?:  )?(?:Error|Warning):  )"},
    // torchrun; Open MPI; Ray; Kubernetes; ROS launch and its like; gtest's death tests; valgrind.
    {R"(\[((?:rank|default)\d+)\]: ?)", Prefix::kGlued},
    {R"(\[([\w.-]+:\d+)\])" CRASHDB_END, Prefix::kGlued},
    {R"(\[(\d+,\d+)\]<std(?:out|err)>:)", Prefix::kGlued},
    {R"(\(((?:[^()]|\([^()]*\))*pid=\d+[^()]*)\))" CRASHDB_END},
    {R"(\[(pod/[^\]]+|[A-Za-z][^\[\]]*-\d+|gw\d+(?: std\w+)?:)\])" CRASHDB_END},
    {R"(\[  (DEATH)   \])" CRASHDB_END},
    {R"(==(\d+)==)" CRASHDB_END},
    // BuildKit, MSBuild, Compose, and BitBake or a Markdown table or an exception group.
    {R"((#\d+) \d+\.\d+)" CRASHDB_END},
    {R"( *(\d+)>)"},
    {R"(([A-Za-z][\w.-]*) +\|)" CRASHDB_END},
    {R"( *\|)" CRASHDB_END, Prefix::kTableRow},
};

// Most lines have no prefix, and this says so at their first few bytes.
bool MayHavePrefix(absl::string_view text) {
  static const Pattern any(
      R"(^(?:\d\d[\d:-]|\[[^ ]|\[ +[\dD]|\(|==\d+==(?: |$)|##\[|#\d+ \d+\.|[VDIWEFA][/\d]|)"
      R"([A-Z][a-z][a-z] [ \d]\d |(?:  )?(?:Error|Warning):  | *\d+>| *\||[\w.-]+ +\|))");
  const size_t indent = text.find_first_not_of(' ');
  if (indent == kNone) return false;
  const char first = text[indent];
  // Frame rows are the bulk of a window.
  if (indent > 0 && !absl::ascii_isdigit(first) && first != '|' && first != 'E') return false;
  if (const size_t tab = text.find('\t'); tab != kNone && tab > 0 && text.rfind('\t') > tab)
    return true;
  return (!absl::ascii_islower(first) || absl::StrContains(text, '|')) && any.FoundIn(text);
}

struct Peeled {
  const Prefix* prefix = nullptr;
  absl::string_view text;
  absl::string_view label;
};

// Whether `text` starts with `known`, but for its digits.
bool HasShapeOf(absl::string_view text, absl::string_view known) {
  if (known.empty() || text.size() < known.size()) return false;
  for (size_t i = 0; i < known.size(); ++i) {
    if (text[i] != known[i] && !(absl::ascii_isdigit(text[i]) && absl::ascii_isdigit(known[i]))) {
      return false;
    }
  }
  return true;
}

Peeled MatchPrefix(absl::string_view text) {
  static const std::vector<Pattern> patterns = [] {
    std::vector<Pattern> anchored;
    for (const Prefix& prefix : kPrefixes)
      anchored.emplace_back(absl::StrCat("^(?:", prefix.source, ")"));
    return anchored;
  }();
  if (!MayHavePrefix(text)) return {};
  for (size_t i = 0; i < patterns.size(); ++i) {
    if (!patterns[i].FoundIn(text)) continue;
    const Pattern::Match match = *patterns[i].Find(text);
    return {&kPrefixes[i], match[0], match[1]};
  }
  return {};
}

// Neighbouring lines mostly have the same prefix, which is far quicker to compare than to match.
Peeled NextPrefix(absl::string_view text, Peeled& last) {
  if (!HasShapeOf(text, last.text) || last.text.back() != ' ' ||
      absl::StartsWith(text.substr(last.text.size()), "0")) {
    const Peeled found = MatchPrefix(text);
    return found.prefix == nullptr ? found : last = found;
  }
  const size_t label = last.label.empty() ? 0 : last.label.data() - last.text.data();
  return {last.prefix, text.substr(0, last.text.size()), text.substr(label, last.label.size())};
}

// Where in `rest` another rank's line starts, with a prefix like `prefix`.
size_t FindGlued(absl::string_view rest, absl::string_view prefix) {
  return rest.find(prefix.substr(0, std::max<size_t>(3, prefix.find_first_of(":0123456789"))));
}

using LastPrefixes = std::array<Peeled, 6>;  // By depth.

void Peel(Piece piece, LastPrefixes& last, Pieces& out, TextStore& store) {
  for (size_t depth = 0; depth < last.size() && piece.joint == Piece::kWhole; ++depth) {
    const Peeled found = NextPrefix(piece.text, last[depth]);
    if (found.prefix == nullptr) break;
    piece.text.remove_prefix(found.text.size());
    const absl::string_view stream = store.Substream(piece.stream, found.label);
    const Prefix::Trait trait = found.prefix->trait;
    if (const size_t at = trait == Prefix::kGlued ? FindGlued(piece.text, found.text) : kNone;
        at != kNone) {
      out.push_back({piece.text.substr(0, at), stream, piece.number, piece.offset});
      piece = piece.With(piece.text.substr(at), at + 1);
      continue;
    }
    piece.stream = stream;
    if (trait == Prefix::kFragment) piece.joint = Piece::kMaybeFragment;
    if (trait == Prefix::kContinuation) piece.joint = Piece::kContinuesPrevious;
    if (trait == Prefix::kErrorMark)
      out.push_back({"##[failure]", "marks", piece.number, piece.offset});
    if (trait == Prefix::kTableRow && absl::ConsumeSuffix(&piece.text, " |")) {
      piece.text = store.Keep(absl::StrReplaceAll(piece.text, {{" | ", " "}, {"\\|", "|"}}));
    }
  }
  out.push_back(piece);
}

void PeelEach(Pieces& pieces, TextStore& store) {
  LastPrefixes last;
  Pieces peeled;
  peeled.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    const absl::string_view above = peeled.empty() ? piece.stream : peeled.back().stream;
    Peel(piece, last, peeled, store);
    if (piece.after_return && peeled.back().stream.empty()) peeled.back().stream = above;
  }
  pieces = std::move(peeled);
}

}  // namespace

void PeelPrefixes(Pieces& pieces, const Triggers& triggers, TextStore& store) {
  PeelEach(pieces, store);
  if (PeelLineNumbers(pieces, triggers)) PeelEach(pieces, store);
  if (PeelNumberLabels(pieces, triggers, store)) PeelEach(pieces, store);
}

}  // namespace crashdb
