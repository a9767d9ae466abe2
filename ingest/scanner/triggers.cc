#include "ingest/scanner/triggers.h"

#include <mutex>

#include "absl/strings/str_replace.h"
#include "ingest/scanner/formats/formats.h"
#include "signature/rule_set.h"

namespace crashdb {

std::shared_ptr<const Triggers> Triggers::For(const Rules& rules) {
  static std::mutex mutex;
  static std::pair<uint64_t, std::shared_ptr<const Triggers>> last;
  const std::lock_guard lock(mutex);
  if (!last.second || last.first != rules.set().id) {
    last = {rules.set().id, std::make_shared<Triggers>(rules)};
  }
  return last.second;
}

Triggers::Triggers(const Rules& rules) {
  for (const CrashRule& rule : rules.set().crashes) {
    project_headers_.push_back({Role::kCause, "project", {rule.trigger}, rule.pattern, rule.kind});
  }
  std::vector<std::string> literals;
  const auto add = [&](const std::vector<std::string>& own, const Trigger& trigger) {
    for (const std::string& literal : own) {
      // A log of JSON records is sifted before it is decoded.
      const std::string escaped = absl::StrReplaceAll(
          literal,
          {{"\"", "\\\""}, {"\t", "\\t"}, {"\n", "\""}, {"<", "\\u003c"}, {">", "\\u003e"}});
      literals.push_back(literal);
      if (escaped != literal && escaped.size() <= Sieve::kMaxLength) literals.push_back(escaped);
      triggers_.resize(literals.size(), trigger);
    }
  };
  const std::vector<Header>& own = project_headers_;
  for (const auto* table : {&TestHeaders(), &own, &CauseHeaders(), &SignalHeaders(), &EchoHeaders(),
                            &LabelHeaders(), &RunHeaders()}) {
    for (const Header& header : *table) add(header.triggers, {ReachOf(header), &header});
  }
  for (const Syntax& syntax : Syntaxes()) add(syntax.triggers, {.syntax = &syntax});
  for (const Reader& reader : Readers())
    add(reader.triggers, {.reach = reader.reach, .reader = &reader});
  sieve_ = std::make_unique<Sieve>(std::move(literals));
}

}  // namespace crashdb
