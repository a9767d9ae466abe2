#include "bisect/lab/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "bisect/lab/files.h"
#include "signature/encoding.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

constexpr auto kKeepJournals = std::chrono::days(14);
// Its name also marks a folder as ours, since the root may be a folder of the user's.
constexpr absl::string_view kLockName = "/crashdb-bisect.lock";

// A run as the Encoder and Decoder can take it. Times are in microseconds, and -1 if unset.
struct Entry {
  RunRecord run;
  int64_t build_time = -1;
  int64_t run_time = -1;
  std::vector<std::pair<std::string, std::string>> traces_and_tests;
};

template <typename Coder>
void Fields(Coder& coder, Entry& entry) {
  coder.Field(entry.run.commit);
  coder.Field(entry.run.stage);
  coder.Field(entry.run.exit_status);
  coder.Field(entry.run.timed_out);
  coder.Field(entry.run.last_line);
  coder.Field(entry.run.log);
  coder.Field(entry.run.used_spare);
  coder.Field(entry.run.on_leftovers);
  coder.Field(entry.run.recheck);
  coder.Field(entry.run.second_attempt);
  coder.Field(entry.build_time);
  coder.Field(entry.run_time);
  coder.List(entry.traces_and_tests, [&](auto& crash) {
    coder.Field(crash.first);
    coder.Field(crash.second);
  });
}

std::string EncodeLine(const RunRecord& run) {
  Entry entry{.run = run};
  if (run.build_seconds) entry.build_time = static_cast<int64_t>(*run.build_seconds * 1e6);
  if (run.run_seconds) entry.run_time = static_cast<int64_t>(*run.run_seconds * 1e6);
  for (const SeenCrash& seen : run.crashes) {
    entry.traces_and_tests.emplace_back(EncodeTrace(seen.crash.trace), seen.crash.test);
  }
  Encoder encoder;
  Fields(encoder, entry);
  // The newline comes first, to end a line that was cut short.
  return "\n" + absl::Base64Escape(encoder.Take());
}

std::optional<RunRecord> DecodeLine(absl::string_view line, const Rules& rules) {
  std::string bytes;
  if (!absl::Base64Unescape(line, &bytes)) return std::nullopt;
  Entry entry;
  Decoder decoder(bytes);
  Fields(decoder, entry);
  if (!decoder.Succeeded()) return std::nullopt;
  if (entry.build_time >= 0) entry.run.build_seconds = static_cast<double>(entry.build_time) / 1e6;
  if (entry.run_time >= 0) entry.run.run_seconds = static_cast<double>(entry.run_time) / 1e6;
  for (const auto& [encoded, test] : entry.traces_and_tests) {
    const std::optional<Trace> trace = DecodeTrace(encoded);
    if (!trace) return std::nullopt;
    entry.run.crashes.push_back({{.trace = *trace, .test = test}, Sign(*trace, test, rules)});
  }
  return entry.run;
}

void Sweep(const std::string& root) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(root, error)) {
    const std::string folder = entry.path();
    const absl::StatusOr<Descriptor> lock = OpenFile(absl::StrCat(folder, kLockName), O_RDWR);
    if (!lock.ok() || flock(lock->get(), LOCK_EX | LOCK_NB) != 0) continue;
    const auto age =
        fs::file_time_type::clock::now() - fs::last_write_time(folder + "/logs", error);
    RemoveTree(!error && age > kKeepJournals ? folder : folder + "/trees");
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> Journal::Open(const std::string& root,
                                                       const std::string& key, const Rules& rules) {
  std::error_code error;
  fs::create_directories(root, error);
  // One sweep at a time, or another's could be taken for a bisection that is running.
  ASSIGN_OR_RETURN(const Descriptor root_lock, OpenFile(root, O_RDONLY | O_DIRECTORY));
  flock(root_lock.get(), LOCK_EX);
  Sweep(root);

  const std::string folder = fs::canonical(root, error) / key;
  mkdir(folder.c_str(), 0700);
  ASSIGN_OR_RETURN(Descriptor lock, OpenFile(absl::StrCat(folder, kLockName), O_RDWR | O_CREAT));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::FailedPreconditionError(
        "the same bisection is already running; wait for it to end");
  }
  std::unique_ptr<Journal> journal(new Journal(folder, std::move(lock)));
  const std::string lines = ReadFile(folder + "/journal").value_or("");
  for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    if (std::optional<RunRecord> run = DecodeLine(line, rules)) {
      journal->runs_.push_back(*std::move(run));
    }
  }
  if (journal->runs_.empty()) RemoveTree(journal->LogFolder());
  fs::create_directories(journal->LogFolder(), error);
  ASSIGN_OR_RETURN(journal->file_, OpenFile(folder + "/journal", O_WRONLY | O_CREAT | O_APPEND));
  return journal;
}

Journal::~Journal() { RemoveTree(TreesFolder()); }

absl::Status Journal::Append(RunRecord run) {
  const std::scoped_lock lock(appending_);
  // A failed checkout is most often the network's or the disk's fault, and is worth another try.
  if (run.stage != RunRecord::kCheckoutFailed) {
    RETURN_IF_ERROR(WithContext(WriteAll(file_.get(), EncodeLine(run)), folder_ + "/journal"));
  }
  runs_.push_back(std::move(run));
  return absl::OkStatus();
}

void Journal::Finish() { unlink((folder_ + "/journal").c_str()); }

}  // namespace crashdb
