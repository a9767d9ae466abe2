// What a report adds to the death that it belongs to.
#pragma once

#include "ingest/scanner/fold/death.h"

namespace crashdb {

// Adds a header of any role, with any frames that it has.
void Absorb(Death& death, Report&& report);

// Adds a line that says more about the report just above it.
void AbsorbDetail(Death& death, Report&& detail);

// Offers a stack, which is kept if it is likelier than those before it. `label` may be null.
void OfferStack(Death& death, Report&& stack, const Report* label);

}  // namespace crashdb
