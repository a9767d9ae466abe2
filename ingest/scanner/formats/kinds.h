// From the many names of a death to its kind. Each returns kUnknown if it has no answer.
#pragma once

#include "signature/crash.h"

namespace crashdb {

// By a signal's name or description, an NTSTATUS code, or a tool's own words, anywhere in `words`.
Kind KindOfWords(absl::string_view words);

// By Linux's number.
Kind KindOfSignal(int signal);

// By an exit status: 128 + N, -N, or an NTSTATUS code in decimal or hex.
Kind KindOfStatus(absl::string_view status);

// An exception that stands for something more specific; otherwise kException.
Kind KindOfException(absl::string_view type, absl::string_view message);

// Whether `line`, which stands above an exception, shows that the program only logged it.
bool IntroducesLogged(absl::string_view line);

}  // namespace crashdb
