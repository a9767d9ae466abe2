#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ingest/source/archive.h"
#include "ingest/source/unpack.h"
#include "support/environment.h"

namespace crashdb {
namespace {

// A zip that each worker reads through a handle of its own, so that all of them inflate at once.
struct SharedZip {
  Descriptor copy;  // A temporary file, if the zip is not a file itself.
  int fd = -1;
  uint64_t size = 0;
  std::vector<std::unique_ptr<Archive>> readers;

  absl::Status CopyFrom(ByteStream& stream) {
    const std::string folder = TemporaryFolder();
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

}  // namespace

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
    RETURN_IF_ERROR(origin.CountMember());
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
        Unpack(inner.Metered(*std::move(content)), inner, worker);
      } else {
        inner.Fail(WithContext(content.status(), inner.source), worker);
      }
      inner.origin->CountRead(share);
    });
  }
  return member.status();
}

}  // namespace crashdb
