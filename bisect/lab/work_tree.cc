#include "bisect/lab/work_tree.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "support/file.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

// A larger untracked file is taken for data that is only read, and is linked to.
constexpr uintmax_t kLargestCopied = 64 << 20;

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

// Keeps the time, so that a build does not take an old product of the user's for up to date.
void CopyOrLink(const fs::path& from, const fs::path& to, std::error_code& error) {
  fs::create_directories(to.parent_path(), error);
  const fs::file_status status = fs::symlink_status(from, error);
  if (fs::is_symlink(status)) {
    fs::copy_symlink(from, to, error);
  } else if (!fs::is_regular_file(status) || fs::file_size(from, error) > kLargestCopied) {
    fs::create_symlink(from, to, error);
  } else if (fs::copy_file(from, to, error)) {
    fs::last_write_time(to, fs::last_write_time(from, error), error);
  }
}

}  // namespace

WorkTree::WorkTree(const Project& project, std::string path, const std::atomic<bool>* cancel)
    : project_(project), path_(std::move(path)), cancel_(cancel) {}

bool WorkTree::HasSubmodules() const {
  std::error_code error;
  return fs::exists(path_ + "/.gitmodules", error);
}

absl::Status WorkTree::Git(std::vector<std::string> arguments) const {
  if (!in_place()) {
    // A spare build is a copy. If its new inodes counted as changes, all would be built again.
    arguments.insert(arguments.begin(),
                     {"-c", "core.checkStat=minimal", "-c", "core.trustctime=0"});
  }
  ProcessOptions git = GitCommand(path_, arguments);
  // The user's checkout is never left half way.
  if (!in_place()) git.cancel = cancel_;
  return RunAndCapture(git).status();
}

absl::Status WorkTree::GitEverywhere(const std::vector<std::string>& arguments) const {
  RETURN_IF_ERROR(Git(arguments));
  if (!HasSubmodules()) return absl::OkStatus();
  return Git({"submodule", "foreach", "--quiet", "--recursive", "git " + ShellJoin(arguments)});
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
  ASSIGN_OR_RETURN(
      const std::string tags,
      RunAndCapture(GitCommand(path_, {"--git-dir", project_.git_dir, "for-each-ref",
                                       "--format=%(objectname) %(refname)", "refs/tags"})));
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
  if (clean) RETURN_IF_ERROR(GitEverywhere({"clean", "-qffdx"}));
  return CopyUsersFiles();
}

absl::Status WorkTree::CheckOutInPlace(const std::string& commit) {
  if (users_commit_.empty()) {
    ASSIGN_OR_RETURN(users_commit_, RunAndCapture(GitCommand(path_, {"rev-parse", "HEAD"})));
    absl::StripAsciiWhitespace(&users_commit_);
  }
  // --force would do the same as this reset, but would also overwrite ignored files.
  RETURN_IF_ERROR(Git({"reset", "-q", "--hard"}));
  RETURN_IF_ERROR(Git({"checkout", "-q", "--no-overwrite-ignore", "--detach", commit}));
  if (HasSubmodules()) {
    RETURN_IF_ERROR(GitEverywhere({"reset", "-q", "--hard"}));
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
    for (const std::string& url : project_.local_submodules)
      locally.insert(locally.end(), {"-c", url});
    locally.insert(locally.end(), update.begin(), update.end());
    if (Git(locally).ok()) return absl::OkStatus();
    RETURN_IF_ERROR(Git({"submodule", "sync", "--quiet", "--recursive"}));
  }
  return Git(update);
}

absl::Status WorkTree::CopyUsersFiles() const {
  std::error_code error;
  for (const std::string& name : project_.untracked) {
    const std::string file(absl::StripSuffix(name, "/"));  // Another repository ends in a slash.
    const fs::path to = fs::path(path_) / file;
    // The commit's own file wins. One that cannot be copied is missed only if the run needs it.
    if (!fs::exists(fs::symlink_status(to, error)))
      CopyOrLink(fs::path(project_.top) / file, to, error);
  }
  for (const std::string& kept : project_.kept) {
    const fs::path to = fs::path(path_) / kept;
    RemoveTree(to);
    fs::create_directories(to.parent_path(), error);
    fs::copy(fs::path(project_.top) / kept, to,
             fs::copy_options::recursive | fs::copy_options::copy_symlinks, error);
    if (error) return absl::UnknownError(absl::StrCat("cannot copy ", kept, ": ", error.message()));
  }
  return absl::OkStatus();
}

absl::Status WorkTree::Mark() { return GitEverywhere({"add", "--update"}); }

absl::Status WorkTree::Undo() { return GitEverywhere({"checkout-index", "-afu"}); }

void RemoveTree(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  RunProcess({.argv = {"chmod", "-R", "u+rwX", "--", path}}).IgnoreError();
  fs::remove_all(path, error);
}

}  // namespace crashdb
