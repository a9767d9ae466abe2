#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace crashdb {

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);

// This program's folder below the one that an XDG variable names, whose default is `below_home`.
// There is none if HOME is not set either.
std::optional<std::string> UserFolder(const char* xdg_variable, absl::string_view below_home);

// $TMPDIR, else /tmp.
std::string TemporaryFolder();

}  // namespace crashdb
