#pragma once

#include <functional>

#include "ingest/source/byte_stream.h"
#include "ingest/source/work_queue.h"

namespace crashdb {

// Has a task `consume` the bytes of `stream`, which is read on this thread alone and is done with
// on return. So one core unpacks while others scan.
void HandOff(StreamPtr stream, Executor& executor, std::function<void(StreamPtr, Worker&)> consume);

}  // namespace crashdb
