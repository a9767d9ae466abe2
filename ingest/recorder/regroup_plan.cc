#include "ingest/recorder/regroup_plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"

namespace crashdb {
namespace {

// A set of signatures that will be one issue. Those that stay put are in the group that has their
// issue's number, which is not to say that it will get that id.
using Group = int64_t;

class Planner {
 public:
  Planner(const Grouping& before, const NewSignings& signings)
      : before_(before), signings_(signings) {
    for (const SignatureRow& row : before.signatures) old_signatures_[row.id] = &row;
    for (const StoredIssue& issue : before.issues) old_issues_[issue.row.id] = &issue;
    next_issue_ = before.issues.empty() ? 1 : before.issues.back().row.id + 1;
  }

  RegroupPlan Plan(absl::FunctionRef<void()> working) {
    GatherSignatures();
    FileSignatures(working);
    NameGroups();
    working();
    ListSignatureChanges();
    ListIssueChanges();
    ListTransfers();
    return std::move(plan_);
  }

 private:
  struct NewSignature {
    Signature hash;
    size_t first = 0;  // The usage whose fingerprint it has.
    Group group = 0;
    bool pinned = false;
    int64_t id = 0;
  };

  size_t usages() const { return before_.usages.size(); }
  const SignatureRow& Old(size_t usage) const {
    return *old_signatures_.at(before_.usages[usage].signature_id);
  }
  const NewSignings::Entry& Signed(size_t usage) const {
    return signings_.entries[signings_.entry_of_usage[usage]];
  }
  NewSignature& New(size_t usage) { return signatures_[signature_of_usage_[usage]]; }
  bool IsFirstOfOld(size_t usage) const {
    return before_.usages[usage].specimen == Old(usage).first;
  }

  // The pinned issue that each new signature belongs to. One that had it before comes first.
  absl::flat_hash_map<Signature, IssueId> PinnedOwners() const {
    absl::flat_hash_map<Signature, IssueId> owners;
    for (size_t usage = 0; usage < usages(); ++usage) {
      if (!Old(usage).pinned) continue;
      IssueId& owner = owners[Signed(usage).hash];
      if (owner == 0 || Signed(usage).hash == Old(usage).hash) owner = Old(usage).issue;
    }
    return owners;
  }

  void GatherSignatures() {
    const absl::flat_hash_map<Signature, IssueId> owners = PinnedOwners();
    absl::flat_hash_map<Signature, size_t> by_hash;
    for (size_t usage = 0; usage < usages(); ++usage) {
      const SignatureRow& old = Old(usage);
      Signature hash = Signed(usage).hash;
      if (old.pinned && owners.at(hash) != old.issue) {
        held_[{old.issue, owners.at(hash)}] += before_.usages[usage].crashes;
        hash = old.hash;
      }
      const auto [entry, added] = by_hash.emplace(hash, signatures_.size());
      if (added) signatures_.push_back({hash, usage});
      signature_of_usage_.push_back(entry->second);

      NewSignature& signature = New(usage);
      const bool unchanged = hash == old.hash && Signed(usage).fingerprint == old.fingerprint;
      if (unchanged && (signature.group == 0 || IsFirstOfOld(usage))) signature.first = usage;
      if (!signature.pinned && (old.pinned || unchanged)) signature.group = old.issue;
      signature.pinned |= old.pinned;
    }
  }

  void FileSignatures(absl::FunctionRef<void()> working) {
    IssueIndex index;
    absl::flat_hash_map<Group, std::string> triage;
    for (const StoredIssue& issue : before_.issues) triage[issue.row.id] = issue.triage;
    for (const NewSignature& signature : signatures_) {
      if (signature.group != 0) index.Add(signature.group, Signed(signature.first).fingerprint);
    }
    Group next_group = next_issue_;
    for (NewSignature& signature : signatures_) {
      if (signature.group != 0) continue;
      working();
      const Fingerprint& fingerprint = Signed(signature.first).fingerprint;
      const std::string& own_triage = old_issues_.at(Old(signature.first).issue)->triage;
      const auto suits = [&](std::optional<Group> group) {
        return group && triage.at(*group) == own_triage;
      };
      std::optional<Group> group = index.Match(fingerprint).issue;
      if (group && !suits(group)) group = index.Match(fingerprint, group).issue;
      signature.group = suits(group) ? *group : next_group++;
      triage.emplace(signature.group, own_triage);
      index.Add(signature.group, fingerprint);
    }
  }

  // Gives `issue` to the group unless it has an id already. Either way `issue` answers as that id.
  void Claim(IssueId issue, Group group) {
    answers_as_[issue] = id_of_group_.emplace(group, issue).first->second;
  }

  void NameGroups() {
    for (const NewSignature& signature : signatures_) {
      if (signature.pinned) Claim(signature.group, signature.group);
    }
    absl::flat_hash_map<Specimen, size_t> usage_of_specimen;
    for (const StoredIssue& issue : before_.issues)
      usage_of_specimen[issue.row.specimen] = usages();
    for (size_t usage = 0; usage < usages(); ++usage) {
      if (!answers_as_.contains(Old(usage).issue)) Claim(Old(usage).issue, New(usage).group);
      oldest_of_group_.emplace(New(usage).group, usage);
      const auto wanted = usage_of_specimen.find(before_.usages[usage].specimen);
      if (wanted != usage_of_specimen.end()) wanted->second = std::min(wanted->second, usage);
    }
    for (const StoredIssue& issue : before_.issues) {
      const size_t usage = usage_of_specimen[issue.row.specimen];
      if (usage == usages()) continue;
      usage_of_issue_[issue.row.id] = usage;
      const bool lost_its_group = issue.merged_into != 0 || AnswersAs(issue.row.id) != issue.row.id;
      if (lost_its_group) Claim(issue.row.id, New(usage).group);
    }
    for (const NewSignature& signature : signatures_) {
      if (!id_of_group_.contains(signature.group)) Claim(next_issue_++, signature.group);
    }
  }

  IssueId AnswersAs(IssueId issue) const {
    if (const auto found = answers_as_.find(issue); found != answers_as_.end())
      return found->second;
    const IssueId merged_into = old_issues_.at(issue)->merged_into;
    return merged_into == 0 ? issue : AnswersAs(merged_into);
  }

  // A signature passes its id on where it can, so that few crashes need to be rewritten.
  void NumberSignatures() {
    absl::flat_hash_map<int64_t, NewSignature*> heirs;
    for (size_t usage = 0; usage < usages(); ++usage) {
      NewSignature*& heir = heirs[Old(usage).id];
      if (heir == nullptr || IsFirstOfOld(usage)) heir = &New(usage);
    }
    int64_t next_id = 1;
    for (const SignatureRow& old : before_.signatures) {
      next_id = old.id + 1;
      NewSignature* heir = heirs[old.id];
      if (heir != nullptr && heir->id == 0) {
        heir->id = old.id;
      } else {
        plan_.change.heirs.emplace_back(old.id, heir == nullptr ? 0 : heir->id);
      }
    }
    for (NewSignature& signature : signatures_) {
      if (signature.id == 0) signature.id = next_id++;
    }
  }

  void ListSignatureChanges() {
    NumberSignatures();
    for (const NewSignature& signature : signatures_) {
      SignatureRow row = {signature.id,
                          signature.hash,
                          id_of_group_.at(signature.group),
                          before_.usages[signature.first].specimen,
                          Signed(signature.first).fingerprint,
                          signature.pinned};
      const auto old = old_signatures_.find(row.id);
      if (old == old_signatures_.end() || *old->second != row) {
        plan_.change.signatures.push_back(std::move(row));
      }
    }
    for (size_t index = 0; index < usages(); ++index) {
      const Usage& usage = before_.usages[index];
      if (New(index).id != usage.signature_id)
        plan_.change.moves.emplace_back(usage, New(index).id);
      plan_.crashes += usage.crashes;
      if (New(index).hash != Old(index).hash) plan_.resigned += usage.crashes;
    }
  }

  // An issue keeps the crash that it stands for, as long as that is still its own.
  IssueLabel Describe(IssueId issue, Group group) {
    const auto own = usage_of_issue_.find(issue);
    const bool kept = own != usage_of_issue_.end() && New(own->second).group == group;
    const size_t usage = kept ? own->second : oldest_of_group_.at(group);
    return {issue, Signed(usage).title, Signed(usage).kind, before_.usages[usage].specimen};
  }

  void ListIssueChanges() {
    for (const auto& [group, issue] : id_of_group_) {
      IssueLabel row = Describe(issue, group);
      titles_[issue] = row.title;
      const auto old = old_issues_.find(issue);
      if (old == old_issues_.end() || old->second->merged_into != 0 || old->second->row != row) {
        plan_.change.issues.push_back(std::move(row));
      }
    }
    for (const StoredIssue& issue : before_.issues) {
      const IssueId kept = AnswersAs(issue.row.id);
      if (kept != issue.row.id && kept != issue.merged_into) {
        plan_.change.mergers.push_back({issue.row.id, kept});
      }
    }
  }

  void ListTransfers() {
    std::map<std::pair<IssueId, IssueId>, int64_t> moved;
    std::set<IssueId> issues_before;
    for (size_t usage = 0; usage < usages(); ++usage) {
      const IssueId from = Old(usage).issue;
      const IssueId to = id_of_group_.at(New(usage).group);
      issues_before.insert(from);
      if (from != to) moved[{from, to}] += before_.usages[usage].crashes;
    }
    plan_.issues_before = std::ssize(issues_before);
    plan_.issues_after = std::ssize(id_of_group_);
    for (const auto& [pair, crashes] : moved) {
      const auto [from, to] = pair;
      const auto reason = AnswersAs(from) == to ? Transfer::kMerged : Transfer::kDivided;
      plan_.transfers.push_back({reason, from, to, crashes, titles_[to]});
      plan_.change.recount.insert(plan_.change.recount.end(), {from, to});
    }
    for (const auto& [pair, crashes] : held_) {
      plan_.transfers.push_back(
          {Transfer::kHeld, pair.first, pair.second, crashes, titles_[pair.second]});
    }
  }

  const Grouping& before_;
  const NewSignings& signings_;
  absl::flat_hash_map<int64_t, const SignatureRow*> old_signatures_;
  absl::flat_hash_map<IssueId, const StoredIssue*> old_issues_;
  IssueId next_issue_ = 1;

  std::vector<NewSignature> signatures_;  // By their oldest crash.
  std::vector<size_t> signature_of_usage_;
  std::map<std::pair<IssueId, IssueId>, int64_t> held_;

  std::map<Group, IssueId> id_of_group_;
  absl::flat_hash_map<Group, size_t> oldest_of_group_;
  absl::flat_hash_map<IssueId, IssueId> answers_as_;
  absl::flat_hash_map<IssueId, size_t> usage_of_issue_;  // The crash that the id stands for.
  absl::flat_hash_map<IssueId, std::string> titles_;
  RegroupPlan plan_;
};

}  // namespace

RegroupPlan PlanRegroup(const Grouping& before, const NewSignings& signings,
                        absl::FunctionRef<void()> working) {
  return Planner(before, signings).Plan(working);
}

}  // namespace crashdb
