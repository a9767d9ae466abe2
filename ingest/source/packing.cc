#include "ingest/source/packing.h"

#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace crashdb {
namespace {

using std::string_view_literals::operator""sv;

struct Magic {
  size_t offset;
  std::string_view bytes;
  Packing packing;
};

constexpr Magic kMagics[] = {
    {0, "\x1f\x8b"sv, Packing::kGzip},
    {0, "\x28\xb5\x2f\xfd"sv, Packing::kZstd},
    {0, "\x50\x2a\x4d\x18"sv, Packing::kZstd},  // pzstd starts with a skippable frame.
    {0, "\xfd\x37zXZ\0"sv, Packing::kXz},
    {0, "PK\3\4"sv, Packing::kZip},
    {0, "PK\5\6"sv, Packing::kZip},  // With no members.
    {257, "ustar\0"sv, Packing::kTar},
    {257, "ustar  \0"sv, Packing::kTar},
    // Read as text, these would seem to hold no crash.
    {4, "1AY&SY"sv, Packing::kUnsupported},            // bzip2
    {0, "\x04\x22\x4d\x18"sv, Packing::kUnsupported},  // LZ4
    {0, "7z\xbc\xaf\x27\x1c"sv, Packing::kUnsupported},
    {0, "Rar!\x1a\x07"sv, Packing::kUnsupported},
};

constexpr struct {
  absl::string_view packed, unpacked;
} kSuffixes[] = {{".gz"},  {".zst"},         {".xz"},          {".tar"},
                 {".zip"}, {".tgz", ".tar"}, {".txz", ".tar"}, {".tzst", ".tar"}};

}  // namespace

Packing PackingOf(absl::string_view head) {
  const std::string_view bytes(head.data(), head.size());
  for (const Magic& magic : kMagics) {
    if (bytes.size() > magic.offset && bytes.substr(magic.offset).starts_with(magic.bytes)) {
      return magic.packing;
    }
  }
  return Packing::kNone;
}

std::string UnpackedName(absl::string_view name) {
  for (const auto& [packed, unpacked] : kSuffixes) {
    if (absl::EndsWithIgnoreCase(name, packed)) {
      return absl::StrCat(name.substr(0, name.size() - packed.size()), unpacked);
    }
  }
  return std::string(name);
}

}  // namespace crashdb
