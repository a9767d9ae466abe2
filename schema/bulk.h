// What the writers of many rows share.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "schema/connection.h"

namespace crashdb {

// Rows for a statement that reads them with unnest($1::int[], $2::text[], ...).
class Columns {
 public:
  void AddRow(std::initializer_list<Param> values);

  // These skip the statement if there are no rows.
  absl::Status Execute(Connection& db, absl::string_view sql) const;
  absl::StatusOr<Rows> Query(Connection& db, absl::string_view sql) const;

 private:
  std::vector<Array> arrays_;
};

// The id after the highest in `table`. It is free for as long as the write lock is held.
absl::StatusOr<int64_t> NextId(Connection& db, absl::string_view table);

// Has the rest of the transaction find rows by index, so that its cost follows the number of rows
// that it names. A table that grows quickly has stale statistics, with which the planner would read
// all of it for every batch.
absl::Status PreferIndexLookups(Connection& db);

}  // namespace crashdb
