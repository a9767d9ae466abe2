#include "schema/connection.h"

#include <algorithm>
#include <cstdlib>
#include <pqxx/pqxx>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "support/text.h"

namespace crashdb {

struct QueryResult {
  pqxx::result rows;
};

struct Connection::Session {
  explicit Session(const std::string& connection_string) : connection(connection_string) {
#if PQXX_VERSION_MAJOR < 7
    // It would reconnect unasked, and run the rest of a transaction outside of it.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    connection.inhibit_reactivation(true);
#pragma GCC diagnostic pop
#endif
  }

  pqxx::result Run(const std::string& sql, absl::Span<const Param> params) {
    if (params.empty()) return work.exec(sql);
    std::vector<const char*> values;
    for (const Param& param : params)
      values.push_back(param.text() ? param.text()->c_str() : nullptr);
#if PQXX_VERSION_MAJOR < 7
    return work.exec_params(sql, pqxx::prepare::make_dynamic_params(values));
#else
    pqxx::params list;
    list.append_multi(values);
#if PQXX_VERSION_MAJOR == 7 && PQXX_VERSION_MINOR < 10
    return work.exec_params(sql, list);
#else
    return work.exec(sql, list);
#endif
#endif
  }

  pqxx::connection connection;
  pqxx::nontransaction work{connection};
};

namespace {

// Results are parsed as text, so their style is fixed. Compiling a plan takes longer than any of
// our queries runs.
constexpr absl::string_view kSessionSettings = R"sql(
    SET timezone = 'UTC'; SET datestyle = 'ISO'; SET bytea_output = 'hex';
    SET jit = off; SET work_mem = '64MB'; SET random_page_cost = 1.1)sql";

// The first line of libpq's message.
std::string Summary(const std::exception& error) {
  absl::string_view text = error.what();
  text = text.substr(0, text.find('\n'));
  for (const char* severity : {"ERROR:", "FATAL:", "PANIC:"}) absl::ConsumePrefix(&text, severity);
  return std::string(absl::StripAsciiWhitespace(text));
}

absl::Status Translate(const std::exception& error, bool connected) {
  const auto* refusal = dynamic_cast<const pqxx::sql_error*>(&error);
  const std::string state = refusal == nullptr ? "" : std::string(refusal->sqlstate());
  const std::string summary = Summary(error);
  if (state == "53100" || absl::StrContains(error.what(), "No space left on device")) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the database's disk is full (", summary, "); free some space and run the command again"));
  }
  if (!connected || dynamic_cast<const pqxx::broken_connection*>(&error) != nullptr ||
      absl::StartsWith(state, "08") || absl::StartsWith(state, "57P")) {
    return absl::UnavailableError(absl::StrCat("lost the database: ", summary));
  }
  // libpqxx 6 gives this exception no state.
  if (dynamic_cast<const pqxx::insufficient_privilege*>(&error) != nullptr || state == "25006") {
    return absl::PermissionDeniedError(
        absl::StrCat("the database refused: ", summary, "; use a role that has this right"));
  }
  if (state == "55P03") return absl::DeadlineExceededError(summary);
  return {state == "42P01" ? absl::StatusCode::kNotFound : absl::StatusCode::kInternal,
          absl::StrCat("database error: ", summary)};
}

}  // namespace

Param::Param(absl::string_view text) : text_(ValidUtf8(text)) {}

Param::Param(double number) : text_(absl::StrFormat("%.17g", number)) {}

Param::Param(absl::Time time) {
  if (time == absl::InfiniteFuture() || time == absl::InfinitePast()) {
    text_ = time == absl::InfiniteFuture() ? "infinity" : "-infinity";
  } else {
    text_ = absl::FormatTime("%E4Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
  }
}

Param::Param(Bytes bytes) : text_("\\x" + absl::BytesToHexString(bytes.data)) {}

Param::Param(const Array& array) : text_(absl::StrCat("{", array.elements_, "}")) {}

void Array::Add(const Param& element) {
  if (!elements_.empty()) elements_ += ',';
  if (!element.text()) {
    elements_ += "NULL";
    return;
  }
  elements_ += '"';
  for (const char c : *element.text()) {
    if (c == '"' || c == '\\') elements_ += '\\';
    elements_ += c;
  }
  elements_ += '"';
}

bool Row::IsNull(int column) const { return result_->rows[index_][column].is_null(); }

absl::string_view Row::View(int column) const {
  const auto field = result_->rows[index_][column];
  return {field.c_str(), field.size()};
}

int64_t Row::Int(int column) const {
  int64_t number = 0;
  return absl::SimpleAtoi(View(column), &number) ? number : 0;
}

absl::Time Row::Time(int column) const {
  absl::Time time;
  return absl::ParseTime("%Y-%m-%d %H:%M:%E*S%Ez", View(column), &time, nullptr) ? time
                                                                                 : absl::Time();
}

std::string Row::Blob(int column) const {
  const absl::string_view hex = absl::StripPrefix(View(column), "\\x");
  // Abseil's decoder for this has a different signature in each version that we build with.
  const auto digit = [](char c) { return (c & 0xf) + 9 * (c >> 6); };
  std::string bytes(hex.size() / 2, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(digit(hex[2 * i]) << 4 | digit(hex[2 * i + 1]));
  }
  return bytes;
}

std::optional<int64_t> Row::OptionalInt(int column) const {
  return IsNull(column) ? std::nullopt : std::optional(Int(column));
}

std::optional<absl::Time> Row::OptionalTime(int column) const {
  return IsNull(column) ? std::nullopt : std::optional(Time(column));
}

Rows::Rows(std::shared_ptr<const QueryResult> result) : result_(std::move(result)) {}

int Rows::size() const { return result_ ? static_cast<int>(result_->rows.size()) : 0; }

std::vector<int64_t> Rows::Ints() const {
  std::vector<int64_t> column;
  for (const Row row : *this) column.push_back(row.Int(0));
  return column;
}

std::vector<std::string> Rows::Texts() const {
  std::vector<std::string> column;
  for (const Row row : *this) column.push_back(row.Text(0));
  return column;
}

absl::StatusOr<Connection> Connection::Open(const Address& address) {
  Address settings = address;
  settings["client_encoding"] = "UTF8";
  settings.emplace("fallback_application_name", "crashdb");
  // By default, a server that has vanished from the network is awaited for hours.
  if (std::getenv("PGCONNECT_TIMEOUT") == nullptr) settings.emplace("connect_timeout", "10");
  settings.emplace("keepalives_idle", "30");
  settings.emplace("keepalives_interval", "10");
  settings.emplace("tcp_user_timeout", "60000");
  // libpqxx 8 drops an empty value, which lets PGHOSTADDR through. A list of two empty ones stays.
  if (const auto empty = settings.find("hostaddr");
      empty != settings.end() && empty->second.empty() && std::getenv("PGHOSTADDR") != nullptr) {
    empty->second = ",";
    settings["host"] += "," + settings["host"];
  }
  try {
    Connection connection(std::make_unique<Session>(ConnectionString(settings)));
    RETURN_IF_ERROR(connection.Execute(kSessionSettings));
    return connection;
  } catch (const std::exception& error) {
    return absl::UnavailableError(Summary(error));
  }
}

Connection::Connection(std::unique_ptr<Session> session) : session_(std::move(session)) {}
Connection::Connection(Connection&& other) noexcept = default;
Connection& Connection::operator=(Connection&& other) noexcept = default;
Connection::~Connection() = default;

absl::StatusOr<Rows> Connection::Query(absl::string_view sql, absl::Span<const Param> params) {
  try {
    return Rows(
        std::make_shared<QueryResult>(QueryResult{session_->Run(std::string(sql), params)}));
  } catch (const std::exception& error) {
    return Translate(error, session_->connection.is_open());
  }
}

absl::StatusOr<int64_t> Connection::QueryInt(absl::string_view sql,
                                             absl::Span<const Param> params) {
  ASSIGN_OR_RETURN(const Rows rows, Query(sql, params));
  return rows.empty() ? 0 : rows[0].Int(0);
}

absl::Status Connection::Execute(absl::string_view sql, absl::Span<const Param> params) {
  return Query(sql, params).status();
}

}  // namespace crashdb
