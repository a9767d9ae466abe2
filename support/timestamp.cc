#include "support/timestamp.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace crashdb {
namespace {

std::optional<absl::Duration> ParseAge(absl::string_view text) {
  if (text == "NOW") return absl::ZeroDuration();
  if (text == "YESTERDAY") return absl::Hours(24);
  absl::ConsumeSuffix(&text, " AGO");
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  double count = 0;
  if (!absl::SimpleAtod(text.substr(0, digits), &count)) return std::nullopt;
  absl::string_view unit = absl::StripAsciiWhitespace(text.substr(digits));
  if (unit.size() > 1) absl::ConsumeSuffix(&unit, "S");
  // In this order, "m" is minutes and "mo" months.
  const std::pair<absl::string_view, absl::Duration> units[] = {
      {"SECOND", absl::Seconds(1)},   {"MINUTE", absl::Minutes(1)},
      {"HOUR", absl::Hours(1)},       {"DAY", absl::Hours(24)},
      {"WEEK", absl::Hours(24 * 7)},  {"MONTH", absl::Hours(24 * 30)},
      {"YEAR", absl::Hours(24 * 365)}};
  for (const auto& [name, length] : units) {
    if (!unit.empty() && absl::StartsWith(name, unit)) return count * length;
  }
  return std::nullopt;
}

std::optional<absl::Time> ParseDate(absl::string_view text) {
  absl::ConsumeSuffix(&text, " UTC");
  for (const char* date : {"%E4Y-%m-%d", "%E4Y/%m/%d", "%E4Y.%m.%d", "%d %b %E4Y", "%d-%b-%E4Y",
                           "%b %d, %E4Y", "%b %d %E4Y"}) {
    for (const char* clock : {"", "T%H:%M:%E*S", " %H:%M:%E*S", "T%H:%M", " %H:%M"}) {
      for (const char* zone : {"", " %Ez"}) {
        absl::Time time;
        if (absl::ParseTime(absl::StrCat(date, clock, zone), text, &time, nullptr)) return time;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<absl::Time> ParseTimestamp(absl::string_view text, absl::Time now) {
  const std::string upper = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(text));
  if (upper == "TODAY") {
    return absl::FromCivil(absl::ToCivilDay(now, absl::UTCTimeZone()), absl::UTCTimeZone());
  }
  if (const auto age = ParseAge(upper)) return now - *age;
  if (const auto time = ParseDate(upper)) return *time;
  return absl::InvalidArgumentError(
      absl::StrCat("'", text, "' is not a clear time; put the year first, as in 2026-03-02 or ",
                   "2026-03-02T14:30:00Z, or give an age such as 7d"));
}

std::string FormatTimestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

}  // namespace crashdb
