// Every literal that makes a line worth a closer look, gathered from the tables of formats.
#pragma once

#include <memory>
#include <vector>

#include "ingest/scanner/format.h"
#include "signature/rules.h"
#include "support/sieve.h"

namespace crashdb {

// What a literal calls for. Exactly one of the pointers is set.
struct Trigger {
  Reach reach = Reach::kReport;
  const Header* header = nullptr;
  const Syntax* syntax = nullptr;
  const Reader* reader = nullptr;
};

class Triggers {
 public:
  // The built-in formats and the project's own crash patterns.
  static std::shared_ptr<const Triggers> For(const Rules& rules);
  explicit Triggers(const Rules& rules);

  const Sieve& sieve() const { return *sieve_; }
  // By the sieve's index of the literal, which is also the order of precedence.
  const Trigger& operator[](int literal) const { return triggers_[literal]; }

 private:
  std::vector<Header> project_headers_;
  std::vector<Trigger> triggers_;
  std::unique_ptr<Sieve> sieve_;
};

}  // namespace crashdb
