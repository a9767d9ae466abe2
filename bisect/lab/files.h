// Copying and removing the files of a work tree that git does not manage.
#pragma once

#include <string>

#include "bisect/lab/project.h"

namespace crashdb {

// Copies the project's kept files, and those of its untracked ones that `to` lacks.
absl::Status CopyUsersFiles(const Project& project, const std::string& from, const std::string& to);

// Removes a folder with all that is in it, read-only parts included, as far as that is possible.
void RemoveTree(const std::string& path);

}  // namespace crashdb
