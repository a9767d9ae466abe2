#pragma once

#include <optional>
#include <vector>

#include "ingest/scanner/triggers.h"

namespace crashdb {

// Gathers rows of any syntax into stacks. It owns the noise between rows, their order and the limit
// on their number.
class StackReader {
 public:
  StackReader(const Stream& stream, const Triggers& triggers, std::vector<Report>& reports);

  // Tells of a trigger on line `at`, before that line is read.
  void Notice(const Trigger& trigger, size_t at);

  // Returns whether line `at` belongs to a stack.
  bool Read(size_t at);

  // Reports the open stack, if any.
  void Close();

 private:
  bool Follows(const StackRow& row, size_t at) const;
  void Add(StackRow row, size_t at);

  const Stream& stream_;
  std::vector<Report>& reports_;
  const std::vector<Syntax>& syntaxes_;
  std::vector<size_t> until_;  // By syntax: the line before which it is tried.

  const Syntax* syntax_ = nullptr;  // Of the open stack.
  StackRow first_;
  std::vector<Frame> frames_;
  std::optional<Frame> fault_;
  int index_ = -1;
  size_t first_line_ = 0;
  size_t last_line_ = 0;
};

}  // namespace crashdb
