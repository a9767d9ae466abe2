// When a report belongs to a death that is already known, and what it adds to it.
#pragma once

#include "ingest/scanner/fold/death.h"

namespace crashdb {

// How many lines `report` lies past the last that is known of `death`.
inline int64_t Gap(const Death& death, const Report& report) {
  return report.place - death.head.last_place;
}

bool CauseJoins(const Death& death, const Report& cause);
bool SignalJoins(const Death& death, const Report& signal);
bool EchoJoins(const Death& death, const Report& echo);
bool StackJoins(const Death& death, const Report& stack, bool labelled);

// Adds a header of any role, with any frames that it has.
void Absorb(Death& death, Report report);

// Offers a stack, which is kept if it is likelier than those before it. `label` may be null.
void OfferStack(Death& death, Report stack, const Report* label);

// An exception that only tells of a child's death becomes an echo. Returns false if it tells
// nothing at all.
bool ReadLauncherException(Report& report);

}  // namespace crashdb
