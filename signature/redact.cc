#include "signature/redact.h"

#include "absl/container/flat_hash_set.h"
#include "support/hash.h"
#include "support/pattern.h"
#include "support/text.h"

namespace crashdb {
namespace {

struct Secret {
  Pattern pattern;
  std::string replacement = R"(\1[redacted])";
};

}  // namespace

std::string Redact(absl::string_view text) {
  // Nearly all text holds no secret. This one small pattern says so, and the rest are not compiled.
  static const Pattern hint(
      R"((?i:(?:secret|token|pass(?:w(?:or)?d|phrase)?|pwd|credentials?|key)(?:_\w*)?(?:\\?["'=]|:? )|)"
      R"(key-|authoriz|cookie|bearer|sig(?:nature)?=|curl ))"
      R"(|://|gh[pousr]_|_pat_|gl\w+-|xox|AIza|ya29|pypi-|sk-|k_live|k_test_|hf_|npm_|bkua_|A[KS]IA|eyJ)");
  static const std::string name =
      R"((?i:(?:secret|token|passw(?:or)?d|passphrase|[_-]pass|[_-]pwd|credentials?|)"
      R"((?:api|access|account|private|secret|signing|ssh|deploy|auth)[_-]?key)(?:_\w*)?))";
  static const Secret secrets[] = {
      {R"((?s)(-BEGIN [A-Z ]*PRIVATE KEY-+).*?(?:-+END [A-Z ]*KEY-+|$))"},
      {R"((?i)((?:authorization|cookie)["']?: *["']?(?:bearer |basic |token )?)[^\s"']+)"},
      {R"((?i)(\bbearer )[\w.~+/=-]{12,})"},
      {R"((?i)((?:signature|[?&](?:sig|key))=)[^\s&"']+)"},
      {R"((\bcurl .*(?:-u|--user)[ =]["']?[^\s:]*:)[^\s"']+)"},
      {R"((://hooks\.slack\.com/services/)[\w/]+)"},
      // A password in a URL may hold an unescaped "@" or "/", but a port is no password.
      {R"(://(?:[^/\s]+|[^/\s:]*:\d*[^\d\s/][^\s@]*)@)", "://[redacted]@"},
      // NAME=value, "name": "value" and --name value; but not name::scope or name == other.
      {Pattern("(" + name + R"((?:\\?["'])?(?: ?= ?|: +)|)" + name + R"(\\?["']:))" +
               R"((?:\\?"[^"\n]*"|'[^'\n]*'|[^\s=:][^\s]*))")},
      {Pattern(R"((--[\w-]*)" + name + R"( +)[^\s-]\S*)")},
      {R"(\b(?:(?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|cbt)-|xox[a-z]-|AIza|ya29\.|pypi-|)"
       R"(dckr_pat_|sk-|[sr]k_(?:live|test)_)[\w-]{16,}|(?:hf|npm|bkua)_[A-Za-z0-9]{24,}|)"
       R"(A[KS]IA[A-Z0-9]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
       "[redacted]"},
  };
  std::string clean = ValidUtf8(text);
  if (!hint.FoundIn(clean)) return clean;
  for (const Secret& secret : secrets) secret.pattern.ReplaceAll(clean, secret.replacement);
  return clean;
}

void RedactName(std::string& name) {
  constexpr size_t kRemembered = 1 << 16;
  thread_local absl::flat_hash_set<uint64_t> clean;
  if (name.empty()) return;
  const uint64_t hash = Hash64Of(name);
  if (clean.contains(hash)) return;
  std::string redacted = Redact(name);
  if (clean.size() == kRemembered) clean.clear();
  if (redacted == name) clean.insert(hash);
  name = std::move(redacted);
}

}  // namespace crashdb
