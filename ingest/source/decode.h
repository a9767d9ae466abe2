#pragma once

#include "ingest/source/byte_stream.h"

namespace crashdb {

// Converts to UTF-8 from the encoding that a byte-order mark names, and drops the mark. Bytes with
// no mark pass unchanged.
StreamPtr AsUtf8(StreamPtr input);

}  // namespace crashdb
