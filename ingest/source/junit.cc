#include "ingest/source/junit.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "support/pattern.h"
#include "support/timestamp.h"

namespace crashdb {
namespace {

// Reports over this size take turns, so that memory does not multiply by the number of cores.
constexpr size_t kLargeReportBytes = 1 << 20;

// What the parser may still allocate on this thread. A report of nothing but tags would otherwise
// take twenty times its size.
constexpr size_t kMaxTreeBytes = 72 << 20;
thread_local size_t tree_budget = 0;

void* AllocateWithinBudget(size_t size) {
  if (size > tree_budget) return nullptr;
  tree_budget -= size;
  return std::malloc(size);
}

pugi::xml_parse_result Parse(std::string& xml, pugi::xml_document& document) {
  static std::once_flag once;
  std::call_once(once, pugi::set_memory_management_functions, AllocateWithinBudget, std::free);
  tree_budget = kMaxTreeBytes;
  return document.load_buffer_inplace(xml.data(), xml.size(),
                                      pugi::parse_default & ~pugi::parse_wconv_attribute);
}

absl::Status TooLarge() {
  return absl::ResourceExhaustedError(absl::StrCat(
      "a JUnit report may have at most ", kMaxJUnitBytes >> 20,
      " MiB and about 300,000 tests; split it, or give crashdb the tests' plain output"));
}

bool IsNamed(pugi::xml_node node, absl::string_view name) { return node.name() == name; }

std::string TestName(pugi::xml_node test) {
  const absl::string_view group = test.attribute("classname").value();
  const absl::string_view name = test.attribute("name").value();
  // CTest and Jest repeat the name as the class.
  if (group.empty() || group == name) return std::string(name);
  return absl::StrCat(group, ".", name);
}

Outcome TestOutcome(pugi::xml_node test) {
  if (test.child("failure") || test.child("error")) return Outcome::kFailed;
  const absl::string_view status = test.attribute("status").value();
  const bool ran = !test.child("skipped") && status != "notrun" && status != "disabled";
  return ran ? Outcome::kPassed : Outcome::kUnknown;
}

// Turns offsets in the XML into lines. It is made before parsing, which overwrites the text.
class LineCounter {
 public:
  explicit LineCounter(absl::string_view xml) : is_newline_(xml.size()) {
    for (size_t at = 0; at < xml.size(); ++at) {
      const bool is_lone_return = xml[at] == '\r' && xml.substr(at + 1, 1) != "\n";
      if (xml[at] == '\n' || is_lone_return) is_newline_[at] = true;
    }
  }

  // Offsets must not decrease.
  int64_t LineAt(ptrdiff_t offset) {
    for (; at_ < std::min(offset, std::ssize(is_newline_)); ++at_) line_ += is_newline_[at_];
    return line_;
  }

 private:
  std::vector<bool> is_newline_;
  ptrdiff_t at_ = 0;
  int64_t line_ = 1;
};

// Feeds the scanner a report's text in document order.
class ReportWalker : public pugi::xml_tree_walker {
 public:
  ReportWalker(Scanner& scanner, LineCounter& lines) : scanner_(scanner), lines_(lines) {}

  bool for_each(pugi::xml_node& node) override {
    if (depth() <= test_depth_) EndTest();
    if (node.type() != pugi::node_element) {
      if (!IsNamed(node.parent(), "skipped")) Feed(node, node.value());
    } else if (IsNamed(node, "testcase")) {
      BeginTest(node);
    } else if (IsNamed(node, "failure") || IsNamed(node, "error")) {
      FeedSummary(node);
    } else if (IsNamed(node, "testsuite") || IsNamed(node, "testsuites")) {
      NoteSuite(node);
    }
    return true;
  }

  ScanResult Finish() {
    EndTest();
    ScanResult result = scanner_.Finish();
    for (Crash& crash : result.crashes) crash.line = XmlLine(crash.line);
    for (Failure& failure : result.unexplained) failure.line = XmlLine(failure.line);
    result.facts.outcome = outcome_;
    if (time_) result.facts.time = time_;
    return result;
  }

 private:
  // Where a run of lines that the scanner saw starts in the XML.
  struct Anchor {
    int64_t fed_line;
    int64_t xml_line;
  };

  void BeginTest(pugi::xml_node test) {
    EndTest();
    test_depth_ = depth();
    test_outcome_ = TestOutcome(test);
    if (outcome_ != Outcome::kFailed && test_outcome_ != Outcome::kUnknown) {
      outcome_ = test_outcome_;
    }
    scanner_.BeginTest(TestName(test));
  }

  void EndTest() {
    if (test_depth_ >= 0) scanner_.EndTest(test_outcome_);
    test_depth_ = -1;
  }

  // The attributes usually repeat a line of the element's text, but may be all that there is.
  void FeedSummary(pugi::xml_node failure) {
    outcome_ = Outcome::kFailed;
    const absl::string_view type = failure.attribute("type").value();
    const absl::string_view message = failure.attribute("message").value();
    const absl::string_view text = failure.text().get();
    const absl::string_view start = message.substr(0, std::min<size_t>(message.find('\n'), 80));
    if (!text.empty() && absl::StrContains(text, start)) return;
    Feed(failure, absl::StrCat(type, type.empty() || message.empty() ? "" : ": ", message));
  }

  void NoteSuite(pugi::xml_node suite) {
    if (suite.attribute("errors").as_int() > 0 || suite.attribute("failures").as_int() > 0) {
      outcome_ = Outcome::kFailed;
    }
    if (time_) return;
    const auto time = ParseTimestamp(suite.attribute("timestamp").value(), absl::Now());
    if (time.ok()) time_ = *time;
  }

  void Feed(pugi::xml_node node, absl::string_view text) {
    anchors_.push_back({fed_line_, lines_.LineAt(node.offset_debug())});
    scanner_.Feed(text);
    fed_line_ += std::ranges::count(text, '\n');
    if (absl::EndsWith(text, "\n")) return;
    scanner_.Feed("\n");
    ++fed_line_;
  }

  int64_t XmlLine(int64_t fed_line) const {
    const auto next = std::ranges::upper_bound(anchors_, fed_line, {}, &Anchor::fed_line);
    if (next == anchors_.begin()) return fed_line;
    const int64_t line = next[-1].xml_line + fed_line - next[-1].fed_line;
    // Text has more lines than its XML where newlines were written as entities.
    return next == anchors_.end() ? line : std::min(line, next->xml_line);
  }

  Scanner& scanner_;
  LineCounter& lines_;
  std::vector<Anchor> anchors_;
  int64_t fed_line_ = 1;
  int test_depth_ = -1;  // Of the open test, if any.
  Outcome test_outcome_ = Outcome::kUnknown;
  Outcome outcome_ = Outcome::kUnknown;
  std::optional<absl::Time> time_;
};

}  // namespace

bool IsJUnit(ByteStream& text) {
  if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(text.Peek(64)), "<")) return false;
  static const Pattern kStart = R"((?s)^\s*(<(\?.*?\?|!--.*?--|![A-Z][^>]*)>\s*)*<testsuites?\b)";
  return kStart.FoundIn(text.Peek(4096));
}

absl::Status ScanJUnit(ByteStream& text, Scanner& scanner, ScanResult& result) {
  static std::mutex large_reports;
  std::unique_lock turn(large_reports, std::defer_lock);
  // Each thread's heap would otherwise keep the memory of its last large report.
  const absl::Cleanup give_back = [&] {
    if (turn) malloc_trim(0);
  };
  std::string xml;
  RETURN_IF_ERROR(text.ForEachPiece([&](absl::string_view piece) {
    if (xml.size() + piece.size() > kMaxJUnitBytes) return TooLarge();
    if (xml.size() + piece.size() > kLargeReportBytes && !turn) {
      turn.lock();
      xml.reserve(kMaxJUnitBytes);
    }
    xml.append(piece.data(), piece.size());
    return absl::OkStatus();
  }));

  LineCounter lines(xml);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = Parse(xml, document);
  if (parsed.status == pugi::status_out_of_memory) return TooLarge();
  ReportWalker walker(scanner, lines);
  document.traverse(walker);
  result = walker.Finish();
  if (parsed) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the JUnit report is damaged at line ",
                                          lines.LineAt(parsed.offset), " (", parsed.description(),
                                          "); give crashdb the tests' plain output"));
}

}  // namespace crashdb
