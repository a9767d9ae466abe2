#include "bisect/lab/work_tree.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "bisect/lab/files.h"
#include "support/file.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

// The user's settings come first, for their remotes, filters and credentials.
constexpr absl::string_view kOverrides = R"([core]
  bare = false
  hooksPath = .git/hooks
  sparseCheckout = false
  fsmonitor =
[gc]
  auto = 0
[maintenance]
  auto = false
)";

}  // namespace

WorkTree::WorkTree(const Project& project, std::string path, const std::atomic<bool>* cancel)
    : project_(project), path_(std::move(path)), cancel_(cancel) {}

bool WorkTree::HasSubmodules() const {
  std::error_code error;
  return fs::exists(path_ + "/.gitmodules", error);
}

absl::Status WorkTree::Git(const std::vector<std::string>& arguments) const {
  return GitOutput(arguments).status();
}

absl::StatusOr<std::string> WorkTree::GitOutput(std::vector<std::string> arguments) const {
  if (!in_place()) {
    // A spare build is a copy. If its new inodes counted as changes, all would be built again.
    arguments.insert(arguments.begin(),
                     {"-c", "core.checkStat=minimal", "-c", "core.trustctime=0"});
  }
  ProcessOptions git = GitCommand(path_, arguments);
  // The user's checkout is never left half way.
  if (!in_place()) git.cancel = cancel_;
  return RunAndCapture(git);
}

absl::StatusOr<std::string> WorkTree::GitEverywhere(
    const std::vector<std::string>& arguments) const {
  ASSIGN_OR_RETURN(std::string here, GitOutput(arguments));
  if (!HasSubmodules()) return here;
  ASSIGN_OR_RETURN(
      const std::string below,
      GitOutput({"submodule", "foreach", "--quiet", "--recursive", "git " + ShellJoin(arguments)}));
  return here + below;
}

// A repository of its own that borrows the user's objects. `git worktree` would share their stash,
// settings and hooks, and `git clone --shared` does not work from a shallow or blobless clone.
absl::Status WorkTree::Create() const {
  std::error_code error;
  fs::create_directories(path_, error);
  RETURN_IF_ERROR(Git({"-c", "init.defaultObjectFormat=sha1", "-c", "init.defaultRefFormat=files",
                       "init", "-q", "--template="}));
  const std::string git_dir = path_ + "/.git";
  RETURN_IF_ERROR(
      WriteFile(git_dir + "/objects/info/alternates", project_.common_dir + "/objects\n"));
  fs::copy_file(project_.common_dir + "/shallow", git_dir + "/shallow", error);
  RETURN_IF_ERROR(Git({"config", "include.path", project_.common_dir + "/config"}));
  ASSIGN_OR_RETURN(const std::string config, ReadFile(git_dir + "/config"));
  RETURN_IF_ERROR(WriteFile(git_dir + "/config", absl::StrCat(config, kOverrides)));
  // Builds take their version from `git describe`.
  ASSIGN_OR_RETURN(const std::string tags,
                   GitOutput({"--git-dir", project_.git_dir, "for-each-ref",
                              "--format=%(objectname) %(refname)", "refs/tags"}));
  return WriteFile(git_dir + "/packed-refs", tags);
}

absl::Status WorkTree::CheckOut(const std::string& commit, bool clean) {
  RETURN_IF_ERROR(in_place() ? CheckOutInPlace(commit) : CheckOutPrivately(commit, clean));
  // The user may stand in a build folder, which no commit has.
  std::error_code error;
  fs::create_directories(fs::path(path_) / project_.subfolder, error);
  return absl::OkStatus();
}

absl::Status WorkTree::CheckOutPrivately(const std::string& commit, bool clean) const {
  std::error_code error;
  if (!fs::exists(path_, error)) {
    const absl::Status created = Create();
    if (!created.ok()) RemoveTree(path_);
    RETURN_IF_ERROR(created);
  }
  // Git would leave the files of a submodule that is gone, and the old address of one that moved.
  if (HasSubmodules() && !Git({"diff", "--quiet", "HEAD", commit, "--", ".gitmodules"}).ok()) {
    Git({"submodule", "deinit", "--quiet", "--force", "--all"}).IgnoreError();
  }
  RETURN_IF_ERROR(Git({"checkout", "-q", "--force", "--detach", commit}));
  if (HasSubmodules()) RETURN_IF_ERROR(UpdateSubmodules());
  if (clean) RETURN_IF_ERROR(GitEverywhere({"clean", "-qffdx"}).status());
  return CopyUsersFiles(project_, project_.snapshot, path_);
}

absl::Status WorkTree::CheckOutInPlace(const std::string& commit) {
  if (users_commit_.empty()) {
    ASSIGN_OR_RETURN(users_commit_, GitOutput({"rev-parse", "HEAD"}));
    absl::StripAsciiWhitespace(&users_commit_);
  }
  // --force would do the same as this reset, but would also overwrite ignored files.
  RETURN_IF_ERROR(Git({"reset", "-q", "--hard"}));
  RETURN_IF_ERROR(Git({"checkout", "-q", "--no-overwrite-ignore", "--detach", commit}));
  if (HasSubmodules()) {
    RETURN_IF_ERROR(GitEverywhere({"reset", "-q", "--hard"}).status());
    RETURN_IF_ERROR(Git({"submodule", "update", "--quiet", "--checkout", "--recursive"}));
  }
  for (const std::string& kept : project_.kept) {
    RETURN_IF_ERROR(Git({"checkout", "-q", users_commit_, "--", kept}));
  }
  return absl::OkStatus();
}

// The user's own copies need no network, and hold commits that were never pushed.
absl::Status WorkTree::UpdateSubmodules() const {
  const std::vector<std::string> update = {"submodule", "update",     "--quiet",    "--init",
                                           "--force",   "--checkout", "--recursive"};
  if (!project_.local_submodules.empty()) {
    std::vector<std::string> locally = {"-c", "protocol.file.allow=always"};
    for (const std::string& url : project_.local_submodules) {
      locally.insert(locally.end(), {"-c", url});
    }
    locally.insert(locally.end(), update.begin(), update.end());
    if (Git(locally).ok()) return absl::OkStatus();
    RETURN_IF_ERROR(Git({"submodule", "sync", "--quiet", "--recursive"}));
  }
  return Git(update);
}

bool WorkTree::HasLeftovers() const {
  std::error_code error;
  if (!fs::exists(path_, error)) return false;
  const absl::StatusOr<std::string> untracked = GitEverywhere({"ls-files", "-o", "--directory"});
  return !untracked.ok() || !untracked->empty();
}

absl::Status WorkTree::Mark() { return GitEverywhere({"add", "--update"}).status(); }

absl::Status WorkTree::Undo() { return GitEverywhere({"checkout-index", "-afu"}).status(); }

}  // namespace crashdb
