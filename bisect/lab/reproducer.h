#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "signature/rules.h"

namespace crashdb {

enum class CheckoutMode { kPrivate, kInPlace, kNone };

// How to build and run one commit.
struct Reproducer {
  std::vector<std::string> command;
  std::string build;     // A shell command; may be empty.
  std::string launcher;  // The start of a shell command; may be empty.
  absl::Duration timeout = absl::Hours(1);
  absl::Duration build_timeout = absl::Hours(12);
  CheckoutMode checkout = CheckoutMode::kPrivate;
  bool clean = false;             // Remove build products between commits.
  std::vector<std::string> keep;  // Paths, as the user typed them.
  Rules rules = Rules::BuiltIn();
  // Once it is true, whatever is running is ended and the bisection returns Cancelled.
  const std::atomic<bool>* cancel = nullptr;
};

}  // namespace crashdb
