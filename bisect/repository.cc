#include "bisect/repository.h"

#include <git2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "support/text.h"

namespace crashdb {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void StartLibgit2() {
  [[maybe_unused]] static const bool started = [] {
    git_libgit2_init();
    // The owner check guards against a stranger's hooks, and libgit2 runs none. CI containers often
    // work on another user's checkout, and libgit2 1.5 does not honour safe.directory=*.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    // Its default leaves out trees over 4 KB, which are the ones that cost most to read again.
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, size_t{1} << 20);
    // These do not change how commits and trees are read.
    std::array<const char*, 3> harmless = {"partialclone", "relativeworktrees", "worktreeconfig"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless.data(), harmless.size());
    return true;
  }();
}

absl::Status Check(int code, absl::string_view context) {
  if (code >= 0) return absl::OkStatus();
  const git_error* error = git_error_last();
  return {code == GIT_ENOTFOUND ? absl::StatusCode::kNotFound : absl::StatusCode::kUnknown,
          absl::StrCat(context, ": ", error != nullptr ? error->message : "libgit2 failed")};
}

std::string Folder(const char* path) {
  return path == nullptr ? "" : std::string(absl::StripSuffix(path, "/"));
}

absl::StatusOr<git_oid> ParseHash(const std::string& hash) {
  git_oid id;
  if (hash.size() != 40 || git_oid_fromstr(&id, hash.c_str()) < 0) {
    return absl::NotFoundError(absl::StrCat(hash, " is not a full commit hash"));
  }
  return id;
}

absl::StatusOr<Owned<git_commit>> FindCommit(git_repository* repository, const std::string& hash) {
  ASSIGN_OR_RETURN(const git_oid id, ParseHash(hash));
  git_commit* commit = nullptr;
  RETURN_IF_ERROR(Check(git_commit_lookup(&commit, repository, &id), "cannot read a commit"));
  return Owned<git_commit>(commit, git_commit_free);
}

// No `id` gives no tree.
absl::StatusOr<Owned<git_tree>> FindTree(git_repository* repository, const git_oid* id) {
  git_tree* tree = nullptr;
  if (id != nullptr) {
    RETURN_IF_ERROR(Check(git_tree_lookup(&tree, repository, id), "cannot read a tree"));
  }
  return Owned<git_tree>(tree, git_tree_free);
}

bool IsAtOrBelow(absl::string_view path, absl::string_view folder) {
  return absl::ConsumePrefix(&path, folder) && (path.empty() || path.front() == '/');
}

// Lists the files in which two trees differ. git_diff_tree_to_tree also walks the folders that are
// equal, which in a large project are nearly all.
class TreeDiff {
 public:
  TreeDiff(git_repository* repository, const std::vector<std::string>& within)
      : repository_(repository), within_(within) {}

  // Either tree may be null. The paths come sorted.
  absl::StatusOr<std::vector<std::string>> Paths(const git_oid* before, const git_oid* after) {
    RETURN_IF_ERROR(CompareTrees(before, after, ""));
    std::ranges::sort(paths_);
    return std::exchange(paths_, {});
  }

 private:
  static const git_oid* Subtree(const git_tree_entry* entry) {
    const bool is_tree = entry != nullptr && git_tree_entry_type(entry) == GIT_OBJECT_TREE;
    return is_tree ? git_tree_entry_id(entry) : nullptr;
  }

  static const git_tree_entry* Twin(const Owned<git_tree>& tree, const git_tree_entry* entry) {
    return tree ? git_tree_entry_byname(tree.get(), git_tree_entry_name(entry)) : nullptr;
  }

  absl::Status CompareTrees(const git_oid* before_id, const git_oid* after_id,
                            const std::string& prefix) {
    ASSIGN_OR_RETURN(const auto before, FindTree(repository_, before_id));
    ASSIGN_OR_RETURN(const auto after, FindTree(repository_, after_id));
    for (size_t i = 0; after && i < git_tree_entrycount(after.get()); ++i) {
      const git_tree_entry* entry = git_tree_entry_byindex(after.get(), i);
      RETURN_IF_ERROR(CompareEntries(Twin(before, entry), entry, prefix));
    }
    for (size_t i = 0; before && i < git_tree_entrycount(before.get()); ++i) {
      const git_tree_entry* entry = git_tree_entry_byindex(before.get(), i);
      if (Twin(after, entry) == nullptr) RETURN_IF_ERROR(CompareEntries(entry, nullptr, prefix));
    }
    return absl::OkStatus();
  }

  absl::Status CompareEntries(const git_tree_entry* before, const git_tree_entry* after,
                              const std::string& prefix) {
    if (before != nullptr && after != nullptr &&
        git_oid_equal(git_tree_entry_id(before), git_tree_entry_id(after)) != 0 &&
        git_tree_entry_filemode(before) == git_tree_entry_filemode(after)) {
      return absl::OkStatus();
    }
    const std::string path = prefix + git_tree_entry_name(after != nullptr ? after : before);
    const auto holds_path = [&](const std::string& wanted) { return IsAtOrBelow(path, wanted); };
    const auto below_path = [&](const std::string& wanted) { return IsAtOrBelow(wanted, path); };
    const auto is_file = [](const git_tree_entry* entry) {
      return entry != nullptr && Subtree(entry) == nullptr;
    };
    const bool wanted = within_.empty() || std::ranges::any_of(within_, holds_path);
    if (!wanted && std::ranges::none_of(within_, below_path)) return absl::OkStatus();
    // A submodule is a file here, and stands for all that is below it.
    if (is_file(before) || is_file(after)) paths_.push_back(path);
    return CompareTrees(Subtree(before), Subtree(after), path + "/");
  }

  git_repository* repository_;
  const std::vector<std::string>& within_;
  std::vector<std::string> paths_;
};

// Reads a commit object's header. Newer versions of libgit2 hide the parents at the edge of a
// shallow clone, and git_commit_lookup would keep every commit of a long walk in memory.
CommitLinks ParseLinks(const std::string& hash, absl::string_view object) {
  CommitLinks links{.hash = hash};
  for (absl::string_view line : absl::StrSplit(object, '\n')) {
    if (absl::ConsumePrefix(&line, "parent ")) {
      links.parents.emplace_back(line);
    } else if (absl::StartsWith(line, "committer ") || line.empty()) {
      line = line.substr(0, line.rfind(' '));  // Drops the time zone.
      if (!absl::SimpleAtoi(line.substr(line.rfind(' ') + 1), &links.commit_time)) {
        links.commit_time = 0;
      }
      break;
    }
  }
  return links;
}

}  // namespace

Repository::Repository(git_repository* repository) : repository_(repository, git_repository_free) {}

absl::StatusOr<Repository> Repository::Discover(const std::string& folder) {
  StartLibgit2();
  git_repository* repository = nullptr;
  const int code =
      git_repository_open_ext(&repository, folder.c_str(), GIT_REPOSITORY_OPEN_CROSS_FS, nullptr);
  if (code == GIT_ENOTFOUND) {
    return absl::NotFoundError(absl::StrCat("no git repository at or above ", folder,
                                            "; run this in a checkout, or name one with --repo"));
  }
  absl::Status opened = Check(code, absl::StrCat("cannot open the repository at ", folder));
  if (opened.ok()) return Repository(repository);
  if (!absl::StrContains(opened.message(), "extension") &&
      !absl::StrContains(opened.message(), "object format")) {
    return opened;
  }
  return absl::UnimplementedError(absl::StrCat(
      opened.message(), "; SHA-256 and reftable repositories are not supported (a clone made with ",
      "--ref-format=files has no reftable)"));
}

std::string Repository::WorkTree() const {
  return Folder(git_repository_workdir(repository_.get()));
}

std::string Repository::GitDir() const { return Folder(git_repository_path(repository_.get())); }

std::string Repository::CommonDir() const {
  return Folder(git_repository_commondir(repository_.get()));
}

bool Repository::IsShallow() const { return git_repository_is_shallow(repository_.get()) == 1; }

absl::StatusOr<std::string> Repository::Resolve(const std::string& revision) const {
  git_object* found = nullptr;
  int code = git_revparse_single(&found, repository_.get(), revision.c_str());
  const Owned<git_object> object(found, git_object_free);
  if (code == GIT_EAMBIGUOUS) {
    return absl::NotFoundError(
        absl::StrCat("revision ", revision, " is ambiguous; give more digits"));
  }
  git_object* peeled = nullptr;
  if (code == 0) code = git_object_peel(&peeled, found, GIT_OBJECT_COMMIT);
  const Owned<git_object> commit(peeled, git_object_free);
  if (code == 0) return std::string(git_oid_tostr_s(git_object_id(peeled)));
  return absl::NotFoundError(absl::StrCat(
      "unknown revision ", revision, " in ", WorkTree().empty() ? GitDir() : WorkTree(),
      IsShallow() ? "; this clone is shallow, so try `git fetch --unshallow`"
                  : "; check the name, or try `git fetch`"));
}

std::optional<std::string> Repository::DefaultMainLine() const {
  for (const char* name : {"refs/remotes/origin/HEAD", "refs/remotes/origin/main",
                           "refs/remotes/origin/master", "refs/heads/main", "refs/heads/master"}) {
    git_reference* found = nullptr;
    if (git_reference_lookup(&found, repository_.get(), name) < 0) continue;
    const Owned<git_reference> reference(found, git_reference_free);
    const char* target = git_reference_symbolic_target(found);
    if (Resolve(name).ok()) return target != nullptr ? target : name;
  }
  return std::nullopt;
}

absl::StatusOr<CommitLinks> Repository::ReadLinks(const std::string& hash) const {
  ASSIGN_OR_RETURN(const git_oid id, ParseHash(hash));
  git_odb* opened = nullptr;
  RETURN_IF_ERROR(Check(git_repository_odb(&opened, repository_.get()), "cannot read objects"));
  const Owned<git_odb> objects(opened, git_odb_free);
  git_odb_object* found = nullptr;
  RETURN_IF_ERROR(Check(git_odb_read(&found, opened, &id), "cannot read a commit"));
  const Owned<git_odb_object> object(found, git_odb_object_free);
  if (git_odb_object_type(found) != GIT_OBJECT_COMMIT) {
    return absl::NotFoundError(absl::StrCat(hash, " is not a commit"));
  }
  return ParseLinks(
      hash, {static_cast<const char*>(git_odb_object_data(found)), git_odb_object_size(found)});
}

absl::StatusOr<CommitDescription> Repository::Describe(const std::string& hash) const {
  ASSIGN_OR_RETURN(const auto commit, FindCommit(repository_.get(), hash));
  const char* subject = git_commit_summary(commit.get());
  return CommitDescription{.hash = hash,
                           .author = ValidUtf8(git_commit_author(commit.get())->name),
                           .subject = ValidUtf8(subject != nullptr ? subject : ""),
                           .message = ValidUtf8(git_commit_message(commit.get())),
                           .time = absl::FromUnixSeconds(git_commit_time(commit.get()))};
}

absl::StatusOr<std::vector<CommitLinks>> Repository::LoadCommits(
    const std::vector<std::string>& tips,
    const std::function<bool(const std::string&)>& is_known) const {
  std::vector<CommitLinks> loaded;
  absl::flat_hash_map<std::string, bool> is_whole;  // Of each commit that the walk is done with.
  std::vector<CommitLinks> path;
  const auto visit = [&](const std::string& hash) {
    if (is_whole.contains(hash)) return absl::OkStatus();
    if (is_known(hash)) {
      is_whole[hash] = true;
      return absl::OkStatus();
    }
    absl::StatusOr<CommitLinks> links = ReadLinks(hash);
    if (!links.ok() && !absl::IsNotFound(links.status())) return links.status();
    if (links.ok()) {
      path.push_back(*std::move(links));
    } else {
      is_whole[hash] = false;
    }
    return absl::OkStatus();
  };
  for (const std::string& tip : tips) {
    RETURN_IF_ERROR(visit(tip));
    while (!path.empty()) {
      CommitLinks& last = path.back();
      const auto open = std::ranges::find_if(
          last.parents, [&](const std::string& parent) { return !is_whole.contains(parent); });
      if (open != last.parents.end()) {
        RETURN_IF_ERROR(visit(std::string(*open)));
        continue;
      }
      const bool whole = std::ranges::all_of(
          last.parents, [&](const std::string& parent) { return is_whole.at(parent); });
      is_whole[last.hash] = whole;
      if (whole) loaded.push_back(std::move(last));
      path.pop_back();
    }
  }
  return loaded;
}

absl::StatusOr<std::vector<std::string>> Repository::ChangedFiles(
    const std::string& hash, const std::vector<std::string>& within) const {
  ASSIGN_OR_RETURN(const auto commit, FindCommit(repository_.get(), hash));
  ASSIGN_OR_RETURN(const CommitLinks links, ReadLinks(hash));
  const git_oid* tree = git_commit_tree_id(commit.get());
  TreeDiff diff(repository_.get(), within);
  if (links.parents.empty()) return diff.Paths(nullptr, tree);
  std::vector<std::string> changed;
  for (size_t i = 0; i < links.parents.size() && (i == 0 || !changed.empty()); ++i) {
    ASSIGN_OR_RETURN(const auto parent, FindCommit(repository_.get(), links.parents[i]));
    ASSIGN_OR_RETURN(auto paths, diff.Paths(git_commit_tree_id(parent.get()), tree));
    if (i > 0) {
      std::erase_if(paths, [&](const std::string& path) {
        return !std::ranges::binary_search(changed, path);
      });
    }
    changed = std::move(paths);
  }
  return changed;
}

absl::StatusOr<std::vector<std::string>> Repository::ListFiles(const std::string& hash) const {
  ASSIGN_OR_RETURN(const auto commit, FindCommit(repository_.get(), hash));
  const std::vector<std::string> everywhere;
  return TreeDiff(repository_.get(), everywhere).Paths(nullptr, git_commit_tree_id(commit.get()));
}

std::string ShortHash(absl::string_view hash) { return std::string(hash.substr(0, 10)); }

}  // namespace crashdb
