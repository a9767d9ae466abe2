#include "tests/common/repository_builder.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/file.h"
#include "support/process.h"

namespace crashdb {
namespace {

std::string Data(const std::string& text) {
  return absl::StrCat("data ", text.size(), "\n", text, "\n");
}

}  // namespace

std::string Git(const std::string& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c",
                    "protocol.file.allow=always"});
  const absl::StatusOr<std::string> output =
      RunAndCapture({.argv = arguments,
                     .cwd = folder,
                     .env = {{"GIT_CONFIG_GLOBAL", "/dev/null"},
                             {"GIT_CONFIG_NOSYSTEM", "1"},
                             {"GIT_DIR", std::nullopt},
                             {"GIT_INDEX_FILE", std::nullopt},
                             {"GIT_WORK_TREE", std::nullopt}}});
  EXPECT_TRUE(output.ok()) << output.status();
  return std::string(absl::StripTrailingAsciiWhitespace(output.value_or("")));
}

int RepositoryBuilder::Add(const TestCommit& commit) {
  const int number = size_++;
  const int time = commit.time != 0 ? commit.time : 1'700'000'000 + (600 * number);
  absl::StrAppend(&stream_, "commit refs/heads/", commit.branch, "\nmark :", number + 1,
                  "\ncommitter Test <test@example.invalid> ", time, " +0000\n",
                  Data(commit.message.empty() ? absl::StrCat("Change ", number) : commit.message));
  const char* keyword = "from :";
  for (const int parent :
       commit.parents.value_or(std::vector<int>(number > 0 ? 1 : 0, number - 1))) {
    absl::StrAppend(&stream_, keyword, parent + 1, "\n");
    keyword = "merge :";
  }
  auto files = commit.files;
  files.emplace("number", absl::StrCat(number, "\n"));
  for (const auto& [path, content] : files) {
    absl::StrAppend(&stream_, "M ", absl::EndsWith(path, ".sh") ? "100755" : "100644", " inline ",
                    path, "\n", Data(content));
  }
  return number;
}

void RepositoryBuilder::Build() {
  Git("/", {"init", "-q", "-b", "main", folder_});
  const std::string marks = folder_ + "/.git/test-marks";
  ASSERT_TRUE(WriteFile(folder_ + "/.git/test-stream", std::exchange(stream_, "")).ok());
  Git(folder_, {"-c", "alias.import=!git fast-import <.git/test-stream", "import", "--quiet",
                "--force", "--import-marks-if-exists=" + marks, "--export-marks=" + marks});
  Git(folder_, {"reset", "-q", "--hard"});
  hashes_.resize(size_);
  for (const auto line : absl::StrSplit(ReadFile(marks).value_or(""), '\n', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> mark = absl::StrSplit(line.substr(1), ' ');
    hashes_.at(std::stoi(mark.first) - 1) = mark.second;
  }
}

int RepositoryBuilder::Number(const std::string& hash) const {
  const auto found = std::ranges::find(hashes_, hash);
  return found == hashes_.end() ? -1 : static_cast<int>(found - hashes_.begin());
}

}  // namespace crashdb
