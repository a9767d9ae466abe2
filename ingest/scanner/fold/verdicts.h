// What the later course of a log shows about a death that may have been handled or expected.
#pragma once

#include "ingest/scanner/fold/death.h"

namespace crashdb {

// Confirms or retracts `death` by a runner's or a CI system's verdict, given in `epoch`.
void Weigh(Death& death, const Report& verdict, int64_t epoch);

// Confirms `last` if it was pasted alone, or is what the log ends with at place `end`.
void WeighEnding(Death& last, int64_t end);

// Whether it counts as a crash, by all that is known so far.
bool Stands(const Death& death, bool job_passed);

}  // namespace crashdb
