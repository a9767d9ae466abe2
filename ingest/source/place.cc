#include "ingest/source/place.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ingest/source/packing.h"
#include "support/text.h"

namespace crashdb {

void Origin::CountRead(uint64_t bytes) {
  bytes_read += bytes;
  session.bytes_read += bytes;
}

absl::Status Origin::CountUnpacked(uint64_t bytes) {
  if (session.stopping) return absl::CancelledError();
  const uint64_t packed = std::max<uint64_t>(file.size, bytes_read);
  const uint64_t unpacked = bytes_unpacked += bytes;
  if (unpacked <= kFreeExpansion + kMaxExpansionRatio * packed) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("unpacks to over ", kMaxExpansionRatio,
                   " times its size; if that is right, unpack it yourself"));
}

absl::Status Origin::CountMember() {
  constexpr uint64_t kCostEvenIfEmpty = 8 << 10;
  return CountUnpacked(kCostEvenIfEmpty);
}

Place Place::Member(const std::string& member) const {
  return {.origin = origin,
          .source = absl::StrCat(source, "!/", member),
          .name = name_leads_members ? absl::StrCat(UnpackedName(name), "/", member) : member,
          .depth = depth + 1,
          .deliver = deliver};
}

StreamPtr Place::Metered(StreamPtr stream) const {
  return Watched(std::move(stream), [origin = origin](absl::string_view piece) {
    return origin->CountUnpacked(piece.size());
  });
}

ScannedLog Place::NewLog() const {
  return {
      .path_index = origin->file.path_index, .source = ValidUtf8(source), .name = ValidUtf8(name)};
}

void Place::Deliver(ScannedLog log, Worker& worker) const {
  const size_t weight = 1 + log.result.crashes.size();
  worker.Deliver(weight, [to = deliver, log = std::move(log)]() mutable { to(std::move(log)); });
}

void Place::Fail(const absl::Status& error, Executor& executor) const {
  executor.Submit(0, [error, place = *this](Worker& worker) {
    ScannedLog log = place.NewLog();
    log.status = error;
    place.Deliver(std::move(log), worker);
  });
}

}  // namespace crashdb
