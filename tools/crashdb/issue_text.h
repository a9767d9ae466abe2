// The parts of an issue's text that several commands print.
#pragma once

#include <string>

#include "bisect/history/dossier.h"
#include "tools/crashdb/terminal.h"

namespace crashdb {

Style StatusStyle(const Issue& issue);

// Its id, title and status, on one line.
std::string IssueHeading(const Issue& issue);

// When it started, the suspects, and what to do next.
std::string OnsetText(const Issue& issue, const Onset& onset);

// For the latest episode. Empty if CI history gives no commit to start from.
std::string BisectCommand(const Issue& issue, const FirstSeen& seen);

}  // namespace crashdb
