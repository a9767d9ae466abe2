// Packed files to read, and a plain view of what ScanLogs makes of them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ingest/source/logs.h"

namespace crashdb {

using Members = std::vector<std::pair<std::string, std::string>>;  // Name and content.
using Strings = std::vector<std::string>;

// `filter` is "gzip", "zstd" or "xz".
std::string Compress(const std::string& filter, const std::string& content);
std::string Tar(const Members& members);
std::string Zip(const Members& members);

// A sanitizer report whose top frame is `function`.
std::string CrashIn(const std::string& function);

// Lines that compress poorly and hold no crash.
std::string Noise(size_t size, unsigned seed = 1);

std::vector<ScannedLog> ScanAll(const Strings& paths, const ScanOptions& options = {});

// For each log, its name, then "[job]" if any, its crashes' top frames, and "ERROR" if it failed.
Strings Outline(const std::vector<ScannedLog>& logs);

}  // namespace crashdb
