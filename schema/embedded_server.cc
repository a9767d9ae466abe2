#include "schema/embedded_server.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "schema/programs.h"
#include "support/pattern.h"

namespace crashdb {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajorVersion = 13;
constexpr int kMaxStarts = 3;
constexpr absl::Duration kPatience = absl::Minutes(3);  // Recovery after a crash can be slow.
constexpr absl::Duration kPollInterval = absl::Milliseconds(10);
constexpr uintmax_t kNearlyFullBytes = 64 << 20;

constexpr const char* kServerSettings[] = {
    "--listen_addresses=",
    "--port=5432",
    "--unix_socket_permissions=0700",
    // /dev/shm is small in containers, and is emptied when its user logs out.
    "--dynamic_shared_memory_type=mmap",
    "--wal_level=minimal",
    "--max_wal_senders=0",
    "--log_min_error_statement=panic",
};

absl::Status FolderError(const std::string& folder, const std::error_code& error) {
  return absl::FailedPreconditionError(absl::StrCat("cannot use the database folder ", folder, ": ",
                                                    error.message(), "; name another with --db"));
}

std::error_code LastError() { return {errno, std::generic_category()}; }

// Also for a folder that root has copied or unpacked.
std::error_code GiveTree(const std::string& top, uid_t uid, gid_t gid) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(top, error), end; !error && entry != end;
       entry.increment(error)) {
    if (lchown(entry->path().c_str(), uid, gid) != 0 && errno != ENOENT) return LastError();
  }
  return error || lchown(top.c_str(), uid, gid) == 0 ? error : LastError();
}

}  // namespace

absl::StatusOr<EmbeddedServer> EmbeddedServer::Open(const std::string& folder,
                                                    absl::Duration idle) {
  EmbeddedServer server;
  server.folder_ = folder;
  server.idle_ = idle;
  server.uid_ = geteuid();
  server.gid_ = getegid();
  if (server.uid_ == 0) {  // PostgreSQL refuses to run as root.
    const passwd* account = getpwnam("postgres");
    if (account == nullptr) account = getpwnam("nobody");
    if (account == nullptr) {
      return absl::FailedPreconditionError(
          "as root, the embedded server needs an account named postgres; add one with useradd");
    }
    server.uid_ = account->pw_uid;
    server.gid_ = account->pw_gid;
  }
  RETURN_IF_ERROR(server.OpenHome());
  ASSIGN_OR_RETURN(server.lease_, server.OpenOwnFile("lease"));
  while (flock(server.lease_.get(), LOCK_SH) != 0) {
    if (errno != EINTR) return FolderError(folder, LastError());
  }
  futimens(server.lease_.get(), nullptr);
  return server;
}

bool EmbeddedServer::Exists(const std::string& folder) {
  return access((folder + "/server/data").c_str(), F_OK) == 0 || errno == EACCES;
}

absl::StatusOr<Connection> EmbeddedServer::Connect() {
  const absl::Time deadline = absl::Now() + kPatience;
  for (int starts = 0;; absl::SleepFor(kPollInterval)) {
    absl::StatusOr<Connection> connection = Connection::Open(address());
    if (connection.ok()) return connection;
    if (absl::Now() > deadline) {
      return WithContext(connection.status(),
                         absl::StrCat("the server does not answer; see ", Path("server.log")));
    }
    ASSIGN_OR_RETURN(const Descriptor running, TryLockRunning());
    if (!running.valid()) continue;
    if (++starts > kMaxStarts) return StartFailure();
    RETURN_IF_ERROR(Start(running));
  }
}

Address EmbeddedServer::address() const {
  std::error_code ignored;
  const std::string process = fs::read_symlink("/proc/self", ignored);
  // The empty and disabled settings override the PG* variables that are meant for other servers.
  return {{"host", absl::StrCat("/proc/", process, "/fd/", home_.get())},
          {"port", "5432"},
          {"user", "crashdb"},
          {"dbname", "postgres"},
          {"hostaddr", ""},
          {"options", " "},  // With libpqxx 8, an empty one lets PGOPTIONS through.
          {"sslmode", "disable"},
          {"gssencmode", "disable"},
          {"channel_binding", "disable"},
          {"target_session_attrs", "any"}};
}

absl::StatusOr<bool> EmbeddedServer::IsRunning() const {
  ASSIGN_OR_RETURN(const Descriptor running, TryLockRunning());
  return !running.valid();
}

absl::Status EmbeddedServer::Stop() {
  // A folder, since making one follows no link. The next starter removes it.
  if (mkdirat(home_.get(), kStopRequest, 0700) != 0 && errno != EEXIST) {
    return FolderError(folder_, LastError());
  }
  for (const absl::Time deadline = absl::Now() + kPatience; absl::Now() < deadline;
       absl::SleepFor(kPollInterval)) {
    ASSIGN_OR_RETURN(const bool running, IsRunning());
    if (!running || faccessat(home_.get(), kStopRequest, F_OK, 0) != 0) return absl::OkStatus();
  }
  return absl::DeadlineExceededError(
      absl::StrCat("the server does not stop; see ", Path("server.log")));
}

std::string EmbeddedServer::Path(absl::string_view name) const {
  return absl::StrCat(folder_, "/", name);
}

absl::StatusOr<Descriptor> EmbeddedServer::OpenOwnFile(absl::string_view name, int flags) const {
  return OpenFile(Path(name), O_RDWR | O_CREAT | O_NOFOLLOW | flags, 0600);
}

absl::Status EmbeddedServer::OpenHome() {
  const std::string home = Path("server");
  std::error_code error;
  if (fs::create_directories(folder_, error)) chmod(folder_.c_str(), 0700);
  if (error) return FolderError(folder_, error);
  if (mkdir(home.c_str(), 0700) != 0 && errno != EEXIST) return FolderError(folder_, LastError());

  home_ = Descriptor(open(home.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat info{};
  if (!home_.valid() || fstat(home_.get(), &info) != 0) return FolderError(folder_, LastError());
  if (info.st_uid != uid_ && info.st_uid != geteuid()) {
    return absl::PermissionDeniedError(
        absl::StrCat("the database folder ", folder_, " belongs to user ", info.st_uid,
                     "; run crashdb as that user, or name another folder with --db"));
  }
  if ((info.st_mode & 0077) != 0) fchmod(home_.get(), 0700);
  if (info.st_uid != uid_) error = GiveTree(home, uid_, gid_);
  return error ? FolderError(folder_, error) : absl::OkStatus();
}

absl::StatusOr<Descriptor> EmbeddedServer::TryLockRunning() const {
  ASSIGN_OR_RETURN(Descriptor running, OpenOwnFile("running"));
  if (flock(running.get(), LOCK_EX | LOCK_NB) != 0) running.Close();
  return running;
}

absl::StatusOr<std::string> EmbeddedServer::FindPrograms() const {
  int needed = 0;  // A data folder opens only with the major version that made it.
  const bool made =
      absl::SimpleAtoi(ReadFile(Path("server/data/PG_VERSION")).value_or(""), &needed);
  for (const Installation& found : FindInstallations("postgres")) {
    if (made ? found.major_version == needed : found.major_version >= kOldestMajorVersion) {
      return found.folder;
    }
  }
  return absl::FailedPreconditionError(
      made ? absl::StrCat("the database in ", folder_, " needs PostgreSQL ", needed,
                          ", which is not installed; install postgresql-", needed,
                          ", or name its folder of programs in CRASHDB_POSTGRES_BIN")
           : absl::StrCat("the embedded database needs the PostgreSQL server, version ",
                          kOldestMajorVersion,
                          " or later; install the postgresql package, name its folder of programs "
                          "in CRASHDB_POSTGRES_BIN, or give --db a postgresql:// URL"));
}

absl::Status EmbeddedServer::Start(const Descriptor& running) {
  ASSIGN_OR_RETURN(const std::string programs, FindPrograms());
  for (const char* stale : {kStopRequest, "data/postmaster.pid", ".s.PGSQL.5432.lock"}) {
    std::error_code ignored;
    fs::remove(Path("server/") + stale, ignored);
  }
  ASSIGN_OR_RETURN(const Descriptor log, OpenOwnFile("server.log", O_TRUNC | O_APPEND));
  Launch launch = {
      .uid = uid_, .gid = gid_, .log = log.get(), .home = home_.get(), .lock = running.get()};
  if (!Exists(folder_)) RETURN_IF_ERROR(Initialize(programs, launch));
  fchmodat(home_.get(), "data", 0700, 0);  // A copy may have lost the mode, which postgres demands.

  launch.argv = {programs + "/postgres", "-D", absl::StrCat(kLaunchHome, "/data"), "-k",
                 kLaunchHome};
  launch.argv.insert(launch.argv.end(), std::begin(kServerSettings), std::end(kServerSettings));
  ASSIGN_OR_RETURN(const Descriptor lease, OpenOwnFile("lease"));
  return StartSupervised(launch, lease.get(), idle_);
}

// The data folder gets its name only once it is whole.
absl::Status EmbeddedServer::Initialize(const std::string& programs, Launch launch) {
  std::error_code ignored;
  fs::remove_all(Path("server/new"), ignored);
  launch.argv = {programs + "/initdb", absl::StrCat("--pgdata=", kLaunchHome, "/new"),
                 "--username=crashdb", "--encoding=UTF8",
                 "--locale=C",         "--auth-local=trust",
                 "--auth-host=reject"};
  ASSIGN_OR_RETURN(const bool succeeded, RunToEnd(launch));
  if (!succeeded) return StartFailure();
  if (renameat(home_.get(), "new", home_.get(), "data") != 0 || fsync(home_.get()) != 0) {
    return FolderError(folder_, LastError());
  }
  return absl::OkStatus();
}

absl::Status EmbeddedServer::StartFailure() const {
  static const Pattern complaint(R"((?:FATAL|PANIC|error): +(.*))");
  const std::string log = ReadFile(Path("server.log")).value_or("");
  absl::string_view reason = "it ended at once";
  if (const auto match = complaint.Find(log)) {
    reason = (*match)[1];
  } else if (std::error_code ignored; fs::space(folder_, ignored).available < kNearlyFullBytes) {
    reason = "No space left on device";  // So it could not even write its complaint.
  }
  return absl::FailedPreconditionError(
      absl::StrCat("cannot start the database server: ", reason, "; see ", Path("server.log")));
}

}  // namespace crashdb
