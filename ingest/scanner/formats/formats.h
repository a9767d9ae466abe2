// The tables of formats.
#pragma once

#include <vector>

#include "ingest/scanner/format.h"

namespace crashdb {

// On one line, only the first of these three tables' rows that matches counts.
const std::vector<Header>& CauseHeaders();
const std::vector<Header>& SignalHeaders();
const std::vector<Header>& EchoHeaders();

const std::vector<Header>& LabelHeaders();
const std::vector<Header>& TestHeaders();
const std::vector<Header>& RunHeaders();

const std::vector<Syntax>& Syntaxes();
const std::vector<Reader>& Readers();

// The parts of the last two, each in its own file.
std::vector<Syntax> UnixSyntaxes();
std::vector<Syntax> PlatformSyntaxes();
std::vector<Syntax> RuntimeSyntaxes();
Reader PytestReader();
Reader PythonReader();
Reader ExceptionReader();
Reader TapReader();
Reader C10Reader();
Reader AppleIpsReader();

}  // namespace crashdb
