#include "tools/crashdb/run_flags.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace crashdb {

std::vector<Option> RunOptions() {
  return {
      {"--run", "ID", "The CI run's id"},
      {"--attempt", "N", "Which attempt of that run (default: 1)"},
      {"--job", "NAME", "The job. Only a pass of a job that has shown a crash counts against it"},
      {"--commit", "REV", "The commit that was tested"},
      {"--base", "REV", "For a pull request, the commit that it was merged into for testing"},
      {"--branch", "NAME", "The branch"},
      {"--url", "URL", "The run's web page"},
  };
}

ResolveCommit CommitResolver(const Repository* repository) {
  return [repository](const std::string& revision) -> absl::StatusOr<std::string> {
    const bool full_length = revision.size() == 40 || revision.size() == 64;
    if (full_length && std::ranges::all_of(revision, absl::ascii_isxdigit)) {
      return absl::AsciiStrToLower(revision);
    }
    if (repository) return repository->Resolve(revision);
    return absl::NotFoundError(absl::StrCat("cannot resolve '", revision,
                                            "' without a checkout; give the full hash, or --repo"));
  };
}

absl::StatusOr<Given> GivenByFlags(const Arguments& arguments, const ResolveCommit& resolve) {
  Given given;
  for (const char* key : kGivenKeys) {
    const std::string flag = absl::StrCat("--", key);
    RETURN_IF_ERROR(WithContext(SetGiven(given, key, arguments.Text(flag), resolve), flag));
  }
  return given;
}

}  // namespace crashdb
