// Encodings inside a log: terminal escapes, Markdown links and JSON records.
#pragma once

#include "ingest/scanner/unwrap/piece.h"

namespace crashdb {

// Appends the lines of `text` as a terminal would show them. If `numbered`, each is a new line of
// the log.
void AppendLines(const Piece& text, Pieces& lines, TextStore& store, bool numbered = false);

// Replaces each JSON log record by the text that it holds, as pieces that are yet to be joined.
void DecodeRecords(Pieces& pieces, TextStore& store);

}  // namespace crashdb
