#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace crashdb {

// Runs git in `folder`, with an identity and none of the machine's configuration, and returns its
// output without the final newline. A failure fails the test.
std::string Git(const std::string& folder, std::vector<std::string> arguments);

struct TestCommit {
  // By path. A name that ends in ".sh" is executable. Every commit also writes its own number to
  // the file "number".
  std::map<std::string, std::string> files = {};
  // By default, the commit that was added last. A merge starts from its first parent's files.
  std::optional<std::vector<int>> parents = {};
  std::string branch = "main";
  std::string message = {};  // By default, "Change N".
  int time = 0;              // By default, ten minutes after the last.
};

// Makes a real git repository quickly. Commits are numbered from 0 as they are added.
class RepositoryBuilder {
 public:
  explicit RepositoryBuilder(std::string folder) : folder_(std::move(folder)) {}

  int Add(const TestCommit& commit = {});

  // Writes the commits added since the last call, and checks out `main`.
  void Build();

  const std::string& folder() const { return folder_; }
  // These know the commits that have been built. Number is -1 for any other hash.
  const std::string& Hash(int number) const { return hashes_.at(number); }
  int Number(const std::string& hash) const;

 private:
  std::string folder_;
  std::string stream_;  // For git fast-import.
  int size_ = 0;
  std::vector<std::string> hashes_;
};

}  // namespace crashdb
