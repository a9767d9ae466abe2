// The database plays no part until the command has ended. The log is then ingested by a second
// crashdb under a time limit, so that no lock, outage or fault can hold up or fail the command.
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "ingest/recorder/spool.h"
#include "signature/redact.h"
#include "support/environment.h"
#include "support/pass_through.h"
#include "support/text.h"
#include "support/timestamp.h"
#include "tools/crashdb/checkout.h"
#include "tools/crashdb/database.h"
#include "tools/crashdb/output.h"
#include "tools/crashdb/run_flags.h"

namespace crashdb {
namespace {

constexpr absl::Duration kIngestTime = absl::Seconds(30);
constexpr uint64_t kSlowestBytesPerSecond = 20 << 20;
constexpr int kCrashSignals[] = {SIGSEGV, SIGBUS,  SIGABRT, SIGILL,
                                 SIGFPE,  SIGTRAP, SIGSYS,  SIGKILL};

std::string CommandLine(const Arguments& arguments) {
  return Shortened(Redact(ShellJoin(arguments.child())), kMaxJobSize);
}

std::string CurrentBranch(const Repository& repository) {
  const std::string head = ReadFile(repository.GitDir() + "/HEAD").value_or("");
  absl::string_view branch = absl::StripAsciiWhitespace(head);
  return std::string(absl::ConsumePrefix(&branch, "ref: refs/heads/") ? branch : "");
}

bool HasUncommittedChanges(const Repository& repository) {
  return !RunAndCapture(
              {.argv = {"git", "-C", repository.WorkTree(), "--no-optional-locks", "status",
                        "--porcelain", "-uno", "--ignore-submodules=untracked"}})
              .value_or("")
              .empty();
}

// The flags for ingest that are known before the command runs, which may move HEAD.
absl::StatusOr<std::vector<std::string>> IngestFlags(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Repository> repository, OpenRepository(arguments));
  ASSIGN_OR_RETURN(Given given, GivenByFlags(arguments, CommitResolver(repository.get())));
  if (repository && given.commit.empty()) {
    given.commit = repository->Resolve("HEAD").value_or("");
    if (given.branch.empty()) given.branch = CurrentBranch(*repository);
    // Otherwise somebody's unfinished edit would be blamed on the main line.
    if (given.base.empty() && HasUncommittedChanges(*repository)) {
      given.base = given.commit;
      Warn(
          "tracked files have changed, so this run counts as a pull request on HEAD; "
          "--commit HEAD counts it as HEAD's own");
    }
  }
  // So that a pass of one command says nothing of another's crashes.
  if (given.job.empty()) given.job = CommandLine(arguments);

  std::vector<std::string> flags;
  const auto add = [&](absl::string_view name, const std::string& value) {
    if (!value.empty()) flags.push_back(absl::StrCat(name, "=", value));
  };
  add("--run", given.run);
  add("--attempt", arguments.Text("--attempt"));
  add("--job", given.job);
  add("--commit", given.commit);
  add("--base", given.base);
  add("--branch", given.branch);
  add("--url", given.url);
  add("--time", FormatTimestamp(absl::Now()));
  add("--repo", arguments.Text("--repo"));
  add("--main", arguments.Text("--main"));
  return flags;
}

// With no shell in between, nothing else would say that the command died.
std::string DeathNotice(const Arguments& arguments, const PassedThrough& passed) {
  if (passed.interrupted || std::ranges::count(kCrashSignals, passed.result.signal) == 0) return "";
  return absl::StrCat("crashdb: line 1: ", passed.pid, " ", strsignal(passed.result.signal),
                      "      ", CommandLine(arguments), "\n");
}

absl::Status IngestInTime(const Arguments& arguments, std::vector<std::string> argv,
                          uint64_t size) {
  argv[0] = "/proc/self/exe";
  if (arguments.Has("--json")) argv.emplace_back("--json");
  ProcessOptions options = {.argv = std::move(argv),
                            .merge_stderr = true,
                            .timeout = kIngestTime + absl::Seconds(size / kSlowestBytesPerSecond),
                            .cancel = &SignalledLate()};
  if (arguments.Has("--db")) {
    ASSIGN_OR_RETURN(options.env["CRASHDB_DB"], DatabaseLocation(arguments));
  }
  ASSIGN_OR_RETURN(const ProcessResult result, RunProcess(options));
  std::fputs(result.out.c_str(), stderr);  // Stdout is the command's alone.
  if (result.ok()) return absl::OkStatus();
  return absl::UnavailableError(result.cancelled ? "it was interrupted"
                                                 : "it ended with " + DescribeEnding(result));
}

void IngestOrKeep(const Arguments& arguments, const Spool& spool, std::vector<std::string> argv) {
  argv.insert(argv.begin(), {"crashdb", "ingest", spool.path()});
  const absl::Status ingested = IngestInTime(arguments, argv, spool.size());
  if (ingested.ok()) return spool.Discard();
  if (const absl::Status kept = spool.Keep(); !kept.ok()) {
    Warn(absl::StrCat("the log may still hold secrets: ", kept.message()));
  }
  if (arguments.Has("--db")) argv.push_back("--db=" + Redact(arguments.Text("--db")));
  Warn(absl::StrCat("the log is kept, since its ingest did not finish (", ingested.message(),
                    "). To ingest it later:\n  ", ShellJoin(argv)));
}

absl::StatusOr<Exit> RunCommand(const Arguments& arguments) {
  ASSIGN_OR_RETURN(std::vector<std::string> flags, IngestFlags(arguments));
  absl::StatusOr<Spool> spool =
      Spool::Create(UserFolder("XDG_STATE_HOME", ".local/state").value_or(TemporaryFolder()));
  if (!spool.ok()) spool = Spool::Create(TemporaryFolder());
  const auto record = [&](absl::string_view output) {
    if (spool.ok()) spool->Append(output);
  };

  const absl::StatusOr<PassedThrough> passed = PassThrough(arguments.child(), record);
  if (!passed.ok()) {
    if (spool.ok()) spool->Discard();
    Warn(passed.status().message());
    return static_cast<Exit>(absl::IsNotFound(passed.status()) ? 127 : 126);  // As a shell does.
  }
  record(DeathNotice(arguments, *passed));
  const bool succeeded = passed->result.ok() && !passed->interrupted;
  flags.emplace_back(succeeded ? "--outcome=passed" : "--outcome=failed");

  if (const absl::Status recorded = spool.ok() ? spool->status() : spool.status(); recorded.ok()) {
    IngestOrKeep(arguments, *spool, std::move(flags));
  } else {
    if (spool.ok()) spool->Discard();
    Warn(absl::StrCat("this run is not recorded: ", recorded.message()));
  }
  return static_cast<Exit>(passed->result.exit_status);
}

const Registration kRun({
    .name = "run",
    .section = Section::kLogs,
    .summary = "Run a command, and ingest its output at the checkout's HEAD",
    .details =
        "Output, signals and the exit status pass through. The job is the command line unless\n"
        "--job names it. If the database cannot be reached, the log is kept for later.",
    .example = "crashdb run --job linux -- ctest --output-on-failure",
    .options = RunOptions(),
    .takes_child = true,
    .run = RunCommand,
});

}  // namespace
}  // namespace crashdb
