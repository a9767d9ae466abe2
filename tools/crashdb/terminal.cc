#include "tools/crashdb/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "support/environment.h"
#include "tools/crashdb/output.h"

namespace crashdb {
namespace {

constexpr int kUnlimited = std::numeric_limits<int>::max();
constexpr int kColumnGap = 2;

bool IsTerminal(int fd) { return isatty(fd) == 1 && EnvironmentVariable("TERM") != "dumb"; }

int ScreenWidth(int fd) {
  int columns = 0;
  if (absl::SimpleAtoi(EnvironmentVariable("COLUMNS"), &columns) && columns > 0) return columns;
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUnlimited;
}

std::string OneLine(absl::string_view text) {
  std::string line = Printable(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

struct Extent {
  size_t bytes = 0;
  int columns = 0;
};

// The longest start of the printable `line` that fits in `limit` columns.
Extent Measure(absl::string_view line, int limit = kUnlimited) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  Extent extent;
  while (extent.bytes < line.size()) {
    wchar_t character = L'?';
    const int size = std::mbtowc(&character, &line[extent.bytes], line.size() - extent.bytes);
    const int columns = std::abs(wcwidth(character));
    if (extent.columns + columns > limit) break;
    extent.bytes += std::max(size, 1);
    extent.columns += columns;
  }
  uselocale(previous);
  return extent;
}

}  // namespace

std::string Styled(absl::string_view text, Style style) {
  static const bool coloured = IsTerminal(STDOUT_FILENO) && EnvironmentVariable("NO_COLOR").empty();
  constexpr int kCodes[] = {0, 1, 2, 31, 32, 33, 36};
  if (!coloured || style == Style::kPlain) return Printable(text);
  return absl::StrCat("\033[", kCodes[static_cast<int>(style)], "m", Printable(text), "\033[0m");
}

std::string Fitted(absl::string_view text, int columns) {
  std::string line = OneLine(text);
  if (Measure(line, columns).bytes == line.size()) return line;
  return absl::StrCat(line.substr(0, Measure(line, columns - 1).bytes), "…");
}

std::string Sparkline(absl::Span<const double> values) {
  constexpr absl::string_view kBlocks[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double highest = values.empty() ? 0 : *std::ranges::max_element(values);
  std::string line;
  for (const double value : values) {
    absl::StrAppend(&line, kBlocks[value > 0 ? std::lround(std::ceil(value / highest * 8)) : 0]);
  }
  return line;
}

std::string Grouped(int64_t number) {
  if (number < 1000) return absl::StrCat(number);
  return absl::StrFormat("%s,%03d", Grouped(number / 1000), number % 1000);
}

std::string Counted(int64_t number, absl::string_view noun) {
  const bool hissing = absl::EndsWith(noun, "sh") || absl::EndsWith(noun, "ch");
  return absl::StrCat(Grouped(number), " ", noun, number == 1 ? "" : hissing ? "es" : "s");
}

std::string RoughDuration(absl::Duration duration) {
  if (duration < absl::Seconds(100)) return absl::StrCat(absl::ToInt64Seconds(duration), " s");
  if (duration < absl::Minutes(100)) return absl::StrCat(absl::ToInt64Minutes(duration), " min");
  if (duration < absl::Hours(48)) return absl::StrCat(absl::ToInt64Hours(duration), " h");
  return Counted(duration / absl::Hours(24), "day");
}

std::string Ago(absl::Time time, absl::Time now) {
  if (time > now + absl::Minutes(1)) return "in " + RoughDuration(time - now);
  return time > now - absl::Minutes(1) ? "just now" : RoughDuration(now - time) + " ago";
}

std::string Percent(double share) {
  if (share > 0 && share < 0.01) return "<1%";
  if (share > 0.99 && share < 1) return ">99%";
  return absl::StrFormat("%.0f%%", 100 * share);
}

Table::Table(std::vector<Column> columns, int indent)
    : columns_(std::move(columns)), indent_(indent) {
  std::vector<Cell> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back({column.heading, Style::kDim});
  if (std::ranges::any_of(headings, [](const Cell& cell) { return !cell.text.empty(); })) {
    Add(std::move(headings));
  }
}

void Table::Add(std::vector<Cell> row) {
  for (Cell& cell : row) cell.text = OneLine(cell.text);
  rows_.push_back(std::move(row));
}

// A column that is left out has the width 0.
std::vector<int> Table::Widths() const {
  std::vector<int> widths(columns_.size());
  for (const std::vector<Cell>& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], Measure(row[i].text).columns);
    }
  }
  const int screen = ScreenWidth(STDOUT_FILENO);
  const auto too_wide = [&] {
    int total = indent_ - kColumnGap;
    for (const int width : widths) total += width > 0 ? width + kColumnGap : 0;
    return total > screen;
  };
  const auto cut_down_to = [&](int narrowest) {
    while (too_wide()) {
      int* widest = &narrowest;
      for (size_t i = 0; i < widths.size(); ++i) {
        if (columns_[i].fit == kElastic && widths[i] > *widest) widest = &widths[i];
      }
      if (widest == &narrowest) return;
      --*widest;
    }
  };
  constexpr int kComfortable = 40;
  constexpr int kNarrowest = 8;
  const std::vector<int> natural = widths;
  cut_down_to(kComfortable);
  for (size_t i = widths.size(); i-- > 0 && too_wide();) {
    if (columns_[i].fit == kOptional) widths[i] = 0;
  }
  for (size_t i = 0; i < widths.size(); ++i) {
    if (columns_[i].fit == kElastic) widths[i] = natural[i];
  }
  cut_down_to(kNarrowest);
  return widths;
}

std::string Table::Text() const {
  const std::vector<int> widths = Widths();
  std::string text;
  for (const std::vector<Cell>& row : rows_) {
    std::string line(indent_, ' ');
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string cell = Fitted(row[i].text, widths[i]);
      const int padding = widths[i] - Measure(cell).columns;
      const int before = columns_[i].fit == kNumber ? padding : 0;
      line.append(before, ' ').append(Styled(cell, row[i].style));
      line.append(padding - before + kColumnGap, ' ');
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

bool LiveBlock::Visible() { return IsTerminal(STDERR_FILENO); }

void LiveBlock::Draw(const std::vector<std::string>& lines) {
  if ((lines.empty() && height_ == 0) || !Visible()) return;
  // Up to the first line, and erase from there. No line may wrap, or the height would be wrong.
  std::string text = height_ > 0 ? absl::StrCat("\r\033[", height_, "A\033[J") : "";
  const int columns = ScreenWidth(STDERR_FILENO) - 1;
  for (const std::string& line : lines) absl::StrAppend(&text, Fitted(line, columns), "\n");
  height_ = lines.size();
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
}

ProgressBar::ProgressBar(std::string label, std::string unit)
    : label_(std::move(label)),
      unit_(std::move(unit)),
      start_(absl::Now()),
      next_draw_(start_ + absl::Milliseconds(500)) {}

std::string ProgressBar::Amount(double amount) const {
  if (!unit_.empty()) return absl::StrCat(Grouped(std::llround(amount)), " ", unit_);
  if (amount >= 1e9) return absl::StrFormat("%.1f GB", amount / 1e9);
  return absl::StrFormat("%.1f MB", amount / 1e6);
}

void ProgressBar::Update(uint64_t done, uint64_t total) {
  const absl::Time now = absl::Now();
  if (now < next_draw_) return;
  next_draw_ = now + absl::Milliseconds(100);
  const double rate = done / absl::ToDoubleSeconds(now - start_);
  std::string line = label_ + "  ";
  const bool bounded = done > 0 && done <= total;
  if (bounded) {
    constexpr uint64_t kCells = 20;
    for (uint64_t i = 0; i < kCells; ++i) line += i < done * kCells / total ? "█" : "░";
    absl::StrAppend(&line, " ", 100 * done / total, "%  ");
  }
  absl::StrAppend(&line, Amount(done), "  ", Amount(rate), "/s");
  if (bounded) {
    absl::StrAppend(&line, "  ", RoughDuration(absl::Seconds((total - done) / rate)), " left");
  }
  block_.Draw({line});
}

}  // namespace crashdb
