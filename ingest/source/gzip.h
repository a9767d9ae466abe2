#pragma once

#include "ingest/source/byte_stream.h"

namespace crashdb {

// Decompresses one gzip member or several in a row. ISA-L does it, because libarchive lets a wrong
// checksum pass.
StreamPtr Gunzipped(StreamPtr input);

}  // namespace crashdb
