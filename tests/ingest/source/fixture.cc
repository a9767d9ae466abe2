#include "tests/ingest/source/fixture.h"

#include <archive.h>
#include <archive_entry.h>
#include <gtest/gtest.h>

#include <clocale>
#include <random>

#include "absl/strings/str_cat.h"

namespace crashdb {
namespace {

std::string Pack(int format, const std::string& filter, const Members& members) {
  const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::string bytes;
  archive* out = archive_write_new();
  archive_write_set_format(out, format);
  if (!filter.empty()) archive_write_add_filter_by_name(out, filter.c_str());
  archive_write_set_bytes_in_last_block(out, 1);
  const auto append = [](archive*, void* to, const void* data, size_t size) -> la_ssize_t {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
    return size;
  };
  EXPECT_EQ(archive_write_open(out, &bytes, nullptr, append, nullptr), ARCHIVE_OK);
  for (const auto& [name, content] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, content.size());
    EXPECT_EQ(archive_write_header(out, entry), ARCHIVE_OK);
    archive_write_data(out, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(out);
  uselocale(previous);
  freelocale(utf8);
  return bytes;
}

}  // namespace

std::string Compress(const std::string& filter, const std::string& content) {
  return Pack(ARCHIVE_FORMAT_RAW, filter, {{"log", content}});
}

std::string Tar(const Members& members) {
  return Pack(ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, "", members);
}

std::string Zip(const Members& members) { return Pack(ARCHIVE_FORMAT_ZIP, "", members); }

std::string CrashIn(const std::string& function) {
  return absl::StrCat(
      "==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020\n",
      "READ of size 8 at 0x6020 thread T0\n    #0 0x55d1c2a01b2c in ", function,
      " /ci/src/cache.cc:41:5\n    #1 0x55d1c2a01f00 in serve /ci/src/main.cc:9:3\n",
      "\n==71==ABORTING\n");
}

std::string Noise(size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::string text;
  while (text.size() < size) absl::StrAppend(&text, "fetched ", random(), " of ", random(), "\n");
  return text;
}

std::vector<ScannedLog> ScanAll(const Strings& paths, const ScanOptions& options) {
  std::vector<ScannedLog> logs;
  const absl::Status status = ScanLogs(paths, Rules::BuiltIn(), options, [&](ScannedLog log) {
    logs.push_back(std::move(log));
    return absl::OkStatus();
  });
  EXPECT_TRUE(status.ok()) << status;
  return logs;
}

Strings Outline(const std::vector<ScannedLog>& logs) {
  Strings lines;
  for (const ScannedLog& log : logs) {
    std::string& line = lines.emplace_back(log.name);
    if (!log.result.facts.job.empty()) absl::StrAppend(&line, " [", log.result.facts.job, "]");
    for (const Signing& signing : log.signings) {
      absl::StrAppend(&line, " ", signing.top_frames.empty() ? "?" : signing.top_frames.front());
    }
    if (!log.status.ok()) absl::StrAppend(&line, " ERROR");
  }
  return lines;
}

}  // namespace crashdb
