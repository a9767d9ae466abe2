// The frame rows of Windows tools and of the JVM's crash report, each as one pattern.
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "ingest/scanner/formats/formats.h"
#include "ingest/scanner/formats/location.h"
#include "signature/stack.h"

namespace crashdb {
namespace {

// Fills a row from the groups module, function, offset (from the function, or else from the
// module), pc, start (of the function), file and line.
bool Fill(const Pattern& pattern, absl::string_view line, const char* format, StackRow& row) {
  const auto match = pattern.Find(line);
  if (!match) return false;
  Frame& frame = row.frame;
  row.format = format;
  frame.module = Clipped(match->Named("module"), 500);
  SetFunction(match->Named("function"), frame);
  const uint64_t offset = ParseHex(match->Named("offset"));
  const uint64_t pc = ParseHex(match->Named("pc"));
  const uint64_t start = ParseHex(match->Named("start"));
  if (!frame.function.empty() && offset != 0) frame.offset = offset;
  if (start != 0 && pc >= start) frame.offset = pc - start;
  // With no address, the offset from a module or an export still marks a place within one build.
  const bool named = !frame.function.empty() && offset < kNearestExportOffset;
  SetAddress(pc != 0 || named ? pc : offset, frame);
  SetSource(match->Named("file"), frame);
  absl::string_view number = match->Named("line");
  ConsumeNumber(number, frame.line);
  return true;
}

// 0x00007FFFB2A70819, B:\torch.dll(0x00007FFFB0420000) + 0x2650819 byte(s), ?f@@YAXXZ() + 0x89
// byte(s)
bool ParseLlvmWindows(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  static const Pattern pattern(
      R"(^0x(?P<pc>[0-9A-F]{8,16})(?: \([0-9A-Fx ]*\))?(?:, (?P<module>.+?)\(0x[0-9A-F]+\) \+ 0x[0-9A-F]+ byte\(?s\)?)"
      R"((?:, (?P<function>.+?)\(\)(?: \+ 0x(?P<offset>[0-9A-F]+) byte\(?s\)?)?)?(?:, (?P<file>.+), line (?P<line>\d+))?| <unknown module>))");
  return absl::StartsWith(line, "0x") && Fill(pattern, line, "llvm", row);
}

// The address and the start of its symbol are fused:
// 00007FFD213475A200007FFD21347540 c10.dll!c10::Error::Error [<unknown file> @ <unknown line
// number>]
bool ParseC10Windows(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  static const Pattern pattern(
      R"(^(?P<pc>[0-9A-F]{16}) ?(?P<start>[0-9A-F]{16}|[0-9A-F]{15}|<unknown symbol address>) )"
      R"((?P<module>[^!]+)!(?P<function>.+?)(?: \[(?P<file>[^\[]*) @ (?P<line>.*)\])?$)");
  return absl::StartsWith(line, "000") && Fill(pattern, line, "c10", row);
}

// WinDbg's k, kn, kp, kv and !analyze. The first columns are a stack pointer and the address of the
// frame below, so the row has no address of its own.
bool ParseWinDbg(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  static const Pattern pattern(
      R"(^(?:[0-9a-f]{2,3} +)?(?:(?:[0-9a-f`]{8,17}|\(Inline(?: Function)?\)) +(?:[0-9a-f`]{8,17}|[-`]{8,17}) +)"
      R"((?::.* : |(?:[0-9a-f-]{8} +){3})?(?:0x[0-9a-f`]+$)?)?)"
      R"((?:(?P<module>[A-Za-z_][\w.]*)(?:!(?P<function>[^ ].*?))?(?:\+0x(?P<offset>[0-9a-f]+))?)?)"
      R"((?: \((?:FPO|TrapFrame).*?)?(?: \[(?P<file>[^\[]+) @ (?P<line>\d+)\])? *$)");
  const bool has_columns =
      line.size() > 18 && line.find_first_not_of("0123456789abcdef` (Inline)Fuct-") >= 17;
  const bool bare_call =
      absl::StrContains(line, '!') && absl::StrContains(line, "+0x") && !absl::EndsWith(line, ":");
  row.from_debugger = true;
  return (has_columns || bare_call) && Fill(pattern, line, "windbg", row) &&
         (!row.frame.function.empty() || absl::StrContains(line, "0x"));
}

// rastr.dll!rastr::crop(rastr::Rect r) Line 214	C++
bool ParseVisualStudio(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  static const Pattern pattern(
      R"(^(?:>\s*)?(?:\[Inline Frame\] )?(?P<module>[\w.+ -]+\.(?i:dll|exe|pyd|node))!)"
      R"((?:(?P<pc>[0-9a-f]{8,16})\(\)|(?P<function>.+?))(?: +Line (?P<line>\d+))?(?:\s+(?:C\+\+|C#?|Unknown)(?:\t.*)?)?$)");
  row.from_debugger = true;
  return absl::StrContains(line, '!') && Fill(pattern, line, "visual-studio", row);
}

// C  [libkv.so+0x1c5435]  kv::Cursor::seek(kv::Slice const&)+0x25
// j  org.example.Cursor.seek(J)V+12
bool ParseJvm(absl::string_view line, absl::string_view /*next*/, StackRow& row) {
  static const Pattern native(
      R"(^[CV] +(?:\[(?P<module>[^\]]+?)(?:\+0x(?P<pc>\w+))?\] *(?:(?P<function>.*?\+0x\w+).*|.*)|0x\w+)$)");
  static const Pattern java(R"(^[jJ] +(?:\d+%? +(?:[cC]\d +)?)?(?P<function>[\w.$<>]+)\()");
  absl::ConsumePrefix(&line, "# ");
  if (line.size() < 3 || line[1] != ' ') return false;
  if (Fill(native, line, "jvm", row)) return true;
  row.frame.language = Language::kJava;
  return Fill(java, line, "jvm", row);
}

}  // namespace

std::vector<Syntax> PlatformSyntaxes() {
  return {
      {Syntax::kNearTrigger, {" byte(s), ", " bytes(s), ", "000) + 0x"}, ParseLlvmWindows},
      {Syntax::kNearTrigger, {".dll!", ".DLL!", ".exe!", ".pyd!"}, ParseC10Windows},
      {Syntax::kNearTrigger, {".dll!", ".DLL!", ".exe!", ".pyd!"}, ParseVisualStudio},
      {Syntax::kNearTrigger,
       {"Call Site", "ChildEBP", "STACK_TEXT", "ntdll!", "ucrtbase!", "KERNELBASE!", "KERNEL32!",
        "kernel32!", " 00007ff"},
       ParseWinDbg},
      {Syntax::kNearTrigger, {"Problematic frame:", "Native frames: ", "Java frames: "}, ParseJvm},
  };
}

}  // namespace crashdb
