// Line breaks that were added or lost. All three repairs rest on one table of how rows start.
#pragma once

#include "ingest/scanner/unwrap/piece.h"
#include "support/sieve.h"

namespace crashdb {

// Joins the pieces of one stream as their joints say. The results may hold newlines.
Pieces JoinFragments(const Pieces& pieces, const Sieve& sieve, TextStore& store);

// Joins lines that a console broke at its width.
void JoinHardWraps(Pieces& lines, const Sieve& sieve, TextStore& store);

// The lines of a report that was flattened into `line`; or `line` alone.
Pieces Unflatten(const Piece& line, TextStore& store);

}  // namespace crashdb
