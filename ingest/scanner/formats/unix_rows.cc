// The frame rows of Unix debuggers, sanitizers and signal handlers. They are the bulk of what is
// parsed, so they are read by hand and not by pattern.
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/location.h"

namespace crashdb {
namespace {

constexpr size_t kNone = absl::string_view::npos;

void SkipSpaces(absl::string_view& text) { text = absl::StripLeadingAsciiWhitespace(text); }

// Reads "#12", or the "Owner#12" that GitHub makes of it, and what ends it.
bool ConsumeIndex(absl::string_view& text, StackRow& row) {
  size_t hash = 0;
  while (hash < text.size() && hash < 80 &&
         (absl::ascii_isalnum(text[hash]) || absl::StrContains("/._-", text[hash]))) {
    ++hash;
  }
  absl::string_view rest = text.substr(hash);
  if (!absl::ConsumePrefix(&rest, "#") || !ConsumeNumber(rest, row.index)) return false;
  absl::ConsumePrefix(&rest, ":");
  if (rest.empty() || !absl::ascii_isspace(rest.front())) return false;
  text = absl::StripLeadingAsciiWhitespace(rest);
  return true;
}

// #01 pc 00000000000213a4  /data/app/libscan.so (scan::decode(int)+132) (BuildId: 680f)
bool ParseTombstone(absl::string_view text, StackRow& row) {
  row.format = "android";
  if (!ConsumeAddress(text, row.frame)) return false;
  text = text.substr(0, text.find(" (BuildId"));
  row.frame.module = Clipped(text.substr(0, text.find(" (")), 500);
  text.remove_prefix(std::min(text.find(" ("), text.size()));
  if (absl::StartsWith(text, " (offset"))
    text.remove_prefix(std::min(text.find(')'), text.size() - 1) + 1);
  if (absl::ConsumePrefix(&text, " (")) SetFunction(absl::StripSuffix(text, ")"), row.frame);
  return true;
}

// #1    Object "/lib/librover.so", at 0x7feec309caf0, in rover::tick()
// #1    Source "/src/rover.cc", line 12, in tick [0x7feec309caf0]
bool ParseBackward(absl::string_view text, StackRow& row) {
  static const Pattern pattern(
      R"re(^(?:\| *)?(?:Object "(.*)", at (0x\w+)|Source "(.*)", line (\d+)), in ?(.*?)(?: \[0x\w+\])?$)re");
  const auto match = pattern.Find(text);
  if (!match) return false;
  row.format = "backward";
  row.outermost_first = true;
  row.frame.module = Clipped((*match)[1], 500);
  SetAddress(ParseHex((*match)[2]), row.frame);
  row.frame.file = Clipped((*match)[3], 500);
  absl::string_view line = (*match)[4];
  ConsumeNumber(line, row.frame.line);
  SetFunction((*match)[5], row.frame);
  return true;
}

// frame #1: 0x00007febcad79fb2 libc.so.6`raise(sig=6) at raise.c:26:13
// frame #1: c10d::run() + 0x233 (0x7fff77b451d9 in /venv/libtorch.so)
bool ParseLldbOrC10(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  absl::ConsumePrefix(&line, "* ");
  if (!absl::ConsumePrefix(&line, "frame ") || !ConsumeIndex(line, row)) return false;
  row.from_debugger = absl::StartsWith(line, "0x") && ConsumeAddress(line, row.frame);
  row.format = row.from_debugger ? "lldb" : "c10";
  if (const size_t tick = line.find('`'); row.from_debugger) {
    row.frame.module = Clipped(line.substr(0, tick), 500);
    line = tick == kNone ? "" : line.substr(tick + 1);
  }
  if (const size_t inlined = line.find(" [inlined] "); inlined != kNone)
    line.remove_prefix(inlined + 11);
  ParseLocation(line, row.frame);
  return true;
}

// gdb, sanitizers, LLVM, systemd-coredump, Chromium and PyTorch's CapturedTraceback.
bool ParseNumbered(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  if (!ConsumeIndex(line, row)) return false;
  if (absl::ConsumePrefix(&line, "pc ")) return ParseTombstone(line, row);
  if (absl::StartsWith(line, "Object \"") || absl::StartsWith(line, "Source \"") ||
      absl::StartsWith(line, "| ")) {
    return ParseBackward(line, row);
  }
  // No code lies this low: the unwinder has lost its way, or the call was through a bad pointer.
  constexpr uint64_t kLowestCode = 0x10000;
  const bool stray = ParseHex(line) < kLowestCode && absl::StrContains(line, " in ?? ");
  const bool has_address = absl::StartsWith(line, "0x") && ConsumeAddress(line, row.frame);
  if (stray) row.frame.page_offset = -1;
  const bool in = has_address && absl::ConsumePrefix(&line, "in ");
  const bool handler = line == "<signal handler called>";
  row.from_debugger = ParseLocation(line, row.frame) || handler;
  row.format = row.from_debugger ? "gdb" : in ? "sanitizer" : "backtrace";
  if (absl::EndsWith(row.frame.file, ".py")) row.frame.language = Language::kPython;
  // Without an address, "#3 something" is a frame only if it says where it is.
  return has_address || row.from_debugger || !row.frame.file.empty() || !row.frame.module.empty() ||
         absl::StrContains(line, " from ");
}

//    by 0x133592: EncodeHeader (wal.cc:40)
bool ParseValgrind(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  const bool first = absl::ConsumePrefix(&line, "at 0x");
  if (!first && !absl::ConsumePrefix(&line, "by 0x")) return false;
  if (!ConsumeAddress(line, row.frame) || !absl::ConsumePrefix(&line, ": ")) return false;
  row.format = "valgrind";
  if (first) row.index = 0;
  ParseLocation(line, row.frame);
  return true;
}

// glog, Abseil and folly:     @     0x7f0c5a31f071        128  arena::Env::Advance()
bool ParseGlog(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  const bool pc = absl::ConsumePrefix(&line, "PC: ");
  if (!absl::ConsumePrefix(&line, "@ ")) return false;
  SkipSpaces(line);
  if (!ConsumeAddress(line, row.frame, absl::StartsWith(line, "0x") ? 1 : 8)) return false;
  int frame_size = 0;
  if (ConsumeNumber(line, frame_size) || absl::ConsumePrefix(&line, "(unknown)")) SkipSpaces(line);
  ParseLocation(line, row.frame);
  row.format = "glog";
  // The PC row is repeated below the handler by glog, but not by Abseil; alone it would be cut.
  row.is_fault = pc;
  return true;
}

// glibc's backtrace_symbols, also after the index that Open MPI or dmlc give it:
// [bt] (1) ../edgeinfer(edge::AddKernel(int)+0x1ef) [0x5505e5bf62df]
bool ParseBacktraceSymbols(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  if (!absl::EndsWith(line, "]")) return false;
  const size_t address = line.rfind("[0x");
  if (address == kNone || line.find(']', address) != line.size() - 1) return false;
  SetAddress(ParseHex(line.substr(address + 1)), row.frame);
  line = absl::StripTrailingAsciiWhitespace(line.substr(0, address));
  const size_t open =
      absl::EndsWith(line, ")") ? line.find('(', absl::StartsWith(line, "[bt] (") ? 6 : 0) : kNone;
  const absl::string_view head = absl::StripTrailingAsciiWhitespace(line.substr(0, open));
  const absl::string_view module = head.substr(head.rfind(' ') + 1);
  if (open == kNone && !absl::StrContains(module, '/')) return false;
  row.frame.module = Clipped(module, 500);
  if (open != kNone) SetFunction(line.substr(open + 1, line.size() - open - 2), row.frame);
  if (row.frame.function.empty()) row.frame.offset = 0;
  row.format = "backtrace";
  row.starts_in_handler = true;
  return true;
}

//  4# relay::Pacer::UpdateWindow() in /opt/relay/bin/relayd
bool ParseBoost(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  if (!ConsumeNumber(line, row.index) || !absl::ConsumePrefix(&line, "# ")) return false;
  if (absl::StartsWith(line, "0x")) ConsumeAddress(line, row.frame);
  ParseLocation(line, row.frame);
  row.format = "boost";
  row.starts_in_handler = true;
  return true;
}

// Apple's reports and backtrace_symbols, and LLVM's older layout:
// 1   org.example.shelf   0x0000000104c31a44 -[Cache refresh:] + 116 (Cache.m:12)
bool ParseColumns(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  if (absl::ConsumePrefix(&line, "[bt] (") && absl::StrContains(line, ") "))
    line.remove_prefix(line.find(") ") + 2);
  if (!ConsumeNumber(line, row.index) || !absl::StartsWith(line, " ")) return false;
  const size_t address = std::min(line.find(" 0x"), line.find("\t0x"));
  if (address == kNone) return false;
  row.frame.module = Clipped(line.substr(0, address), 500);
  line.remove_prefix(address + 1);
  if (!ConsumeAddress(line, row.frame, 8)) return false;
  if (row.frame.module == "???") row.frame.module.clear();
  ParseLocation(line, row.frame);
  if (row.frame.function == row.frame.module) row.frame.function.clear();  // "module + offset"
  row.format = "macos";
  return true;
}

// 0xb16b35 range_cache::merge(edge_def*)
bool ParseGcc(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  if (!absl::StartsWith(line, "0x") || !ConsumeAddress(line, row.frame, 5)) return false;
  SetFunction(line, row.frame);
  row.format = "gcc";
  return true;
}

// 3   docscan::GatherBoxes(phi::DenseTensor const&, int)
bool ParsePaddle(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  if (!ConsumeNumber(line, row.index) || !absl::StartsWith(line, "  ")) return false;
  SetFunction(line, row.frame);
  row.format = "paddle";
  row.outermost_first = true;
  return true;
}

}  // namespace

std::vector<Syntax> UnixSyntaxes() {
  return {
      {Syntax::kAnywhere,
       {"\n#0  ", " #0  ", "  #0 ", "#0 0x", "#1 0x", "#1  0x", "#2  0x", "#00 pc", "#01 pc",
        "#0    Object", "#0    Source"},
       ParseNumbered},
      {Syntax::kAnywhere, {"frame #0", "frame #1"}, ParseLldbOrC10},
      {Syntax::kAnywhere, {"    at 0x"}, ParseValgrind},
      {Syntax::kAnywhere, {"@     0x", "@ 0000", "@ 0x7"}, ParseGlog},
      {Syntax::kAnywhere, {")[0x7", ") [0x7", ")[0x5", ") [0x5"}, ParseBacktraceSymbols},
      {Syntax::kAnywhere, {" 1# 0x", " 2# 0x"}, ParseBoost},
      {Syntax::kAnywhere, {"\t0x0000"}, ParseColumns},
      {Syntax::kAfterTrigger, {"internal compiler error: "}, ParseGcc},
      {Syntax::kAfterTrigger, {"C++ Traceback (most recent call last)"}, ParsePaddle},
  };
}

}  // namespace crashdb
