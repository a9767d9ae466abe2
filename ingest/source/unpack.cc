#include "ingest/source/unpack.h"

#include <fcntl.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ingest/source/archive.h"
#include "ingest/source/hand_off.h"
#include "ingest/source/packing.h"
#include "support/file.h"

namespace crashdb {
namespace {

absl::Status UnpackLog(StreamPtr stream, Place place, Executor& executor) {
  if (UnpackedName(place.name) != place.name) {
    if (stream->Peek(1).empty()) RETURN_IF_ERROR(stream->Read().status());
    return absl::DataLossError(
        "is not packed as its name says; fetch it again, or rename it if it is a plain log");
  }
  if (!place.role.job.empty() && !HasGitHubStamp(stream->Peek(kPackingHeadSize))) place.role = {};
  if (place.role.is_copy) return absl::OkStatus();

  const bool is_whole_file = place.depth == 0;
  auto scan = [place = std::move(place)](StreamPtr bytes, Worker& worker) {
    ScanSession& session = place.origin->session;
    std::optional<LogReader>& reader = session.readers[worker.index()];
    if (!reader) reader.emplace(session.rules, session.options);
    ScannedLog log = place.NewLog();
    reader->Read(std::move(bytes), log);
    place.role.Label(log);
    place.Deliver(std::move(log), worker);
  };
  if (is_whole_file && executor.IsParallel()) {
    executor.Submit(Executor::kUrgent, std::bind_front(std::move(scan), std::move(stream)));
  } else {
    HandOff(std::move(stream), executor, std::move(scan));
  }
  return absl::OkStatus();
}

absl::Status UnpackLayer(StreamPtr stream, const Place& place, Executor& executor) {
  const Packing packing = PackingOf(stream->Peek(kPackingHeadSize));
  if (packing == Packing::kNone) return UnpackLog(std::move(stream), place, executor);
  if (packing == Packing::kUnsupported) {
    return absl::UnimplementedError("bzip2, LZ4, 7z and RAR are not read; unpack it yourself");
  }
  if (place.depth == kMaxNesting) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "is packed more than ", kMaxNesting, " layers deep; if that is right, unpack it yourself"));
  }
  if (packing == Packing::kTar) return UnpackTar(std::move(stream), place, executor);
  if (packing == Packing::kZip) return UnpackZip(*stream, place, executor);
  Place inner = place;
  inner.name = UnpackedName(place.name);
  ++inner.depth;
  return UnpackLayer(place.Metered(Decompressed(std::move(stream), packing)), inner, executor);
}

}  // namespace

void Unpack(StreamPtr stream, const Place& place, Executor& executor) {
  const absl::Status status = UnpackLayer(std::move(stream), place, executor);
  if (!status.ok()) place.Fail(WithContext(status, place.source), executor);
}

void UnpackFile(const InputFile& file, ScanSession& session, Executor& executor) {
  const Place place = {.origin = std::make_shared<Origin>(file, session),
                       .source = file.path,
                       .name = file.name,
                       .name_leads_members = file.in_folder,
                       .role = file.role,
                       .deliver = std::ref(session.deliver)};
  Origin& origin = *place.origin;
  if (!file.status.ok()) return place.Fail(file.status, executor);
  if (file.path != "-") {
    absl::StatusOr<Descriptor> opened = OpenFile(file.path, O_RDONLY);
    if (!opened.ok()) return place.Fail(opened.status(), executor);
    origin.descriptor = *std::move(opened);
  }
  const int fd = origin.descriptor.valid() ? origin.descriptor.get() : STDIN_FILENO;
  const auto count = [&origin](absl::string_view piece) {
    origin.CountRead(piece.size());
    return origin.session.stopping ? absl::CancelledError() : absl::OkStatus();
  };
  Unpack(Watched(StreamOfDescriptor(fd), count), place, executor);
}

}  // namespace crashdb
