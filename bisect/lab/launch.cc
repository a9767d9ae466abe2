#include "bisect/lab/launch.h"

#include <unistd.h>

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "ingest/scanner/scanner.h"
#include "signature/redact.h"
#include "support/file.h"
#include "support/text.h"

namespace crashdb {
namespace {

// A launcher's exit status does not tell its own failure from the command's. So the command runs in
// a script that prints these around it, and a job that lacks the second never finished.
constexpr absl::string_view kStarted = "crashdb: job started\n";
constexpr absl::string_view kEnded = "\ncrashdb: job ended with ";

// Enough for srun to have the remote job cancelled.
constexpr absl::Duration kLauncherGrace = absl::Seconds(40);

// The start and the end of an output of any length.
class Transcript {
 public:
  void Add(absl::string_view bytes) {
    absl::StrAppend(&text_, bytes);
    if (text_.size() < 4 * kKept) return;
    text_.replace(kKept, text_.size() - (2 * kKept), "\n[output left out]\n");
  }

  const std::string& text() const { return text_; }

 private:
  static constexpr size_t kKept = 256 << 10;
  std::string text_;
};

std::string LastLine(absl::string_view text) {
  text = absl::StripTrailingAsciiWhitespace(text);
  return Shortened(Redact(absl::StripAsciiWhitespace(text.substr(text.find_last_of("\r\n") + 1))),
                   200);
}

// The script holds the folder and the environment, since not every launcher passes them on.
std::string JobScript(const Invocation& invocation) {
  std::string script = absl::StrCat("exec 2>&1\ncd ", ShellQuote(invocation.folder), " || exit\n");
  for (const auto& [name, value] : invocation.env) {
    absl::StrAppend(&script, value ? "export " : "unset ", name,
                    value ? "=" + ShellQuote(*value) : "", "\n");
  }
  absl::StrAppend(&script, "printf ", ShellQuote(kStarted), "\nenv -- ", ShellJoin(invocation.argv),
                  "\nprintf ", ShellQuote(absl::StrCat(kEnded, "%d\n")), " $?\n");
  return script;
}

// Turns the launcher's ending into the job's, and cuts `output` down to the job's own.
void UnwrapJob(absl::string_view& output, RunRecord& record) {
  const size_t started = output.find(kStarted);
  if (started != absl::string_view::npos) output.remove_prefix(started + kStarted.size());
  if (started != absl::string_view::npos && record.timed_out) return;
  const size_t ended = output.rfind(kEnded);
  if (ended != absl::string_view::npos && record.exit_status == 0) {
    const absl::string_view status = output.substr(ended + kEnded.size());
    output = output.substr(0, ended);
    if (absl::SimpleAtoi(status.substr(0, status.find('\n')), &record.exit_status)) return;
  }
  record.stage = RunRecord::kLauncherFailed;
}

}  // namespace

absl::Status Launch(const Invocation& invocation, const Reproducer& reproducer, RunRecord& record) {
  const bool remote = !reproducer.launcher.empty();
  Transcript output;
  Transcript launcher_said;
  std::optional<Scanner> scanner;
  if (!invocation.is_build) scanner.emplace(reproducer.rules);
  ProcessOptions process{
      .argv = invocation.argv,
      .cwd = invocation.folder,
      .env = invocation.env,
      .merge_stderr = !remote,
      // A build may leave a compiler's server running, to make the next one quicker.
      .end_leftovers = !invocation.is_build,
      .timeout = invocation.is_build ? reproducer.build_timeout : reproducer.timeout,
      .cancel = reproducer.cancel,
      .on_output = [&](OutputStream stream, absl::string_view bytes) {
        (stream == OutputStream::kStdout ? output : launcher_said).Add(bytes);
        if (scanner && stream == OutputStream::kStdout) scanner->Feed(bytes);
      }};
  const std::string script = invocation.log + ".sh";
  if (remote) {
    RETURN_IF_ERROR(WriteFile(script, JobScript(invocation)));
    process.argv = {"sh", "-c", absl::StrCat(reproducer.launcher, " sh ", ShellQuote(script))};
    process.cwd.clear();  // The launcher may be a script beside the user.
    process.timeout_starts_with_stdout = true;
    process.grace = kLauncherGrace;
  }
  const absl::StatusOr<ProcessResult> result = RunProcess(process);
  if (remote) unlink(script.c_str());
  if (!result.ok()) {
    record.stage = RunRecord::kCannotStart;
    record.last_line = LastLine(result.status().message());
    return absl::OkStatus();
  }
  // A shutdown may reach the command a moment before it reaches us.
  if (result->cancelled || (reproducer.cancel != nullptr && *reproducer.cancel)) {
    return absl::CancelledError("interrupted");
  }

  record.exit_status = result->exit_status;
  record.timed_out = result->timed_out;
  absl::string_view text = output.text();
  if (remote) UnwrapJob(text, record);
  const bool blame_launcher =
      record.stage == RunRecord::kLauncherFailed && !launcher_said.text().empty();
  record.last_line = LastLine(blame_launcher ? launcher_said.text() : text);
  if (scanner && record.stage == RunRecord::kRan) {
    for (Crash& crash : scanner->Finish().crashes) {
      Signing signing = Sign(crash.trace, crash.test, reproducer.rules);
      record.crashes.push_back({std::move(crash), std::move(signing)});
    }
  }
  record.log = invocation.log;
  return WriteFile(invocation.log, Redact(absl::StrCat(text, launcher_said.text())));
}

}  // namespace crashdb
