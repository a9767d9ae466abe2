#include "ingest/source/unpack.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "ingest/source/archive.h"
#include "ingest/source/hand_off.h"
#include "ingest/source/packing.h"
#include "support/file.h"
#include "support/text.h"

namespace crashdb {
namespace {

// What an archive's member counts toward the expansion limit, even if it is empty.
constexpr uint64_t kMemberCost = 8 << 10;

// One of the given or found files, shared by all that is unpacked from it.
struct Origin {
  const InputFile& file;
  ScanSession& session;
  Descriptor descriptor;
  std::atomic<uint64_t> bytes_read = 0;
  std::atomic<uint64_t> bytes_unpacked = 0;

  void CountRead(uint64_t bytes) {
    bytes_read += bytes;
    session.bytes_read += bytes;
  }

  // Fails when unpacking must end.
  absl::Status CountUnpacked(uint64_t bytes) {
    if (session.stopping) return absl::CancelledError();
    const uint64_t packed = std::max<uint64_t>(file.size, bytes_read);
    if ((bytes_unpacked += bytes) <= kFreeExpansion + kMaxExpansionRatio * packed) return {};
    return absl::ResourceExhaustedError(absl::StrCat("unpacks to over ", kMaxExpansionRatio,
                                                     " times its size; if that is right, unpack "
                                                     "it yourself"));
  }
};

// Where some bytes come from, and where their logs go.
struct Place {
  std::shared_ptr<Origin> origin;
  std::string source;
  std::string name;
  bool name_leads_members = true;  // Not for a given archive: it stands for a given folder.
  int depth = 0;
  GitHubRole role;
  std::function<void(ScannedLog)> deliver;

  Place Member(const std::string& member) const {
    Place inner = *this;
    inner.source = absl::StrCat(source, "!/", member);
    inner.name = name_leads_members ? absl::StrCat(UnpackedName(name), "/", member) : member;
    inner.name_leads_members = true;
    inner.role = {};
    ++inner.depth;
    return inner;
  }

  ScannedLog NewLog() const {
    return {.path_index = origin->file.path_index,
            .source = ValidUtf8(source),
            .name = ValidUtf8(name)};
  }

  void Deliver(ScannedLog log, Worker& worker) const {
    const size_t weight = 1 + log.result.crashes.size();
    worker.Deliver(weight, [to = deliver, log = std::move(log)]() mutable { to(std::move(log)); });
  }
};

void Unpack(StreamPtr stream, const Place& place, Executor& executor);

// Delivers an error that already names its source.
void DeliverError(const absl::Status& error, const Place& place, Executor& executor) {
  executor.Submit(0, [error, place](Worker& worker) {
    ScannedLog log = place.NewLog();
    log.status = error;
    place.Deliver(std::move(log), worker);
  });
}

StreamPtr Metered(StreamPtr stream, const Place& place) {
  return Watched(std::move(stream), [origin = place.origin](absl::string_view piece) {
    return origin->CountUnpacked(piece.size());
  });
}

void SetJob(const GitHubRole& role, ScannedLog& log) {
  if (!role.job.empty()) log.result.facts.job = ValidUtf8(role.job);
}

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
    SetJob(place.role, log);
    place.Deliver(std::move(log), worker);
  };
  if (is_whole_file && executor.IsParallel()) {
    executor.Submit(Executor::kUrgent, std::bind_front(std::move(scan), std::move(stream)));
  } else {
    HandOff(std::move(stream), executor, std::move(scan));
  }
  return absl::OkStatus();
}

// A tar has no index, so its GitHub logs are held back until all their names are known.
class HeldGitHubLogs {
 public:
  // Returns where the member's log must go.
  std::function<void(ScannedLog)> Hold(const Place& member) {
    layout_.Add(member.source);
    return [logs = logs_](ScannedLog log) { logs->push_back(std::move(log)); };
  }

  void Release(const Place& archive, Executor& executor) {
    auto release = [logs = logs_, layout = std::move(layout_), deliver = archive.deliver] {
      for (ScannedLog& log : *logs) {
        const GitHubRole role = layout.RoleOf(log.source);
        SetJob(role, log);
        if (!role.is_copy) deliver(std::move(log));
      }
    };
    executor.Submit(0, [release](Worker& worker) { worker.Deliver(1, release); });
  }

 private:
  GitHubLayout layout_;
  std::shared_ptr<std::vector<ScannedLog>> logs_ = std::make_shared<std::vector<ScannedLog>>();
};

absl::Status UnpackTar(StreamPtr stream, const Place& place, Executor& executor) {
  Archive tar(std::move(stream), Packing::kTar);
  HeldGitHubLogs held;
  const absl::Cleanup release = [&] { held.Release(place, executor); };
  while (true) {
    RETURN_IF_ERROR(place.origin->CountUnpacked(kMemberCost));
    ASSIGN_OR_RETURN(const auto member, tar.NextMember());
    if (!member) return absl::OkStatus();
    if (IsClutter(member->name)) continue;
    Place inner = place.Member(member->name);
    StreamPtr content = Metered(tar.Content(), place);
    if (HasGitHubName(member->name) && HasGitHubStamp(content->Peek(kPackingHeadSize))) {
      inner.deliver = held.Hold(inner);
    }
    Unpack(std::move(content), inner, executor);
  }
}

// A zip that each worker reads through a handle of its own, so that all of them inflate at once.
struct SharedZip {
  Descriptor copy;  // A temporary file, if the zip is not a file itself.
  int fd = -1;
  uint64_t size = 0;
  std::vector<std::unique_ptr<Archive>> readers;

  absl::Status CopyFrom(ByteStream& stream) {
    const char* variable = std::getenv("TMPDIR");
    const std::string folder = variable != nullptr && *variable != '\0' ? variable : "/tmp";
    std::string path = folder + "/crashdb-XXXXXX";
    copy = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!copy.valid()) return ErrnoError(absl::StrCat("cannot make a temporary file in ", folder));
    unlink(path.c_str());
    fd = copy.get();
    return stream.ForEachPiece([&](absl::string_view piece) {
      size += piece.size();
      return WithContext(WriteAll(fd, piece), folder);
    });
  }

  // Each worker meets the members in rising order.
  absl::StatusOr<StreamPtr> OpenMember(size_t index, const Worker& worker) {
    std::unique_ptr<Archive>& reader = readers[worker.index()];
    // A damaged member spoils the handle that read it, but not the other members.
    if (reader == nullptr || reader->failed()) reader = std::make_unique<Archive>(fd, size);
    while (reader->position() <= index) {
      ASSIGN_OR_RETURN(const auto member, reader->NextMember());
      if (!member) return absl::DataLossError("changed while it was read");
    }
    return reader->Content();
  }
};

absl::Status UnpackZip(ByteStream& stream, const Place& place, Executor& executor) {
  Origin& origin = *place.origin;
  const auto zip = std::make_shared<SharedZip>();
  zip->readers.resize(origin.session.readers.size());
  if (place.depth == 0 && !origin.file.is_stream) {
    zip->fd = origin.descriptor.get();
    zip->size = origin.file.size;
  } else {
    RETURN_IF_ERROR(zip->CopyFrom(stream));
  }

  std::vector<Archive::Member> members;
  GitHubLayout layout;
  Archive index(zip->fd, zip->size);
  absl::StatusOr<std::optional<Archive::Member>> member;
  while ((member = index.NextMember()).ok() && member->has_value()) {
    RETURN_IF_ERROR(origin.CountUnpacked(kMemberCost));
    layout.Add((*member)->name);
    members.push_back(**member);
  }

  // For the progress bar, each member stands for an equal share of the file.
  const uint64_t unread = zip->size - std::min<uint64_t>(zip->size, origin.bytes_read);
  const uint64_t share = zip->copy.valid() || members.empty() ? 0 : unread / members.size();
  for (size_t i = 0; i < members.size() && !origin.session.stopping; ++i) {
    if (IsClutter(members[i].name)) continue;
    Place inner = place.Member(members[i].name);
    inner.role = layout.RoleOf(members[i].name);
    // The last member goes at once, so that few temporary files are open at a time.
    const uint64_t bytes = i + 1 == members.size() ? Executor::kUrgent : members[i].size;
    executor.Submit(bytes, [zip, i, share, inner = std::move(inner)](Worker& worker) {
      if (absl::StatusOr<StreamPtr> content = zip->OpenMember(i, worker); content.ok()) {
        Unpack(Metered(*std::move(content), inner), inner, worker);
      } else {
        DeliverError(WithContext(content.status(), inner.source), inner, worker);
      }
      inner.origin->CountRead(share);
    });
  }
  return member.status();
}

absl::Status UnpackLayer(StreamPtr stream, const Place& place, Executor& executor) {
  const Packing packing = PackingOf(stream->Peek(kPackingHeadSize));
  if (packing == Packing::kNone) return UnpackLog(std::move(stream), place, executor);
  if (packing == Packing::kUnsupported) {
    return absl::UnimplementedError("7z and RAR archives are not read; unpack it yourself");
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
  return UnpackLayer(Metered(Decompressed(std::move(stream), packing), place), inner, executor);
}

void Unpack(StreamPtr stream, const Place& place, Executor& executor) {
  const absl::Status status = UnpackLayer(std::move(stream), place, executor);
  if (!status.ok()) DeliverError(WithContext(status, place.source), place, executor);
}

}  // namespace

void UnpackFile(const InputFile& file, ScanSession& session, Executor& executor) {
  const Place place = {.origin = std::shared_ptr<Origin>(new Origin{file, session}),
                       .source = file.path,
                       .name = file.name,
                       .name_leads_members = file.in_folder,
                       .role = file.role,
                       .deliver = std::ref(session.deliver)};
  Origin& origin = *place.origin;
  if (!file.status.ok()) return DeliverError(file.status, place, executor);
  if (file.path != "-") {
    absl::StatusOr<Descriptor> opened = OpenFile(file.path, O_RDONLY);
    if (!opened.ok()) return DeliverError(opened.status(), place, executor);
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
