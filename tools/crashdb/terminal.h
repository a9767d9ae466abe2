// Text for people: colour, tables, sparklines and live progress. Every function here makes its text
// Printable first, so it may be given text from logs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "absl/types/span.h"

namespace crashdb {

enum class Style { kPlain, kBold, kDim, kRed, kGreen, kYellow, kCyan };

// Coloured only if stdout is a terminal and NO_COLOR is not set.
std::string Styled(absl::string_view text, Style style);

// `text` on one line of at most `columns`, ending in an ellipsis if it was cut.
std::string Fitted(absl::string_view text, int columns);

// One block for each value, scaled to the highest. Only zero is a dot.
std::string Sparkline(absl::Span<const double> values);

// "12,345"
std::string Grouped(int64_t number);
// "1 run", "1,200 runs", "2 crashes"
std::string Counted(int64_t number, absl::string_view noun);
// "45 s", "12 min", "5 h", "3 days"
std::string RoughDuration(absl::Duration duration);
// "3 days ago"
std::string Ago(absl::Time time, absl::Time now);
// "25%". What is neither impossible nor certain is never rounded to "0%" or "100%".
std::string Percent(double share);

// Aligned columns. On a terminal, or with COLUMNS set, the widest elastic columns are cut until the
// table fits, and then the optional ones are left out from the right.
class Table {
 public:
  enum Fit { kFixed, kNumber, kElastic, kOptional };
  struct Column {
    std::string heading;  // There is no heading line if all are empty.
    Fit fit = kFixed;
  };
  struct Cell {
    std::string text;
    Style style = Style::kPlain;
  };

  explicit Table(std::vector<Column> columns, int indent = 0);
  // One cell for each column.
  void Add(std::vector<Cell> row);
  std::string Text() const;

 private:
  std::vector<int> Widths() const;

  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
  int indent_;
};

// Lines on stderr that are redrawn in place. Draws nothing unless stderr is a terminal.
class LiveBlock {
 public:
  LiveBlock() = default;
  LiveBlock(const LiveBlock&) = delete;
  LiveBlock& operator=(const LiveBlock&) = delete;
  ~LiveBlock() { Clear(); }

  static bool Visible();
  void Draw(const std::vector<std::string>& lines);
  // Call it before printing anything else.
  void Clear() { Draw({}); }

 private:
  size_t height_ = 0;
};

// A bar with the rate and the time left. It appears only once the work has taken a moment.
class ProgressBar {
 public:
  // `unit` is what is counted, as "crashes". Without one it is bytes.
  explicit ProgressBar(std::string label, std::string unit = "");

  // `total` is 0 if unknown. Cheap enough to call for every item.
  void Update(uint64_t done, uint64_t total);
  void Clear() { block_.Clear(); }

 private:
  std::string Amount(double amount) const;

  std::string label_;
  std::string unit_;
  absl::Time start_;
  absl::Time next_draw_;
  LiveBlock block_;
};

}  // namespace crashdb
