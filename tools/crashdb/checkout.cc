#include "tools/crashdb/checkout.h"

#include <set>

#include "bisect/history/sync.h"
#include "tools/crashdb/output.h"

namespace crashdb {
namespace {

void WarnOnce(absl::string_view message) {
  static std::set<std::string> given;
  if (given.emplace(message).second) Warn(message);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Repository>> OpenRepository(const Arguments& arguments) {
  absl::StatusOr<Repository> found =
      Repository::Discover(arguments.Has("--repo") ? arguments.Text("--repo") : ".");
  if (found.ok()) return std::make_unique<Repository>(*std::move(found));
  if (arguments.Has("--repo")) return WithContext(found.status(), "--repo");
  if (arguments.Has("--main")) return WithContext(found.status(), "--main");
  if (!absl::IsNotFound(found.status())) WarnOnce(found.status().message());
  return nullptr;
}

absl::Status SyncWithCheckout(const Arguments& arguments, Connection& db) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Repository> repository, OpenRepository(arguments));
  if (repository == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> warnings,
                   SyncHistory(db, *repository, arguments.Text("--main")));
  for (const std::string& warning : warnings) WarnOnce(warning);
  return absl::OkStatus();
}

}  // namespace crashdb
