#pragma once

#include "ingest/scanner/triggers.h"
#include "ingest/scanner/unwrap/piece.h"

namespace crashdb {

// Removes stamps and labels, however nested, and names each piece's stream after its labels. It
// stops at a stamp that may head a fragment, since the prefixes inside that may be cut.
void PeelPrefixes(Pieces& pieces, const Triggers& triggers, TextStore& store);

}  // namespace crashdb
