#include "ingest/source/logs.h"

#include <sched.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "ingest/source/files.h"
#include "ingest/source/unpack.h"
#include "ingest/source/work_queue.h"

namespace crashdb {
namespace {

size_t UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

// As a rule each file is one task. A file that is most of the work is instead unpacked here, and
// its logs become the tasks.
void SubmitFiles(const std::vector<InputFile>& files, uint64_t total_size, ScanSession& session,
                 Executor& executor) {
  for (const InputFile& file : files) {
    if (session.stopping) return;
    if (file.is_stream || file.size > total_size / 4 * 3) {
      UnpackFile(file, session, executor);
    } else {
      executor.Submit(file.size, [&](Worker& worker) { UnpackFile(file, session, worker); });
    }
  }
}

}  // namespace

absl::Status ScanLogs(const std::vector<std::string>& paths, const Rules& rules,
                      const ScanOptions& options,
                      const std::function<absl::Status(ScannedLog)>& each) {
  const std::vector<InputFile> files = ListFiles(paths);
  uint64_t total_size = 0;
  for (const InputFile& file : files) total_size += file.size;
  const bool size_is_known = std::ranges::none_of(files, &InputFile::is_stream);
  const size_t threads = options.threads > 0 ? options.threads : UsableCores();

  absl::Status status;
  ScanSession session = {.rules = rules,
                         .options = options,
                         .readers = std::vector<std::optional<LogReader>>(threads)};
  session.deliver = [&](ScannedLog log) {
    if (status.ok()) status = each(std::move(log));
    if (!status.ok()) session.stopping = true;
  };
  RunInOrder(
      threads, [&](Executor& executor) { SubmitFiles(files, total_size, session, executor); },
      [&] {
        if (options.progress) options.progress(session.bytes_read, size_is_known ? total_size : 0);
      });
  return status;
}

}  // namespace crashdb
