#include "schema/bulk.h"

#include "absl/strings/str_cat.h"

namespace crashdb {

void Columns::AddRow(std::initializer_list<Param> values) {
  arrays_.resize(values.size());
  auto array = arrays_.begin();
  for (const Param& value : values) (array++)->Add(value);
}

absl::Status Columns::Execute(Connection& db, absl::string_view sql) const {
  return Query(db, sql).status();
}

absl::StatusOr<Rows> Columns::Query(Connection& db, absl::string_view sql) const {
  if (arrays_.empty()) return Rows();
  return db.Query(sql, std::vector<Param>(arrays_.begin(), arrays_.end()));
}

absl::StatusOr<int64_t> NextId(Connection& db, absl::string_view table) {
  return db.QueryInt(absl::StrCat("SELECT coalesce(max(id), 0) + 1 FROM ", table));
}

absl::Status PreferIndexLookups(Connection& db) {
  return db.Execute(R"sql(
      SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off;
      SET LOCAL enable_mergejoin = off; SET LOCAL max_parallel_workers_per_gather = 0)sql");
}

}  // namespace crashdb
