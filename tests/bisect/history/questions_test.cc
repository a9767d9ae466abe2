// Listing, showing and reporting issues, through the command line.
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "tests/bisect/history/project.h"

namespace crashdb {
namespace {

std::string PythonLog(const std::string& function, const std::string& message) {
  return "Traceback (most recent call last):\n  File \"/ci/app.py\", line 3, in " + function +
         "\n    send()\nValueError: " + message + "\n";
}

class Questions : public ProjectTest {
 protected:
  // Issue 1 fails on main, issue 2 more often but in a pull request, and issue 3 is the newest.
  void SetUp() override {
    AddCommits(3);
    AddRun(1, "[ RUN      ] Cache.Evicts\n" +
                  SanitizerLog({"cache::evict", "cache::put", "deep::caller"}));
    AddRun(2, SanitizerLog({"cache::evict", "cache::put", "deep::caller"}),
           {{"time", HoursAgo(30)}});
    for (int i = 0; i < 3; ++i) {
      AddRun(2, BugLog(2), {{"job", "linux_asan"}, {"branch", "topic"}, {"base", Hash(0)}});
    }
    AddRun(2, PythonLog("upload", "größe 100% wrong"), {{"job", "mac"}, {"time", HoursAgo(1)}});
    Ingest();
  }

  Json Ids(Words options) {
    options.insert(options.begin(), "issues");
    return Column(options, "id");
  }
};

TEST_F(Questions, IssuesFilterAndSort) {
  const std::pair<Words, Json> cases[] = {
      {{}, {1, 3, 2}},
      {{"--sort", "runs"}, {2, 1, 3}},
      {{"--sort", "count", "--limit", "1"}, {2}},
      {{"--sort", "last-seen"}, {3, 1, 2}},
      {{"--sort", "id"}, {1, 2, 3}},
      {{"--kind", "Exception"}, {3}},
      {{"--job", "LINUX"}, {1}},
      {{"--job", "linux*", "--limit", "5"}, {1, 2}},
      {{"--job", "lin_x"}, Json::array()},
      {{"--job", "mac", "--branch", "topic"}, Json::array()},
      {{"--branch", "topic"}, {2}},
      {{"--test", "Cache.Evicts"}, {1}},
      {{"--test", "evicts"}, {1}},
      {{"--since", "2d"}, {1, 3}},
      {{"--new-since", "2d"}, {3}},
      {{"--search", "Deep::Caller"}, {1}},
      {{"--search", "größe 100%"}, {3}},
      {{"--search", "'; --"}, Json::array()},
  };
  for (const auto& [options, ids] : cases) EXPECT_EQ(Ids(options), ids) << Json(options);
  for (const char* option : {"--status", "--kind", "--sort", "--since", "--limit"}) {
    Lines({"issues", option, "nonesuch"}, 2);
  }
}

TEST_F(Questions, AnIssueIsNamedByIdSignatureOrLog) {
  const Json issue = Only({"show", "2"});
  EXPECT_EQ(issue["jobs"], Json::parse(R"([{"name": "linux_asan", "count": 3}])"));
  EXPECT_EQ(issue["first_seen"]["on_main_line"], false);
  EXPECT_EQ(Only({"show", issue["signatures"][0].get<std::string>().substr(0, 8)})["id"], 2);
  EXPECT_EQ(Column({"show", scratch_.Write("a.log", BugLog(2) + BugLog(9))}, "id", 3), Json({2}));
  Lines({"first-seen", scratch_.Write("b.log", kPassed)}, 3);
  Lines({"show", "99"}, 1);
  Lines({"show", "missing.log"}, 1);
  EXPECT_EQ(Only({"show", "1"})["tests"][0]["name"], "Cache.Evicts");
  EXPECT_EQ(Column({"crashes", "--issue", "1"}, "commit"), Json({Hash(2), Hash(1)}));
  EXPECT_EQ(Column({"crashes", "--limit", "2"}, "issue"), Json({3, 2}));
}

TEST_F(Questions, AllWorkWithoutWriting) {
  ASSERT_TRUE(scratch_.connection()
                  .Execute("DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET "
                           "default_transaction_read_only = on', "
                           "current_database()); END $$")
                  .ok());
  const std::string log = scratch_.Path("logs/1");
  for (const Words& command :
       std::vector<Words>{{"issues", "--status", "regressed", "--job", "mac"},
                          {"show", log},
                          {"first-seen", "1"},
                          {"crashes"},
                          {"check", log, "--base", "main"},
                          {"report"},
                          {"report", "--html", scratch_.Path("page.html")}}) {
    Lines(command);
  }
  Lines({"ignore", "1"}, 1);
}

TEST_F(Questions, TablesFitAndOnlyATerminalGetsColour) {
  for (const size_t width : {50, 80, 100}) {
    ProcessOptions command = scratch_.Command({"issues"});
    command.env["COLUMNS"] = std::to_string(width);
    const std::string table = RunProcess(command)->out;
    EXPECT_TRUE(absl::StrContains(table, "use-after")) << table;
    for (const absl::string_view line : absl::StrSplit(table, '\n')) {
      EXPECT_LE(std::ranges::count_if(line, [](char c) { return (c & 0xc0) != 0x80; }), width);
      EXPECT_FALSE(absl::StrContains(line, '\033'));
    }
  }
  for (const std::string no_colour : {"", "1"}) {
    ProcessOptions command = scratch_.Command({"issues"});
    command.argv = {"script", "-qec", ShellJoin(command.argv), "/dev/null"};
    command.env["TERM"] = "xterm";
    command.env["NO_COLOR"] = no_colour;
    EXPECT_EQ(absl::StrContains(RunProcess(command)->out, "\033["), no_colour.empty());
  }
}

using Digest = ProjectTest;

TEST_F(Digest, FilesEachIssueUnderItsTopic) {
  AddCommits(2);
  EXPECT_TRUE(absl::StrContains(scratch_.Run({"report"}).out, "Nothing new"));
  // 1 is fixed, 2 is rare, 3 is steady, 4 is ignored and 5 is going.
  AddRun(0, BugLog(1) + BugLog(2) + BugLog(3) + BugLog(4) + BugLog(5), {{"time", HoursAgo(60)}});
  for (int i = 0; i < 20; ++i) AddRun(0, BugLog(3) + BugLog(5), {{"time", HoursAgo(50)}});
  for (int i = 0; i < 9; ++i) AddRun(0, BugLog(7), {{"time", HoursAgo(50)}, {"job", "weekly"}});
  Ingest();
  Lines({"resolve", "1"});
  Lines({"ignore", "4"});
  for (int i = 0; i < 6; ++i) {
    AddRun(1, BugLog(1) + BugLog(2) + BugLog(3) + BugLog(4) + BugLog(6), {{"time", HoursAgo(2)}});
  }
  Ingest();
  EXPECT_EQ(Column({"report"}, "topic"), Json({"regressed", "new", "rising", "worst", "quiet"}));
  EXPECT_EQ(Column({"report"}, "id"), Json({1, 7, 2, 3, 5}));
}

TEST_F(Digest, KeepsLogTextInCodeAndFitsAComment) {
  AddCommits(1);
  const std::string hostile = "`@team` <b>#1</b> [x](y)";
  for (int i = 0; i < 300; ++i) {
    AddRun(0, BugLog(i),
           {{"time", HoursAgo(1)},
            {"job", hostile + std::string(900, 'j')},
            {"url", i % 2 == 0 ? "https://ci.example/a)@team<b>" : "javascript:void(0)"}});
  }
  Ingest();
  const std::string digest = scratch_.Run({"report"}).out;
  EXPECT_LT(digest.size(), 65'536 / 5) << "each of five topics may be this long";
  EXPECT_TRUE(absl::StrContains(digest, "- and 290 more"));
  EXPECT_TRUE(absl::StrContains(digest, "(https://ci.example/a%29%40team%3Cb%3E)"));
  const Words pieces = absl::StrSplit(digest, '`');
  for (size_t i = 0; i < pieces.size(); i += 2) {
    for (const char* markup : {"@", "<", "#1", "[x]", "javascript"}) {
      EXPECT_FALSE(absl::StrContains(pieces[i], markup)) << pieces[i];
    }
  }
}

}  // namespace
}  // namespace crashdb
