#pragma once

#include <string>

#include "bisect/history/digest.h"

namespace crashdb {

// The digest for a GitHub job summary or issue comment. It stays under a comment's 65,536
// characters, and text from logs is only ever in code spans, where it mentions nobody.
absl::StatusOr<std::string> DigestMarkdown(Connection& db, const Digest& digest,
                                           const Period& period);

}  // namespace crashdb
