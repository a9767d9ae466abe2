// From the deaths that a log reported to its crashes.
#pragma once

#include <vector>

#include "ingest/scanner/fold/death.h"

namespace crashdb {

// Removes what was handled, retracted or only logged, and what repeats another rank or a summary.
void KeepCrashes(std::vector<Death>& deaths, bool job_passed);

// Where no runner announced the test, takes it from the stack.
void NameTest(Death& death);

// Settles the kind and the frames, and removes secrets.
Crash ToCrash(Death death);

}  // namespace crashdb
