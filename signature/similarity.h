// How alike two crashes are. Names are compared whole: letter by letter, a shared namespace would
// make strangers look related.
#pragma once

#include "signature/fingerprint.h"

namespace crashdb {

// Whether the crashes are different bugs whatever their stacks: they differ in kind, exception
// type, assertion, codes or wording. What only one of them states is no conflict.
bool Conflict(const Fingerprint& a, const Fingerprint& b);

// From 0 to 1. At kStrongEvidence and above, the stacks are those of one bug.
double Similarity(const Fingerprint& a, const Fingerprint& b);
inline constexpr double kStrongEvidence = 0.6;

}  // namespace crashdb
