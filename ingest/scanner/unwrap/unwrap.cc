#include "ingest/scanner/unwrap/unwrap.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "ingest/scanner/unwrap/breaks.h"
#include "ingest/scanner/unwrap/decode.h"
#include "ingest/scanner/unwrap/prefixes.h"

namespace crashdb {
namespace {

std::vector<Pieces> ByStream(const Pieces& pieces) {
  absl::flat_hash_map<absl::string_view, size_t> indexes;
  std::vector<Pieces> streams;
  size_t current = 0;
  for (const Piece& piece : pieces) {
    if (streams.empty() || streams[current].front().stream != piece.stream) {
      current = indexes.try_emplace(piece.stream, streams.size()).first->second;
      if (current == streams.size()) streams.emplace_back();
    }
    streams[current].push_back(piece);
  }
  return streams;
}

// Joins fragments, after which the prefixes inside them can be peeled.
Pieces Rejoined(const Pieces& pieces, const Triggers& triggers, TextStore& store) {
  Pieces whole;
  for (const Pieces& stream : ByStream(pieces)) {
    for (const Piece& line : JoinFragments(stream, triggers.sieve(), store)) {
      AppendLines(line, whole, store);
    }
  }
  std::ranges::stable_sort(whole, {}, &Piece::offset);
  return whole;
}

// Two threads that die together print every line twice. Recursion repeats more often than that.
void DropDoubles(Pieces& lines) {
  size_t kept = 0;
  for (size_t i = 0, end = 0; i < lines.size(); i = end) {
    while (end < lines.size() && lines[end].text == lines[i].text) ++end;
    const size_t count = end - i == 2 ? 1 : end - i;
    for (size_t k = 0; k < count; ++k) lines[kept++] = lines[i + k];
  }
  lines.resize(kept);
}

Stream Sifted(const Pieces& pieces, const Triggers& triggers, TextStore& store) {
  size_t size = 1;
  for (const Piece& piece : pieces) size += piece.text.size() + 1;
  std::string joined;
  joined.reserve(size);
  for (const Piece& piece : pieces)
    joined.append(1, '\n').append(piece.text.data(), piece.text.size());
  const absl::string_view text = store.Keep(std::move(joined += '\n'));

  std::vector<Sieve::Hit> hits;
  triggers.sieve().Find(text, hits);
  Stream stream{.name = std::string(pieces.front().stream)};
  stream.lines.reserve(pieces.size());
  stream.hits.reserve(hits.size());
  auto hit = hits.begin();
  size_t start = 1;
  for (const Piece& piece : pieces) {
    // The newline before a line counts as part of it.
    for (; hit != hits.end() && hit->at < start + piece.text.size(); ++hit) {
      stream.hits.push_back(
          {stream.lines.size(), hit->at - std::min(hit->at, start), hit->literal});
    }
    stream.lines.push_back({text.substr(start, piece.text.size()), piece.number, piece.offset});
    start += piece.text.size() + 1;
  }
  std::ranges::stable_sort(
      stream.hits, {}, [](const LineHit& found) { return std::pair(found.line, found.literal); });
  return stream;
}

Stream Repaired(Pieces lines, const Triggers& triggers, TextStore& store) {
  DropDoubles(lines);
  JoinHardWraps(lines, triggers.sieve(), store);
  for (Piece& line : lines) {
    while (absl::ConsumeSuffix(&line.text, " ")) continue;
  }
  Stream stream = Sifted(lines, triggers, store);
  Pieces restored;
  size_t copied = 0;
  for (const LineHit& hit : stream.hits) {
    if (hit.line < copied) continue;
    const Pieces parts = Unflatten(lines[hit.line], store);
    restored.insert(restored.end(), lines.begin() + copied, lines.begin() + hit.line);
    restored.insert(restored.end(), parts.begin(), parts.end());
    copied = hit.line + 1;
  }
  if (restored.size() == copied) return stream;
  restored.insert(restored.end(), lines.begin() + copied, lines.end());
  stream = Sifted(restored, triggers, store);
  stream.flattened = true;
  return stream;
}

void NumberPlaces(std::vector<Stream>& streams, int64_t first) {
  std::vector<Line*> lines;
  for (Stream& stream : streams) {
    for (Line& line : stream.lines) lines.push_back(&line);
  }
  if (streams.size() > 1) std::ranges::stable_sort(lines, {}, &Line::offset);
  for (Line* line : lines) line->place = first++;
}

}  // namespace

std::vector<Stream> Unwrap(const Window& window, const Triggers& triggers, int64_t first_place,
                           TextStore& store) {
  Pieces pieces;
  if (!window.marker.empty())
    AppendLines({window.marker, {}, window.line, window.offset - 1}, pieces, store);
  for (Piece& piece : pieces) piece.offset = window.offset - 1;
  AppendLines({window.text, {}, window.line, window.offset}, pieces, store, /*numbered=*/true);
  // Wrappers nest: a CI system stamps the JSON records of a container that runs ranks.
  constexpr int kMaxLayers = 4;
  for (int layer = 0; layer < kMaxLayers; ++layer) {
    PeelPrefixes(pieces, triggers, store);
    DecodeRecords(pieces, store);
    if (std::ranges::all_of(pieces,
                            [](const Piece& piece) { return piece.joint == Piece::kWhole; })) {
      break;
    }
    pieces = Rejoined(pieces, triggers, store);
  }
  std::vector<Stream> streams;
  for (Pieces& lines : ByStream(pieces)) {
    streams.push_back(Repaired(std::move(lines), triggers, store));
  }
  NumberPlaces(streams, first_place);
  return streams;
}

}  // namespace crashdb
