#include "bisect/lab/project.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "support/file.h"
#include "support/hash.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

// A larger file is known by its size and time.
constexpr uintmax_t kLargestHashed = 64 << 20;

// The records that git prints with -z.
absl::StatusOr<std::vector<std::string>> GitList(const Project& project,
                                                 std::vector<std::string> arguments,
                                                 const std::vector<std::string>& paths = {}) {
  arguments.insert(arguments.end(), paths.begin(), paths.end());
  ASSIGN_OR_RETURN(const std::string output, RunAndCapture(GitCommand(project.top, arguments)));
  return std::vector<std::string>(absl::StrSplit(output, '\0', absl::SkipEmpty()));
}

// The existing files that the words name, also inside a word that is a shell command. Where output
// is redirected to does not count.
std::vector<std::string> NamedFiles(const fs::path& folder, const std::vector<std::string>& words) {
  std::vector<std::string> files;
  const auto add = [&](const std::string& name) {
    std::error_code error;
    if (fs::is_regular_file(folder / name, error)) {
      files.push_back((folder / name).lexically_normal());
    }
  };
  for (const std::string& word : words) {
    add(word);
    const std::string spaced = absl::StrReplaceAll(word, {{">", " > "}, {"::", " "}});
    absl::string_view previous;
    for (const absl::string_view part :
         absl::StrSplit(spaced, absl::ByAnyChar(" \t\n;&|()<='\""), absl::SkipEmpty())) {
      if (std::exchange(previous, part) != ">" && part != word) add(std::string(part));
    }
  }
  return files;
}

std::string DigestOfFiles(const std::vector<std::string>& files, const Project& project) {
  Hasher hasher;
  for (const std::string& file : files) {
    std::error_code error;
    const uintmax_t size = fs::file_size(file, error);
    const std::string content =
        size > kLargestHashed
            ? absl::StrCat(size, " ", fs::last_write_time(file, error).time_since_epoch().count())
            : ReadFile(file).value_or("");
    // A program in the checkout is a product of the build, unless it is copied to the trees.
    const absl::StatusOr<std::string> inside = project.FromTop(file);
    if (absl::StartsWith(content, "\177ELF") && inside.ok() &&
        std::ranges::count(project.untracked, *inside) == 0) {
      continue;
    }
    hasher.Add(absl::StrCat(file, ":", content.size(), ":", content));
  }
  return hasher.Digest().Hex();
}

// Adds the files at or below each kept path to `files`.
absl::Status ReadKept(const Reproducer& reproducer, Project& project,
                      std::vector<std::string>& files) {
  for (const std::string& path : reproducer.keep) {
    ASSIGN_OR_RETURN(const std::string kept, project.FromTop(path));
    const fs::path source = fs::path(project.top) / kept;
    std::error_code error;
    if (kept.empty() || !fs::exists(source, error)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--keep ", path, ": name a file or folder inside the checkout"));
    }
    project.kept.push_back(kept);
    if (!fs::is_directory(source, error)) {
      files.push_back(source);
      continue;
    }
    ASSIGN_OR_RETURN(const auto inside,
                     GitList(project, {"ls-files", "-zco", "--exclude-standard", "--"}, {kept}));
    for (const std::string& file : inside) files.push_back(fs::path(project.top) / file);
  }
  return absl::OkStatus();
}

absl::Status ReadCommandFiles(const std::vector<std::string>& files, const Reproducer& reproducer,
                              Project& project) {
  std::vector<std::string> inside;
  for (const std::string& file : files) {
    // By its absolute path, a command reaches the user's own file from any tree.
    if (reproducer.checkout == CheckoutMode::kPrivate &&
        absl::StrContains(ShellJoin(reproducer.command), file))
      continue;
    const absl::StatusOr<std::string> path = project.FromTop(file);
    if (path.ok() && std::ranges::count(project.kept, *path) == 0) inside.push_back(*path);
  }
  if (inside.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(project.command_files, GitList(project, {"ls-files", "-z", "--"}, inside));
  ASSIGN_OR_RETURN(project.edited_command_files,
                   GitList(project, {"ls-files", "-zm", "--"}, inside));
  return absl::OkStatus();
}

// Submodules at different depths may share a name. The last setting wins: that of the top level.
void ReadSubmodules(Project& project) {
  for (const char* reach : {"--recursive", "--quiet"}) {
    const auto urls =
        GitList(project, {"submodule", "foreach", "--quiet", reach,
                          R"(printf 'submodule.%s.url=%s\000' "$name" "$toplevel/$sm_path")"});
    if (urls.ok()) std::ranges::copy(*urls, std::back_inserter(project.local_submodules));
  }
}

}  // namespace

absl::StatusOr<std::string> Project::FromTop(const std::string& path) const {
  const fs::path absolute = (fs::path(top) / subfolder / path).lexically_normal();
  const fs::path relative = absolute.lexically_relative(top);
  if (top.empty() && absolute.is_relative()) return std::string(absl::StripSuffix(path, "/"));
  if (relative.empty() || *relative.begin() == "..") {
    return absl::InvalidArgumentError(absl::StrCat(path, " is outside the checkout ", top));
  }
  return relative == "." ? "" : std::string(absl::StripSuffix(relative.string(), "/"));
}

std::string Project::AsTyped(const std::string& from_top) const {
  return fs::path(from_top).lexically_relative(subfolder);
}

absl::StatusOr<Project> ReadProject(const Repository& repository, const Reproducer& reproducer) {
  Project project{.top = repository.WorkTree(),
                  .git_dir = repository.GitDir(),
                  .common_dir = repository.CommonDir()};
  std::error_code error;
  const fs::path here = fs::current_path(error);
  project.subfolder = project.FromTop(here).value_or("");
  const fs::path folder =
      reproducer.checkout == CheckoutMode::kNone ? here : fs::path(project.top) / project.subfolder;
  const std::vector<std::string> command_files = NamedFiles(folder, reproducer.command);
  std::vector<std::string> files = NamedFiles(folder, {reproducer.build});
  files.insert(files.end(), command_files.begin(), command_files.end());
  RETURN_IF_ERROR(ReadKept(reproducer, project, files));
  if (!project.top.empty() && reproducer.checkout != CheckoutMode::kNone) {
    RETURN_IF_ERROR(ReadCommandFiles(command_files, reproducer, project));
  }
  if (!project.top.empty() && reproducer.checkout == CheckoutMode::kPrivate) {
    ASSIGN_OR_RETURN(project.untracked,
                     GitList(project, {"ls-files", "-zo", "--exclude-standard"}));
    if (fs::exists(project.top + "/.gitmodules", error)) ReadSubmodules(project);
  }
  project.reproducer_digest = DigestOfFiles(files, project);
  return project;
}

EnvironmentChanges WithoutGitLocation() {
  EnvironmentChanges changes;
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE",
        "GIT_GRAFT_FILE", "GIT_PREFIX", "GIT_CONFIG"}) {
    changes[name] = std::nullopt;
  }
  return changes;
}

ProcessOptions GitCommand(const std::string& folder, const std::vector<std::string>& arguments) {
  ProcessOptions options{.argv = {"git", "--literal-pathspecs", "--no-optional-locks", "-c",
                                  "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c",
                                  "submodule.recurse=false"},
                         .cwd = folder,
                         .env = WithoutGitLocation()};
  options.argv.insert(options.argv.end(), arguments.begin(), arguments.end());
  return options;
}

}  // namespace crashdb
