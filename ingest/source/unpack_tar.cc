#include <memory>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "ingest/source/archive.h"
#include "ingest/source/unpack.h"

namespace crashdb {
namespace {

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
        role.Label(log);
        if (!role.is_copy) deliver(std::move(log));
      }
    };
    executor.Submit(0, [release](Worker& worker) { worker.Deliver(1, release); });
  }

 private:
  GitHubLayout layout_;
  std::shared_ptr<std::vector<ScannedLog>> logs_ = std::make_shared<std::vector<ScannedLog>>();
};

}  // namespace

absl::Status UnpackTar(StreamPtr stream, const Place& place, Executor& executor) {
  Archive tar(std::move(stream), Packing::kTar);
  HeldGitHubLogs held;
  const absl::Cleanup release = [&] { held.Release(place, executor); };
  while (true) {
    RETURN_IF_ERROR(place.origin->CountMember());
    ASSIGN_OR_RETURN(const auto member, tar.NextMember());
    if (!member) return absl::OkStatus();
    if (IsClutter(member->name)) continue;
    Place inner = place.Member(member->name);
    StreamPtr content = place.Metered(tar.Content());
    if (HasGitHubName(member->name) && HasGitHubStamp(content->Peek(kPackingHeadSize))) {
      inner.deliver = held.Hold(inner);
    }
    Unpack(std::move(content), inner, executor);
  }
}

}  // namespace crashdb
