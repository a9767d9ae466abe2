// A connection to PostgreSQL. libpqxx and its exceptions stop here.
//
//   ASSIGN_OR_RETURN(Rows rows, db.Query(
//       "SELECT id, title FROM issues WHERE id = ANY($1::int[])", {ids}));
//   for (Row row : rows) Print(row.Int(0), row.Text(1));
//
// Rows are loaded in bulk by passing one array for each column to unnest().
//
// This header is also compiled as C++17; build.cmake says why.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "schema/address.h"
#include "support/status.h"

namespace crashdb {

// Marks a parameter as bytea.
struct Bytes {
  absl::string_view data;
};

class Array;

// A value for $1, $2 and so on. Its conversions are implicit, so that a call
// can list its values in braces. Text that PostgreSQL would refuse (NUL, bad
// UTF-8) has those bytes replaced by U+FFFD.
// NOLINTBEGIN(google-explicit-constructor)
class Param {
 public:
  Param(std::nullopt_t /*null*/) {}
  Param(absl::string_view text);
  Param(const std::string& text) : Param(absl::string_view(text)) {}
  Param(const char* text) : Param(absl::string_view(text)) {}
  template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
  Param(T number) : text_(std::to_string(number)) {}
  Param(double number);
  Param(absl::Time time);
  Param(Bytes bytes);
  Param(const Array& array);
  template <typename T>
  Param(const std::optional<T>& value)
      : Param(value.has_value() ? Param(*value) : Param(std::nullopt)) {}
  template <typename T>
  Param(const std::vector<T>& values);

  // PostgreSQL's text form, or nothing for NULL.
  const std::optional<std::string>& text() const { return text_; }

 private:
  std::optional<std::string> text_;
};
// NOLINTEND(google-explicit-constructor)

// An array parameter, built one element at a time.
class Array {
 public:
  void Add(const Param& element);
  bool empty() const { return elements_.empty(); }

 private:
  friend class Param;
  std::string elements_;
};

template <typename T>
Param::Param(const std::vector<T>& values) {
  Array array;
  for (const T& value : values) array.Add(value);
  *this = Param(array);
}

struct QueryResult;

// One row, valid as long as its Rows. NULL reads as empty, zero or false.
class Row {
 public:
  Row(const QueryResult* result, int index) : result_(result), index_(index) {}

  bool IsNull(int column) const;
  absl::string_view View(int column) const;
  std::string Text(int column) const { return std::string(View(column)); }
  int64_t Int(int column) const;
  bool Bool(int column) const { return View(column) == "t"; }
  absl::Time Time(int column) const;
  std::string Blob(int column) const;  // A bytea column.

  std::optional<int64_t> OptionalInt(int column) const;
  std::optional<absl::Time> OptionalTime(int column) const;

 private:
  const QueryResult* result_;
  int index_;
};

// What a statement returned.
class Rows {
 public:
  struct Iterator {
    Row operator*() const { return {result, index}; }
    void operator++() { ++index; }
    bool operator!=(const Iterator& other) const { return index != other.index; }

    const QueryResult* result;
    int index;
  };

  Rows() = default;
  explicit Rows(std::shared_ptr<const QueryResult> result);

  int size() const;
  bool empty() const { return size() == 0; }
  Row operator[](int index) const { return {result_.get(), index}; }
  Iterator begin() const { return {result_.get(), 0}; }
  Iterator end() const { return {result_.get(), size()}; }

  // The first column of every row.
  std::vector<int64_t> Ints() const;
  std::vector<std::string> Texts() const;

 private:
  std::shared_ptr<const QueryResult> result_;
};

// For one thread at a time. Each statement commits by itself, except inside
// the functions of schema/transaction.h.
//
// Errors: Unavailable if the server cannot be reached or was lost, which may
// pass; PermissionDenied if the role may not do this; ResourceExhausted for a
// full disk; DeadlineExceeded for lock_timeout; NotFound for a missing table. None shows a
// password.
class Connection {
 public:
  // libpq's environment variables and ~/.pgpass supply what `address` leaves out.
  static absl::StatusOr<Connection> Open(const Address& address);

  Connection(Connection&& other) noexcept;
  Connection& operator=(Connection&& other) noexcept;
  ~Connection();

  absl::StatusOr<Rows> Query(absl::string_view sql, absl::Span<const Param> params = {});

  // For a statement that returns one number. No row reads as zero.
  absl::StatusOr<int64_t> QueryInt(absl::string_view sql, absl::Span<const Param> params = {});

  // Without parameters, `sql` may hold several statements.
  absl::Status Execute(absl::string_view sql, absl::Span<const Param> params = {});

 private:
  struct Session;
  explicit Connection(std::unique_ptr<Session> session);

  std::unique_ptr<Session> session_;
};

}  // namespace crashdb
