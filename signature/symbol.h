// Function names, from what tools print to what stays the same between builds.
#pragma once

#include <string>

#include "signature/crash.h"

namespace crashdb {

// Demangles an Itanium, MSVC or Rust name. Anything else is returned as it is.
std::string Demangle(absl::string_view symbol);

// The qualified name alone: no return type, parameters, template arguments, anonymous namespace or
// clone suffix. A lambda takes the name of the function around it. Empty if no name is left.
std::string NormalizeFunction(absl::string_view function, Language language);

// A normalized name's last part, and what stands before it: "Get" and "db::Table".
struct ScopedName {
  absl::string_view scope;
  absl::string_view name;
};
ScopedName SplitScope(absl::string_view function);

// "ThrowIOError" and "_throw_io_error" both give "throw_io_error".
std::string SnakeCase(absl::string_view name);

// The file's name in lower case, without version, architecture or random number: "libfoo".
std::string NormalizeModule(absl::string_view module);

}  // namespace crashdb
