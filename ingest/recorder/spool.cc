#include "ingest/recorder/spool.h"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "ingest/source/byte_stream.h"
#include "signature/redact.h"

namespace crashdb {
namespace {

constexpr absl::string_view kSuffix = ".log";
constexpr size_t kRedactedAtOnce = 4 << 20;

absl::Status CopyRedacted(const std::string& from, const std::string& to) {
  ASSIGN_OR_RETURN(const Descriptor input, OpenFile(from, O_RDONLY));
  ASSIGN_OR_RETURN(const Descriptor output, OpenFile(to, O_WRONLY | O_CREAT | O_EXCL, 0600));
  std::string text;
  RETURN_IF_ERROR(StreamOfDescriptor(input.get())->ForEachPiece([&](absl::string_view piece) {
    absl::StrAppend(&text, piece);
    if (text.size() < kRedactedAtOnce) return absl::OkStatus();
    const size_t newline = text.rfind('\n');
    const size_t size = newline == std::string::npos ? text.size() : newline + 1;
    const std::string redacted = Redact(absl::string_view(text).substr(0, size));
    text.erase(0, size);
    return WriteAll(output.get(), redacted);
  }));
  return WriteAll(output.get(), Redact(text));
}

}  // namespace

absl::StatusOr<Spool> Spool::Create(const std::string& folder) {
  std::error_code ignored;  // mkostemps reports it.
  std::filesystem::create_directories(folder, ignored);
  Spool spool;
  spool.path_ =
      absl::StrCat(folder, absl::FormatTime("/run-%Y%m%d-%H%M%S", absl::Now(), absl::UTCTimeZone()),
                   "-XXXXXX", kSuffix);
  spool.file_ = Descriptor(mkostemps(spool.path_.data(), kSuffix.size(), O_CLOEXEC));
  if (!spool.file_.valid()) return ErrnoError(absl::StrCat("cannot write in ", folder));
  return spool;
}

void Spool::Append(absl::string_view bytes) {
  if (!status_.ok()) return;
  status_ = WithContext(WriteAll(file_.get(), bytes), path_);
  size_ += bytes.size();
}

absl::Status Spool::Keep() const {
  const std::string copy = path_ + ".redacted";
  absl::Status status = CopyRedacted(path_, copy);
  if (status.ok() && std::rename(copy.c_str(), path_.c_str()) != 0) status = ErrnoError(path_);
  std::remove(copy.c_str());
  return status;
}

void Spool::Discard() const { std::remove(path_.c_str()); }

}  // namespace crashdb
