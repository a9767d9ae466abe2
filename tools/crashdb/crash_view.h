// How a crash's stack is shown, the same in every command.
#pragma once

#include <string>

#include "signature/crash.h"
#include "signature/sign.h"
#include "tools/crashdb/output.h"

namespace crashdb {

// An array of {function, module, file, line}, innermost first. It is text, since building
// a tree of it would take a sixth of the time of a scan of dense logs.
std::string FramesJson(const Trace& trace);

// Printable, indented lines, with "*" before the signed frames. Plumbing, recursion and deep
// callers are folded, unless `explain` asks for every frame and the reason for its role.
std::string StackText(const Trace& trace, const Signing& signing, bool explain = false);

}  // namespace crashdb
