// Errors are absl::Status values. An error says what failed, on which input, and what to do next.
// InvalidArgument is reserved for a mistake on the command line.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace crashdb {

// Returns `status` with "`context`: " before its message. OK stays OK.
absl::Status WithContext(const absl::Status& status, absl::string_view context);

// Returns "`context`: " and the text of the current errno.
absl::Status ErrnoError(absl::string_view context);

}  // namespace crashdb

#define RETURN_IF_ERROR(expression)                                                        \
  do {                                                                                     \
    if (absl::Status status_or_ok = (expression); !status_or_ok.ok()) return status_or_ok; \
  } while (false)

// ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
#define ASSIGN_OR_RETURN(target, ...) \
  CRASHDB_ASSIGN(CRASHDB_JOIN(status_or_, __LINE__), target, __VA_ARGS__)

#define CRASHDB_JOIN_TOKENS(a, b) a##b
#define CRASHDB_JOIN(a, b) CRASHDB_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define CRASHDB_ASSIGN(holder, target, ...) \
  auto holder = (__VA_ARGS__);              \
  if (!holder.ok()) return holder.status(); \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)
