#include "signature/similarity.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <numeric>

namespace crashdb {
namespace {

using PrintedFrame = Fingerprint::Frame;
using PrintedFrames = std::vector<PrintedFrame>;

double P(const char* name, double fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atof(text) : fallback;
}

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

double FrameSimilarity(const PrintedFrame& a, const PrintedFrame& b) {
  if (a.name != 0 && b.name != 0) return SameFunction(a, b) ? 1 : 0;
  if (Differ(a.module, b.module)) return 0;
  if (a.page_offset >= 0 && a.page_offset == b.page_offset) return 1;
  static const double module = P("P_MODULE", 0.3);
  return a.module != 0 && b.module != 0 ? module : 0;
}

// A frame counts for less the deeper it lies. A helper counts for little, and adds little depth.
std::vector<double> Weights(const PrintedFrames& frames) {
  static const double helper = P("P_HELPER", 0.4);
  static const double step = P("P_STEP", 0.2);
  std::vector<double> weights;
  weights.reserve(frames.size());
  double depth = 0;
  for (const PrintedFrame& frame : frames) {
    weights.push_back((frame.helper ? helper : 1) / (1 + depth));
    depth += frame.helper ? step : 1;
  }
  return weights;
}

// The cosine of the stacks under their best alignment, so that inlined frames leave only a gap.
double Cosine(const PrintedFrames& a, const PrintedFrames& b) {
  const std::vector<double> weights_a = Weights(a);
  const std::vector<double> weights_b = Weights(b);
  std::vector<double> best(b.size() + 1);
  for (size_t i = 0; i < a.size(); ++i) {
    double diagonal = 0;
    for (size_t j = 0; j < b.size(); ++j) {
      const double paired = diagonal + FrameSimilarity(a[i], b[j]) * weights_a[i] * weights_b[j];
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
double SetSimilarity(const PrintedFrames& a, const PrintedFrames& b) {
  const auto found_in = [](const PrintedFrames& frames, const PrintedFrames& others) {
    const auto count = std::ranges::count_if(frames, [&](const PrintedFrame& frame) {
      return std::ranges::any_of(
          others, [&](const PrintedFrame& other) { return SameFunction(frame, other); });
    });
    return static_cast<double>(count) / static_cast<double>(frames.size());
  };
  return (found_in(a, b) + found_in(b, a)) / 2;
}

const PrintedFrame* Blamed(const Fingerprint& print) {
  const auto found = std::ranges::find(print.frames, false, &PrintedFrame::helper);
  return found == print.frames.end() || found->name == 0 ? nullptr : &*found;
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
  const PrintedFrame* blamed_a = Blamed(a);
  const PrintedFrame* blamed_b = Blamed(b);
  static const double scale = P("P_SCALE", 1);
  if (blamed_a == nullptr || blamed_b == nullptr) return cosine * scale;
  // Shared callers do not make one bug of failures in two functions.
  if (!SameFunction(*blamed_a, *blamed_b)) return std::min(cosine, 0.95 * kStrongEvidence);
  // The same failure in the same function is one bug, whoever called it.
  const bool failure_is_known = a.kind != Kind::kUnknown && b.kind != Kind::kUnknown;
  return failure_is_known ? kStrongEvidence + (1 - kStrongEvidence) * cosine : cosine * scale;
}

}  // namespace crashdb
