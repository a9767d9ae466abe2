// The user's own checkout, lent to a bisection by --in-place.
//
// A watchdog process puts the branch back. It does so when it is told to end, which RunProcess also
// arranges if we are killed. A note in the git folder covers the loss of the whole machine.
#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <string>

#include "bisect/lab/project.h"
#include "support/file.h"

namespace crashdb {

class BorrowedCheckout {
 public:
  // Refuses a checkout that has uncommitted changes, or that is in the middle of something.
  static absl::StatusOr<std::unique_ptr<BorrowedCheckout>> Borrow(const Project& project);

  // Puts back a checkout that an earlier bisection could not. Call it before resolving HEAD.
  static absl::Status Recover(const Repository& repository);

  ~BorrowedCheckout() { end_ = true; }

  absl::Status Return();

 private:
  BorrowedCheckout() = default;

  std::string head_;  // A branch, or a commit if none was checked out.
  Descriptor note_;
  std::atomic<bool> end_ = false;
  std::future<absl::StatusOr<ProcessResult>> watchdog_;  // Last, since its destructor waits.
};

}  // namespace crashdb
