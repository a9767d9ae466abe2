// Rules are data: the built-in rules.toml, plus a project's own. docs/signatures.md has the format.
#pragma once

#include <memory>
#include <string>

#include "signature/crash.h"
#include "support/status.h"

namespace crashdb {

struct RuleSet;

// Immutable, cheap to copy, and safe to share between threads.
class Rules {
 public:
  static Rules BuiltIn();

  // The built-in rules extended by a project's TOML. An error starts with "`name`:LINE: ".
  static absl::StatusOr<Rules> Parse(absl::string_view project_toml, absl::string_view name);
  static absl::StatusOr<Rules> Load(const std::string& path);

  static absl::string_view BuiltInText();
  const std::string& ProjectText() const;

  // The name under which a job's runs are pooled, so that a project's shards count as one job.
  std::string JobPool(absl::string_view job) const;

  // The compiled rules, for the signer and the scanner.
  const RuleSet& set() const { return *set_; }

 private:
  explicit Rules(std::shared_ptr<const RuleSet> set) : set_(std::move(set)) {}
  std::shared_ptr<const RuleSet> set_;
};

}  // namespace crashdb
