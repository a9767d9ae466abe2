// Rules in the form in which the signer and the scanner use them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "signature/crash.h"
#include "support/pattern.h"

namespace crashdb {

struct FrameRule {
  // What a rule can look at: the normalized function, its last part in snake_case, the normalized
  // module, and the paths of the module and of the source file with forward slashes.
  enum Field { kFunction, kName, kModule, kModulePath, kFile, kFieldCount };
  enum Action {
    kBlame,     // An ordinary frame, whatever later rules say.
    kContinue,  // Signed, but the blame goes on to its caller.
    kReserve,   // Skipped, unless the stack has nothing else.
    kSkip,
    kCut,  // Skipped, with every frame above it.
  };

  Action action = kSkip;
  std::optional<Language> language;
  std::array<std::vector<std::string>, kFieldCount> globs;  // Any one may match.
  std::vector<std::string> unless_file;                     // Exceptions to the file globs.
  std::string why;
};

struct Replacement {
  Pattern pattern;
  std::string with;
};

// Adds the test's name to the signature of crashes that meet every condition given.
struct TestRule {
  std::optional<Kind> kind;
  std::vector<std::string> functions;  // Globs for the signed frames.
  std::optional<Pattern> message;
};

// A project's own way of announcing a crash.
struct CrashRule {
  std::string trigger;
  Pattern pattern;
  Kind kind;
};

// In each list the project's rules come first.
struct RuleSet {
  std::string project_text;
  std::vector<FrameRule> frames;  // The first that matches decides.
  std::vector<Replacement> masks;
  std::vector<Pattern> codes;
  std::vector<TestRule> tests;
  std::vector<CrashRule> crashes;
  std::vector<Replacement> jobs;
  uint64_t id = 0;  // Equal for equal rules, so that what they decided can be cached.
};

// Whether all of `text` matches `glob`, in which only "*" is special.
bool MatchesGlob(absl::string_view glob, absl::string_view text);

}  // namespace crashdb
