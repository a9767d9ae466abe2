// Numbers at the start of lines. Many formats number their frames in the same way, so a number is
// taken off only on further evidence. Both functions return whether they took any off.
#pragma once

#include "ingest/scanner/triggers.h"
#include "ingest/scanner/unwrap/piece.h"

namespace crashdb {

// The gutter of a web page, an editor or `grep -n`: numbers that count up across a crash's header.
bool PeelLineNumbers(Pieces& pieces, const Triggers& triggers);

// The labels of srun and `ctest -V`: a number that heads a crash's header, or two lines in a row.
bool PeelNumberLabels(Pieces& pieces, const Triggers& triggers, TextStore& store);

}  // namespace crashdb
