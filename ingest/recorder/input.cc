#include "ingest/recorder/input.h"

#include <fcntl.h>

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "ingest/source/decode.h"
#include "signature/redact.h"
#include "support/file.h"
#include "support/text.h"
#include "support/timestamp.h"

namespace crashdb {
namespace {

// Names are indexed, and PostgreSQL limits an index entry to about 2,700 bytes.
constexpr size_t kMaxValueSize = 2000;

absl::Status Mistake(absl::string_view wanted, absl::string_view value) {
  return absl::InvalidArgumentError(
      absl::StrCat("takes ", wanted, ", not '", Shortened(Redact(value), 60), "'"));
}

absl::StatusOr<Outcome> ParseOutcome(absl::string_view text) {
  // The other words are those of GitHub's job.status and GitLab's CI_JOB_STATUS.
  const std::string word = absl::AsciiStrToLower(text);
  if (word == "passed" || word == "success") return Outcome::kPassed;
  if (word == "failed" || word == "failure" || word == "cancelled" || word == "canceled") {
    return Outcome::kFailed;
  }
  return Mistake("passed or failed", text);
}

std::optional<std::string> ValueText(const nlohmann::json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer()) return value.dump();
  // Data frames write 2 as 2.0 in a column that has gaps.
  constexpr double kLargestExact = 1LL << 53;
  const double number = value.is_number_float() ? value.get<double>() : NAN;
  if (number != std::trunc(number) || std::abs(number) >= kLargestExact) return std::nullopt;
  return absl::StrCat(static_cast<int64_t>(number));
}

absl::StatusOr<Input> ParseLine(absl::string_view line, const Given& defaults,
                                const ResolveCommit& resolve) {
  const auto object = nlohmann::json::parse(line.begin(), line.end(), nullptr, false);
  if (!object.is_object()) return absl::InvalidArgumentError("each line must be one JSON object");
  Input input = {.given = defaults};
  for (const auto& [name, value] : object.items()) {
    const std::string key = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
    if (value.is_null()) continue;
    const std::optional<std::string> text = ValueText(value);
    if (!text) {
      return absl::InvalidArgumentError(absl::StrCat(key, ": takes text or a whole number"));
    }
    if (key == "path") {
      input.path = *text;
    } else {
      RETURN_IF_ERROR(WithContext(SetGiven(input.given, key, *text, resolve), key));
    }
  }
  if (input.path.empty()) return absl::InvalidArgumentError("it has no \"path\"");
  return input;
}

absl::StatusOr<std::string> ReadText(const std::string& path) {
  ASSIGN_OR_RETURN(const Descriptor file, OpenFile(path == "-" ? "/dev/stdin" : path, O_RDONLY));
  std::string text;
  const auto append = [&](absl::string_view piece) {
    absl::StrAppend(&text, piece);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(WithContext(AsUtf8(StreamOfDescriptor(file.get()))->ForEachPiece(append), path));
  return text;
}

}  // namespace

absl::Status SetGiven(Given& given, absl::string_view key, absl::string_view value,
                      const ResolveCommit& resolve) {
  value = absl::StripAsciiWhitespace(value);
  if (value.empty()) return absl::OkStatus();  // As from a variable that a CI job did not set.
  if (value.size() > kMaxValueSize)
    return Mistake(absl::StrCat(kMaxValueSize, " bytes at most"), value);

  if (key == "attempt") {
    int32_t attempt = 0;
    if (!absl::SimpleAtoi(value, &attempt) || attempt < 1)
      return Mistake("a number from 1 up", value);
    given.attempt = attempt;
  } else if (key == "commit" || key == "base") {
    ASSIGN_OR_RETURN((key == "commit" ? given.commit : given.base), resolve(std::string(value)));
  } else if (key == "time") {
    ASSIGN_OR_RETURN(given.time, ParseTimestamp(value, absl::Now()));
  } else if (key == "outcome") {
    ASSIGN_OR_RETURN(given.outcome, ParseOutcome(value));
  } else if (key == "branch") {
    given.branch = Redact(absl::StripPrefix(value, "refs/heads/"));
  } else if (key == "run") {
    given.run = Redact(value);
  } else if (key == "job") {
    given.job = Redact(value);
  } else if (key == "workflow") {
    given.workflow = Redact(value);
  } else if (key == "url") {
    given.url = Redact(value);
  } else {
    return absl::InvalidArgumentError(
        absl::StrCat("no such key; there are path, ", absl::StrJoin(kGivenKeys, ", ")));
  }
  return absl::OkStatus();
}

absl::StatusOr<Manifest> ReadManifest(const std::string& path, const Given& defaults,
                                      const ResolveCommit& resolve) {
  ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(text), "[")) {
    return absl::FailedPreconditionError(absl::StrCat(
        path,
        " is a JSON array, and a manifest has one object on each line; jq -c '.[]' makes one"));
  }
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  Manifest manifest;
  int64_t number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    absl::StatusOr<Input> input = ParseLine(line, defaults, resolve);
    if (input.ok()) {
      input->path = folder / input->path;
      manifest.inputs.push_back(*std::move(input));
    } else {
      manifest.errors.push_back(
          absl::StrCat(path, ":", number, ": line left out: ", input.status().message()));
    }
  }
  return manifest;
}

}  // namespace crashdb
