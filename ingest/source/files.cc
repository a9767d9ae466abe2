#include "ingest/source/files.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/text.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

bool LeadsInto(const std::string& link, const std::string& folder) {
  std::error_code ignored;
  return absl::StartsWith(fs::canonical(link, ignored).native(),
                          (fs::canonical(folder, ignored) / "").native());
}

// Adds the files below `folder`, which lies at or below the given path `root`.
void ListFolder(const InputFile& folder, const std::string& root, std::vector<InputFile>& files) {
  std::vector<std::pair<std::string, bool>> entries;  // Each name, and whether it is a link.
  std::error_code error;
  for (fs::directory_iterator entry(folder.path, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    std::error_code ignored;
    entries.emplace_back(entry->path().filename(), entry->is_symlink(ignored));
  }
  if (error) {
    files.push_back(folder);
    files.back().status = absl::UnknownError(absl::StrCat(folder.path, ": ", error.message()));
  }
  std::ranges::sort(entries);

  for (const auto& [name, is_link] : entries) {
    if (IsClutter(name)) continue;
    InputFile file = {
        .path_index = folder.path_index,
        .path = absl::StrCat(folder.path, absl::EndsWith(folder.path, "/") ? "" : "/", name),
        .name = absl::StrCat(folder.name, folder.name.empty() ? "" : "/", name),
        .in_folder = true};
    struct stat info;
    if (stat(file.path.c_str(), &info) != 0) {
      file.status = ErrnoError(file.path);
      files.push_back(std::move(file));
    } else if (S_ISDIR(info.st_mode) && !is_link) {
      ListFolder(file, root, files);
    } else if (S_ISREG(info.st_mode) && !(is_link && LeadsInto(file.path, root))) {
      file.size = info.st_size;
      files.push_back(std::move(file));
    }
  }
}

void AssignGitHubRoles(std::span<InputFile> files) {
  GitHubLayout layout;
  for (const InputFile& file : files) layout.Add(file.path);
  for (InputFile& file : files) file.role = layout.RoleOf(file.path);
}

}  // namespace

std::vector<InputFile> ListFiles(const std::vector<std::string>& paths) {
  std::vector<InputFile> files;
  for (size_t index = 0; index < paths.size(); ++index) {
    const std::string& path = paths[index];
    InputFile file = {.path_index = index, .path = path};
    struct stat info = {};
    if (path != "-" && stat(path.c_str(), &info) != 0) file.status = ErrnoError(path);
    if (S_ISDIR(info.st_mode)) {
      ListFolder(file, path, files);
      continue;
    }
    file.name = std::string(BaseName(path));
    file.is_stream = file.status.ok() && !S_ISREG(info.st_mode);
    file.size = file.is_stream ? 0 : info.st_size;
    files.push_back(std::move(file));
  }
  // Over all paths together, since `logs/*` names a job's log and its steps apart.
  AssignGitHubRoles(files);
  return files;
}

bool IsClutter(absl::string_view name) {
  for (const absl::string_view part : absl::StrSplit(name, '/')) {
    if (part == ".git" || part == "__MACOSX" || part == ".DS_Store") return true;
  }
  return absl::StartsWith(BaseName(name), "._");
}

}  // namespace crashdb
