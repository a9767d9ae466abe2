#include "support/status.h"

#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace crashdb {

absl::Status WithContext(const absl::Status& status, absl::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

absl::Status ErrnoError(absl::string_view context) {
  const int error = errno;
  return {error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kUnknown,
          absl::StrCat(context, ": ", std::generic_category().message(error))};
}

}  // namespace crashdb
