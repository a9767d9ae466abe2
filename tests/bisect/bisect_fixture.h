// Real repositories and reproducers for the tests that run `crashdb bisect`.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "support/file.h"
#include "tests/common/repository_builder.h"
#include "tests/common/scratch_database.h"

namespace crashdb {

class BisectTest : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  // The reproducer does what the commit's file "state" says, and counts its runs.
  BisectTest() {
    scratch_.Write("home/.gitconfig", "[protocol \"file\"]\nallow = always\n");
    repro_ = scratch_.Write(
        "repro.sh",
        absl::StrCat("#!/bin/sh\nprintf . >>", scratch_.Path("runs"), "\ncase $(cat state) in\n",
                     "bug) cat ", scratch_.Write("bug.log", BugLog(1)), "; exit 1 ;;\n",
                     "other) cat ", scratch_.Write("other.log", BugLog(2)), "; exit 1 ;;\n",
                     "signal) ulimit -c 0; kill -SEGV $$ ;;\n",
                     "refuses) echo 'not a valid file'; exit 1 ;;\n", "esac\n"),
        0755);
  }

  void MakeLine(int commits, const std::function<std::string(int)>& state) {
    for (int n = 0; n < commits; ++n) history_.Add({.files = {{"state", state(n)}}});
    history_.Build();
  }

  void MakeLine(int commits, int culprit) {
    MakeLine(commits, [&](int n) { return n >= culprit ? "bug" : "fine"; });
  }

  // From the first commit to `main`. Without "--" among the flags, the command is the reproducer.
  Words Arguments(Words flags) const {
    flags.insert(flags.begin(), {"bisect", older_.empty() ? history_.Hash(0) : older_, "main"});
    if (std::ranges::count(flags, "--") == 0) flags.insert(flags.end(), {"--", repro_});
    return flags;
  }

  nlohmann::json Bisect(const Words& flags = {}, int exit_status = 0) {
    const nlohmann::json lines = scratch_.RunJson(Arguments(flags), cwd_, exit_status);
    return lines.empty() ? nlohmann::json::object() : lines[0];
  }

  // The number of the commit that is found.
  int Culprit(const Words& flags = {}) {
    result_ = Bisect(flags);
    return result_["first_bad"].is_string() ? history_.Number(result_["first_bad"]) : -1;
  }

  static bool Mentions(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
  }
  bool Noted(const std::string& part) { return Mentions(result_["notes"].dump(), part); }
  size_t RunsSoFar() const { return ReadFile(scratch_.Path("runs")).value_or("").size(); }

  ScratchDatabase scratch_;
  RepositoryBuilder history_{scratch_.Path("repo")};
  std::string cwd_ = history_.folder();
  std::string older_;
  std::string repro_;
  nlohmann::json result_;
};

}  // namespace crashdb
