#include "bisect/lab/run_record.h"

#include <csignal>

#include "absl/strings/str_cat.h"
#include "support/process.h"

namespace crashdb {

std::string RunRecord::Ending() const {
  const bool by_signal = exit_status > 128 && exit_status < 128 + NSIG;
  std::string ending = DescribeEnding({.exit_status = exit_status,
                                       .signal = by_signal ? exit_status - 128 : 0,
                                       .timed_out = timed_out});
  switch (stage) {
    case kCheckoutFailed:
      return "the checkout failed";
    case kBuildFailed:
      return "the build ended with " + ending;
    case kCannotStart:
      return "the command could not start";
    case kLauncherFailed:
      return "the launcher ended with " + ending;
    case kRan:
      break;
  }
  return ending;
}

std::string RunRecord::QuotedEnding() const {
  return last_line.empty() ? Ending() : absl::StrCat(Ending(), ": \"", last_line, "\"");
}

}  // namespace crashdb
