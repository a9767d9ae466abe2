#include "schema/connection.h"

#include <gtest/gtest.h>

#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "schema/transaction.h"
#include "support/text.h"
#include "tests/common/scratch_database.h"

namespace crashdb {
namespace {

TEST(Connection, ValuesComeBackAsTheyWentIn) {
  ScratchDatabase db;
  const absl::Time time = absl::FromUnixMicros(1'772'417'411'123'456);
  const Rows rows = db.connection()
                        .Query("SELECT $1::bigint, $2::bool, $3::float8, $4::timestamptz, $5::text",
                               {INT64_MIN, true, 0.1, time, std::optional<std::string>()})
                        .value();
  EXPECT_EQ(rows[0].Int(0), INT64_MIN);
  EXPECT_TRUE(rows[0].Bool(1));
  EXPECT_EQ(rows[0].Text(2), "0.1");
  EXPECT_EQ(rows[0].Time(3), time);
  EXPECT_TRUE(rows[0].IsNull(4));

  std::mt19937 random(1);
  std::vector<std::string> texts = {"", "NULL", "{a,\"b\"}\\", "'); DROP TABLE runs; --"};
  while (texts.size() < 500) {
    for (char& c : texts.emplace_back(random() % 20, ' ')) c = static_cast<char>(random());
  }
  Array blobs;
  for (const std::string& text : texts) blobs.Add(Bytes{text});
  const Rows echoed = db.connection()
                          .Query("SELECT * FROM unnest($1::text[], $2::bytea[])", {texts, blobs})
                          .value();
  ASSERT_EQ(echoed.size(), texts.size());
  for (int i = 0; i < echoed.size(); ++i) {
    EXPECT_EQ(echoed[i].Text(0), ValidUtf8(texts[i]));
    EXPECT_EQ(echoed[i].Blob(1), texts[i]);
  }
}

TEST(Connection, AFailedTransactionLeavesNothing) {
  ScratchDatabase scratch;
  Connection& db = scratch.connection();
  const auto add_test = [&] { return db.Execute("INSERT INTO tests VALUES (1, 'a')"); };
  EXPECT_FALSE(WithWriteLock(db, [&] {
                 EXPECT_TRUE(add_test().ok());
                 return add_test();
               }).ok());
  EXPECT_TRUE(absl::IsPermissionDenied(WithSnapshot(db, add_test)));

  // The rest of a transaction must not run on a new connection.
  EXPECT_TRUE(absl::IsUnavailable(WithWriteLock(db, [&] {
    db.Execute("SELECT pg_terminate_backend(pg_backend_pid())").IgnoreError();
    return add_test();
  })));
  EXPECT_TRUE(scratch.database().Retrying([&] { return db.Execute("SELECT 1"); }).ok());
  EXPECT_EQ(scratch.Count("SELECT count(*) FROM tests"), 0);
}

TEST(Address, NoMessageShowsAPassword) {
  const ScratchFolder folder;
  for (const char* password : {"hunter2", "hun@ter2", "hun/ter2", "12/hunter2", "hun%ter2"}) {
    const std::string url =
        absl::StrCat("postgresql://ci:", password, "@/crashes?host=", folder.path());
    const absl::Status status = Database::Open(url, Access::kRead).status();
    EXPECT_FALSE(status.ok());
    EXPECT_FALSE(absl::StrContains(status.message(), "hun")) << status;
    EXPECT_FALSE(absl::StrContains(status.message(), "ter2")) << status;
  }
  EXPECT_EQ(Describe(ParseUrl("postgres://ci:p%40ss@db.invalid:6543/crashes").value()),
            "postgresql://ci@db.invalid:6543/crashes");
}

}  // namespace
}  // namespace crashdb
