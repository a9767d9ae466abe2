#include "tools/crashdb/issue_text.h"

#include "absl/strings/str_cat.h"

namespace crashdb {
namespace {

std::string Subject(const Onset& onset, const std::string& hash) {
  const auto found = onset.descriptions.find(hash);
  if (found == onset.descriptions.end()) return "";
  return absl::StrCat(found->second.subject, " (", found->second.author, ")");
}

std::string CommitFacts(const Issue& issue, const Onset& onset, const Episode& episode) {
  Table table({{}, {}, {"", Table::kElastic}}, 2);
  const auto add = [&](const char* label, const std::string& hash, const std::string& note) {
    table.Add({{label}, {hash.empty() ? "none" : ShortHash(hash), Style::kYellow}, {note}});
  };
  const std::string first = onset.Hash(episode.first_commit);
  add("First crash", first, Subject(onset, first));
  add("Last clean", onset.Hash(episode.last_clean),
      episode.last_clean ? "" : "no run of its jobs passed on an ancestor");
  if (episode.last_clean) {
    add("Safe start", onset.Hash(episode.good),
        episode.good ? "under 1% likely to have the bug" : "too few clean runs: it may be older");
  }
  if (onset.IsBisected(episode)) add("Bisected to", issue.culprit, Subject(onset, issue.culprit));
  return table.Text();
}

std::string SuspectsText(const Onset& onset, const Episode& episode) {
  if (episode.suspects.empty()) return "";
  Table table({{"", Table::kNumber}, {}, {}, {"", Table::kElastic}}, 4);
  for (const Suspect& suspect : absl::MakeSpan(episode.suspects).subspan(0, kLeadingSuspects)) {
    const std::string hash = onset.Hash(suspect.commit);
    table.Add(
        {{Percent(suspect.chance)},
         {ShortHash(hash), Style::kYellow},
         {onset.touch_stack.contains(suspect.commit) ? "touches the stack" : "", Style::kCyan},
         {Subject(onset, hash)}});
  }
  return absl::StrCat("  ", Counted(episode.suspect_count, "suspect"),
                      episode.suspect_count > 1 ? ", the likeliest first:\n" : ":\n", table.Text());
}

std::string StripText(const Onset& onset) {
  std::string cells;
  for (const Strip::Cell& cell : onset.strip.cells) {
    cells += cell.crashed > 0 ? Styled("x", Style::kRed)
             : cell.clean > 0 ? Styled("o", Style::kGreen)
                              : Styled("·", Style::kDim);
  }
  const int each = onset.strip.commits_per_cell;
  const std::string legend = absl::StrCat("x crashed, o clean, · no evidence; oldest first, ",
                                          Counted(each, "commit"), " each");
  return absl::StrCat("  ", cells, "\n  ", Styled(legend, Style::kDim), "\n");
}

std::string EpisodesText(const Issue& issue, const Onset& onset) {
  std::string text;
  const size_t count = onset.episodes.size();
  for (size_t i = 0; i < count; ++i) {
    const Episode& episode = onset.episodes[i];
    const int runs = episode.crashed + episode.clean;
    const std::string heading =
        count > 1 ? absl::StrCat("Episode ", i + 1, " of ", count) : "First seen";
    absl::StrAppend(
        &text, "\n", Styled(heading, Style::kBold), ": crashed in ", Grouped(episode.crashed),
        " of ", Counted(runs, "run"), " (", Percent(1.0 * episode.crashed / runs), "), last at ",
        ShortHash(onset.Hash(episode.last_commit)), "\n", CommitFacts(issue, onset, episode));
    if (i == 0 || i + 1 == count) text += SuspectsText(onset, episode);
  }
  return text;
}

std::string Notes(const Issue& issue, const Onset& onset) {
  std::string notes;
  if (issue.first_place && !issue.on_main) {
    notes += "It has shown only on branches and pull requests, not on the main line.\n";
  }
  if (onset.clean_since > 0) {
    absl::StrAppend(
        &notes, Counted(onset.clean_since, "clean run"), " since the last crash: ",
        onset.ended ? "it seems to have gone.\n" : "too few to say that it has gone.\n");
  }
  if (onset.unplaced > 0) {
    absl::StrAppend(&notes, "Unplaced: ", Counted(onset.unplaced, "run"),
                    " on commits that are not stored. Ingest from a clone that has them.\n");
  }
  if (onset.without_commit > 0) {
    absl::StrAppend(&notes, "No commit is known for ", Counted(onset.without_commit, "run"),
                    ". Give ingest --commit.\n");
  }
  return notes;
}

}  // namespace

Style StatusStyle(const Issue& issue) {
  if (!issue.past_fix.empty()) return Style::kRed;
  if (issue.state == IssueState::kResolved) return Style::kGreen;
  return issue.state == IssueState::kOpen ? Style::kPlain : Style::kDim;
}

std::string IssueHeading(const Issue& issue) {
  constexpr int kWidestTitle = 300;
  return absl::StrCat(
      Styled(absl::StrCat("Issue ", issue.id, ": ", Fitted(issue.title, kWidestTitle)),
             Style::kBold),
      " [", Styled(issue.Status(), StatusStyle(issue)), "]\n");
}

std::string OnsetText(const Issue& issue, const Onset& onset) {
  std::string text = onset.episodes.empty()
                         ? "\nNone of its runs has a place in the commit graph.\n"
                         : absl::StrCat(EpisodesText(issue, onset), "\n", StripText(onset), "\n");
  text += Notes(issue, onset);
  if (!issue.culprit.empty() && !onset.bisected_episode) {
    absl::StrAppend(&text, "Bisected to ", ShortHash(issue.culprit), ".\n");
  }
  if (onset.episodes.empty()) return text;
  std::string command = BisectCommand(issue, onset);
  if (command.empty()) {
    text += "To bisect, put a commit that worked for GOOD, and your reproducer for CMD:\n";
    command = absl::StrCat("crashdb bisect GOOD ",
                           ShortHash(onset.Hash(onset.episodes.back().first_commit)), " --issue ",
                           issue.id, " -- CMD");
  } else {
    absl::StrAppend(&text, "To bisect", onset.IsBisected(onset.episodes.back()) ? " again" : "",
                    ", with your reproducer for CMD:\n");
  }
  return absl::StrCat(text, "  ", Styled(command, Style::kCyan), "\n");
}

std::string BisectCommand(const Issue& issue, const FirstSeen& seen) {
  if (seen.episodes.empty() || !seen.episodes.back().start) return "";
  const Episode& latest = seen.episodes.back();
  return absl::StrCat("crashdb bisect ", ShortHash(seen.Hash(latest.start)), " ",
                      ShortHash(seen.Hash(latest.first_commit)), " --issue ", issue.id, " -- CMD");
}

}  // namespace crashdb
