#pragma once

#include <string>
#include <vector>

#include "bisect/history/digest.h"
#include "bisect/repository.h"

namespace crashdb {

// One HTML page that holds its style, its script and its data. Every issue is listed. The most
// pressing have all that `show` gives, and the rest a short stack, while there is room under 20 MB.
// `repository` may be null.
absl::StatusOr<std::string> ReportPage(Historian& historian, const Repository* repository,
                                       const std::vector<Issue>& issues, const Digest& digest,
                                       const Period& period);

}  // namespace crashdb
