// When a report belongs to a death that is already known.
#pragma once

#include "ingest/scanner/fold/death.h"

namespace crashdb {

bool CauseJoins(const Death& death, const Report& cause);
bool SignalJoins(const Death& death, const Report& signal);
bool EchoJoins(const Death& death, const Report& echo);
bool StackJoins(const Death& death, const Report& stack, bool labelled);

}  // namespace crashdb
