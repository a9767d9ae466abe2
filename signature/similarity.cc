#include "signature/similarity.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <span>

namespace crashdb {
namespace {

using PrintedFrame = Fingerprint::Frame;
using PrintedFrames = std::span<const PrintedFrame>;

// What two frames are worth that share only their module. Where the stacks pass through the same
// several modules that is nearly enough, and a few shared names then decide.
constexpr double kModuleAlone = 0.3;
constexpr double kModuleOnRoute = 0.59;
// A helper counts for less than an ordinary frame, and pushes its callers down by less.
constexpr double kHelperWeight = 0.6;
constexpr double kHelperDepth = 0.2;

bool Differ(uint32_t a, uint32_t b) { return a != 0 && b != 0 && a != b; }

// Whether a build without the tool that saw `specific` could show the same bug as `general`.
bool CanShowAs(Kind specific, Kind general) {
  const auto among = [&](std::initializer_list<Kind> kinds) {
    return std::ranges::count(kinds, specific) > 0;
  };
  switch (general) {
    case Kind::kUnknown:
      return true;
    case Kind::kSegfault:
      return among({Kind::kUseAfterFree, Kind::kBufferOverflow, Kind::kInvalidFree});
    case Kind::kAbort:
      return among({Kind::kAssertion, Kind::kException, Kind::kInvalidFree, Kind::kBufferOverflow});
    case Kind::kInvalidFree:
      return specific == Kind::kUseAfterFree;
    default:
      return specific == general;
  }
}

bool WordsDiffer(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b) {
  if (a.empty() || b.empty()) return false;
  std::vector<uint32_t> shared;
  std::ranges::set_intersection(a, b, std::back_inserter(shared));
  return 3 * shared.size() < 2 * std::max(a.size(), b.size());
}

bool SameFunction(const PrintedFrame& a, const PrintedFrame& b) {
  if (a.name == 0 || a.name != b.name || Differ(a.scope, b.scope)) return false;
  return a.scope == b.scope || !Differ(a.file, b.file);
}

bool SamePlace(const PrintedFrame& a, const PrintedFrame& b) {
  return a.page_offset >= 0 && a.page_offset == b.page_offset && !Differ(a.module, b.module);
}

bool HasRoute(PrintedFrames frames) {
  constexpr size_t kTop = 8;
  int crossings = 0;
  for (size_t i = 1; i < std::min(frames.size(), kTop); ++i) {
    crossings += frames[i].module != frames[i - 1].module ? 1 : 0;
  }
  return crossings >= 2;
}

// Compares single frames in the light of their two stacks.
class FrameComparer {
 public:
  FrameComparer(PrintedFrames a, PrintedFrames b)
      : module_worth_(HasRoute(a) && HasRoute(b) ? kModuleOnRoute : kModuleAlone) {
    for (const PrintedFrame& frame : a) {
      const auto is_twin = [&](const PrintedFrame& other) {
        return frame.module == other.module && SamePlace(frame, other);
      };
      if (std::ranges::any_of(b, is_twin)) same_build_.push_back(frame.module);
    }
  }

  double operator()(const PrintedFrame& a, const PrintedFrame& b) const {
    if (a.name != 0 && b.name != 0) return SameFunction(a, b) ? 1 : 0;
    if (SamePlace(a, b)) return 1;
    const bool elsewhere = a.module == b.module && std::ranges::count(same_build_, a.module) > 0;
    return elsewhere || Differ(a.module, b.module) ? 0 : module_worth_;
  }

 private:
  double module_worth_;
  std::vector<uint32_t> same_build_;  // Modules in which another offset is another place.
};

// A frame counts for less the deeper it lies.
std::vector<double> Weights(PrintedFrames frames) {
  std::vector<double> weights;
  weights.reserve(frames.size());
  double depth = 0;
  for (const PrintedFrame& frame : frames) {
    weights.push_back((frame.helper ? kHelperWeight : 1) / (1 + depth));
    depth += frame.helper ? kHelperDepth : 1;
  }
  return weights;
}

// The cosine of the stacks under their best alignment, so that inlined frames leave only a gap.
double Cosine(PrintedFrames a, PrintedFrames b) {
  const FrameComparer compare(a, b);
  const std::vector<double> weights_a = Weights(a);
  const std::vector<double> weights_b = Weights(b);
  std::vector<double> best(b.size() + 1);
  for (size_t i = 0; i < a.size(); ++i) {
    double diagonal = 0;
    for (size_t j = 0; j < b.size(); ++j) {
      const double paired = diagonal + compare(a[i], b[j]) * weights_a[i] * weights_b[j];
      diagonal = best[j + 1];
      best[j + 1] = std::max({paired, best[j], best[j + 1]});
    }
  }
  const auto norm = [](const std::vector<double>& weights) {
    return std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
  };
  return best.back() / (norm(weights_a) * norm(weights_b));
}

// Inlining takes functions out of a cycle, so a subset is strong evidence.
double SetSimilarity(PrintedFrames a, PrintedFrames b) {
  const auto found_in = [](PrintedFrames frames, PrintedFrames others) {
    const auto count = std::ranges::count_if(frames, [&](const PrintedFrame& frame) {
      return std::ranges::any_of(
          others, [&](const PrintedFrame& other) { return SameFunction(frame, other); });
    });
    return static_cast<double>(count) / static_cast<double>(frames.size());
  };
  return (found_in(a, b) + found_in(b, a)) / 2;
}

// The stack from its first frame that is no helper; empty if that one has no name. Where a message
// says what failed, nameless frames on top are only those that raised it.
PrintedFrames FromBlamed(const Fingerprint& print) {
  const bool worded = print.detail != 0 || print.type != 0;
  const auto found = std::ranges::find_if(print.frames, [&](const PrintedFrame& frame) {
    return !frame.helper && (frame.name != 0 || !worded);
  });
  if (found == print.frames.end() || found->name == 0) return {};
  return {found, print.frames.end()};
}

// Whether `other` takes the blamed function for a helper, and blames that function's caller.
bool BlamesItsCaller(PrintedFrames blamed, PrintedFrames other_blamed, const Fingerprint& other) {
  return blamed.size() > 1 && other_blamed.size() < other.frames.size() &&
         SameFunction(blamed[1], other_blamed[0]) &&
         SameFunction(blamed[0], other.frames[other.frames.size() - other_blamed.size() - 1]);
}

}  // namespace

bool Conflict(const Fingerprint& a, const Fingerprint& b) {
  return (a.kind != b.kind && !CanShowAs(a.kind, b.kind) && !CanShowAs(b.kind, a.kind)) ||
         Differ(a.type, b.type) || Differ(a.detail, b.detail) || a.test != b.test ||
         WordsDiffer(a.words, b.words);
}

double Similarity(const Fingerprint& a, const Fingerprint& b) {
  if (a.frames.empty() || b.frames.empty() || a.unordered != b.unordered) return 0;
  if (a.unordered) return SetSimilarity(a.frames, b.frames);
  const double cosine = Cosine(a.frames, b.frames);
  const PrintedFrames blamed_a = FromBlamed(a);
  const PrintedFrames blamed_b = FromBlamed(b);
  if (blamed_a.empty() || blamed_b.empty()) return cosine;
  // Shared callers do not make one bug of failures in two functions.
  if (!SameFunction(blamed_a[0], blamed_b[0]) && !BlamesItsCaller(blamed_a, blamed_b, b) &&
      !BlamesItsCaller(blamed_b, blamed_a, a)) {
    return std::min(cosine, 0.95 * kStrongEvidence);
  }
  // The same failure in the same function is one bug, whoever called it.
  const bool failure_is_known = a.kind != Kind::kUnknown && b.kind != Kind::kUnknown;
  return failure_is_known ? kStrongEvidence + (1 - kStrongEvidence) * cosine : cosine;
}

}  // namespace crashdb
