#include "signature/redact.h"

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace crashdb {
namespace {

TEST(Redact, RemovesSecretsByShapeAndByName) {
  const std::string secret = "Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7";
  for (const char* text : {
           "ghp_%",
           "github_pat_%",
           "glpat-%",
           "xoxb-%",
           "hf_%",
           "sk-%",
           "AKIA%",
           "eyJ%.%.%",
           "https://ci:%@example.org/x",
           "postgresql://ci:a/%@example.org/db",
           "https://example.org/x?a=1&X-Amz-Signature=%",
           "Authorization: Bearer %",
           "DEPLOY_TOKEN=%",
           "db_password: %",
           R"({"api_key": "a %"})",
           "login --password %",
           "AWS_SECRET_ACCESS_KEY = '%'",
           "curl -u ci:% example.org",
           "-----BEGIN RSA PRIVATE KEY-----\n%\n-----END RSA PRIVATE KEY-----",
       }) {
    const std::string redacted = Redact(absl::StrReplaceAll(text, {{"%", secret}}));
    EXPECT_THAT(redacted, testing::Not(testing::HasSubstr("Q7Q7"))) << text;
    EXPECT_THAT(redacted, testing::HasSubstr("[redacted]")) << text;
  }
}

TEST(Redact, LeavesCodeThatOnlySpeaksOfSecrets) {
  for (const char* text : {"lexer::Token::Next(int)", "Assertion `token == end' failed",
                           "https://example.org:8080/a", "KeyError: 'password'", "task-runner"}) {
    EXPECT_EQ(Redact(text), text);
  }
}

}  // namespace
}  // namespace crashdb
