// The pieces of frame rows that many native syntaxes share.
#pragma once

#include "ingest/scanner/format.h"

namespace crashdb {

// Each removes what it reads from the front of `text`, and leaves `text` alone if it fails.
bool ConsumeNumber(absl::string_view& text, int& number);
// A hex address, with or without "0x", and the spaces after it. Sets the frame's page offset.
bool ConsumeAddress(absl::string_view& text, Frame& frame, size_t min_digits = 1);

uint64_t ParseHex(absl::string_view text);
void SetAddress(uint64_t address, Frame& frame);

// Reads "path", "path:12" or "path:12:5". Placeholders such as "??:0" set nothing.
void SetSource(absl::string_view text, Frame& frame);

// Demangles. Placeholders such as "(unknown)" set nothing.
void SetFunction(absl::string_view text, Frame& frame);

// Reads a function with whatever tools put after it: arguments, "+ offset", "at" or "from" or "in"
// a place, a path, "(module+offset)". Returns whether it had arguments in a debugger's style, which
// are dropped: they vary, and may hold secrets.
bool ParseLocation(absl::string_view text, Frame& frame);

// Reads a line that only says where the frame above it is. Returns false if it is no such line.
bool ParseContinuation(absl::string_view line, Frame& frame);

}  // namespace crashdb
