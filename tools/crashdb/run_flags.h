// The flags that describe a run, which ingest and run share.
#pragma once

#include <vector>

#include "bisect/repository.h"
#include "ingest/recorder/input.h"
#include "tools/crashdb/command.h"

namespace crashdb {

// --run, --attempt, --job, --commit, --base, --branch and --url.
std::vector<Option> RunOptions();

// A full hash needs no checkout. `repository` may be null, and must outlive the result.
ResolveCommit CommitResolver(const Repository* repository);

// Reads every flag that is named after one of kGivenKeys.
absl::StatusOr<Given> GivenByFlags(const Arguments& arguments, const ResolveCommit& resolve);

}  // namespace crashdb
