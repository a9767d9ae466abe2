#include "ingest/scanner/formats/formats.h"

namespace crashdb {

const std::vector<Syntax>& Syntaxes() {
  static const std::vector<Syntax> syntaxes = [] {
    std::vector<Syntax> all;
    for (const auto& part : {UnixSyntaxes(), RuntimeSyntaxes(), PlatformSyntaxes()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return syntaxes;
}

const std::vector<Reader>& Readers() {
  static const std::vector<Reader> readers = {PytestReader(), PythonReader(), ExceptionReader(),
                                              TapReader(),    C10Reader(),    AppleIpsReader()};
  return readers;
}

}  // namespace crashdb
