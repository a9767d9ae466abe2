// Takes the layers of compression and archiving off a file, and has each log within it scanned.
#pragma once

#include "ingest/source/place.h"

namespace crashdb {

// Every log in `file`, and every error, reaches `session.deliver`.
void UnpackFile(const InputFile& file, ScanSession& session, Executor& executor);

// The same for the bytes at `place`, whatever they turn out to be.
void Unpack(StreamPtr stream, const Place& place, Executor& executor);

// These call Unpack on each member. They return what is wrong with the archive as a whole.
absl::Status UnpackTar(StreamPtr stream, const Place& place, Executor& executor);
absl::Status UnpackZip(ByteStream& stream, const Place& place, Executor& executor);

}  // namespace crashdb
