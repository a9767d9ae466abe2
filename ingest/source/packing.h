// How a file is compressed or archived.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace crashdb {

enum class Packing { kNone, kGzip, kZstd, kXz, kTar, kZip, kUnsupported };

// How many bytes PackingOf wants.
inline constexpr size_t kPackingHeadSize = 512;

// Judges by magic numbers alone. libarchive's own guesses take some logs for archives, such as one
// that starts with a block of zeros.
Packing PackingOf(absl::string_view head);

// `name` without its last packing suffix, if it has one: "logs.tar" for "logs.tar.gz" or
// "logs.tgz".
std::string UnpackedName(absl::string_view name);

}  // namespace crashdb
