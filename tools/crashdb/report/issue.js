// The view of one issue.
/* global report, el, grouped, counted, percent, commit, moment, webLink, issueLink, badges */
/* global sparkline, stripFigure */
/* exported issueView */

const CALLERS_SHOWN = 5;
const EPISODES_SHOWN = 4;

/** A card, or nothing if it would be empty. @param {string} heading @param {...Child} children */
function card(heading, ...children) {
  return children.some(Boolean) && el("section.card", el("h2", heading), ...children);
}

/** @param {Issue} issue */
function facts(issue) {
  const fact = (/** @type {string} */ name, /** @type {Child} */ value) =>
    value && el("div", el("dt", name), el("dd", value));
  const rate = issue.first_seen?.crash_rate;
  return el("dl.facts",
    fact("Crashes", grouped(issue.count)),
    fact("Runs", grouped(issue.runs)),
    fact("Main-line runs", grouped(issue.main_runs)),
    fact("Crash rate", rate ? percent(rate) : null),
    fact("First seen", moment(issue.first_time)),
    fact("Last seen", moment(issue.last_time)),
    fact("14 days", sparkline(issue.trend)),
    fact("Fixed in", issue.fixed_in && commit(issue.fixed_in)),
    fact("Back at", issue.regressed_in && commit(issue.regressed_in)),
    fact("Latest run", issue.url && webLink(issue.url, "View")),
    ...issue.links.map((url) => fact("Tracked at", webLink(url, url.replace(/^.*?\/\//, "")))));
}

/** @param {Episode} episode @param {number} number */
function episodeView(episode, number) {
  const row = (/** @type {Child[]} */ ...cells) => el("tr", ...cells.map((cell) => el("td", cell)));
  const fact = (/** @type {string} */ name, /** @type {?string} */ hash, note = "") =>
    row(el("span.muted", name), hash ? commit(hash) : "none", el("small", note));
  const runs = episode.crashed_runs + episode.clean_runs;
  const suspects = episode.leading_suspects.map((suspect) =>
    row(el("b", percent(suspect.chance)), commit(suspect.commit),
      el("span", suspect.subject, " ",
        suspect.touches_stack && el("span.badge.rising", "on the stack"))));
  const { culprit, good, last_clean: clean } = episode;
  return el("div.episode",
    el("div",
      el("h3", `Episode ${number}: crashed in ${grouped(episode.crashed_runs)} of ${counted(runs, "run")}`),
      el("table",
        culprit && row(el("b", "Bisected to"), commit(culprit.commit), el("b", culprit.subject)),
        fact("First crash", episode.first_commit),
        fact("Last clean", clean, clean ? "" : "no run of its jobs passed on an ancestor"),
        clean && fact("Safe start", good,
          good ? "under 1% likely to have the bug" : "too few clean runs: it may be older"))),
    suspects.length > 0 && el("div",
      el("h3", `${counted(episode.suspect_count, "suspect")}, by the runs in CI`),
      el("table.ranked", ...suspects)));
}

/** @param {string} command */
function copyable(command) {
  const text = el("pre", command);
  const button = el("button", "Copy");
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C"; // A page on plain HTTP has no clipboard.
    }
  });
  return el("div.command", text, button);
}

/** @param {Issue} issue */
function historyCard({ id, first_seen: seen, strip, culprit }) {
  if (!seen || !strip) return null;
  const placed = seen.episodes.length > 0;
  const notes = [
    !placed && "None of its runs has a place in the commit graph.",
    seen.clean_since > 0 && `${counted(seen.clean_since, "clean run")} since the last crash: ` +
      (seen.ended ? "it seems to have gone." : "too few to say that it has gone."),
    seen.unplaced > 0 && `Left out: ${counted(seen.unplaced, "run")} on commits that are not stored.`,
    seen.without_commit > 0 && `Left out: ${counted(seen.without_commit, "run")} with no commit.`,
  ];
  const line = seen.on_main_line ? report.about.main_line : "a branch: it has not shown on the main line";
  const episodes = seen.episodes.map((episode, i) => episodeView(episode, i + 1));
  return card(placed ? `History along ${line}` : "History",
    placed && stripFigure(strip, culprit),
    ...episodes.slice(-EPISODES_SHOWN),
    ...notes.map((note) => note && el("p.muted", note)),
    placed && copyable(seen.bisect ??
      `crashdb bisect GOOD ${seen.episodes.at(-1)?.first_commit.slice(0, 10)} --issue ${id} -- CMD`));
}

/** @param {Frame} frame */
function frameRow(frame) {
  const place = frame.file ? frame.file + (frame.line ? `:${frame.line}` : "") : frame.module;
  return el(`div.frame.${frame.role}`,
    el("span", String(frame.number)),
    el("span", frame.role === "signed" && el("span.badge", "signs"),
      el("code", frame.function ?? "??"), el("small", place)));
}

/** Plumbing, recursion and deep callers are folded. @param {Frame[]} frames */
function stackRows(frames) {
  /** @type {Record<string, string>} */
  const folds = { skipped: "of plumbing", repeated: "of recursion", deep: "further out" };
  /** @type {{role: string, rows: HTMLElement[]}[]} */
  const groups = [];
  let callers = 0;
  for (const frame of frames) {
    if (frame.role === "below") callers++;
    const role = callers > CALLERS_SHOWN && frame.role !== "signed" ? "deep" : frame.role;
    if (groups.at(-1)?.role !== role) groups.push({ role, rows: [] });
    groups.at(-1)?.rows.push(frameRow(frame));
  }
  return groups.flatMap(({ role, rows }) => role in folds
    ? [el("details", el("summary", `${counted(rows.length, "frame")} ${folds[role]}`), ...rows)]
    : rows);
}

/** @param {Issue} issue */
function stackCard({ frames = [], frame_count: count = 0 }) {
  return card("Stack", ...stackRows(frames),
    count > frames.length && el("p.muted", `${counted(count - frames.length, "frame")} left out.`));
}

/** @param {string} heading @param {Count[]} counts */
function countsCard(heading, counts) {
  return card(heading, ...counts.map(({ name, count }) => {
    const row = el("div.count", el("span", name), el("b", grouped(count)));
    row.style.setProperty("--share", `${(100 * count) / counts[0].count}%`);
    return row;
  }));
}

/** @param {Bisection} bisection */
function bisectionRow({ first_bad: found, fix, confidence, status, runs, time }) {
  return el("p",
    found ? el("span", fix ? "Fix " : "First bad ", commit(found), `, ${percent(confidence)} sure`) : status,
    el("small", ` after ${counted(runs, "run")}, `, moment(time)));
}

/** @param {Issue} issue */
function issueView(issue) {
  return el("div",
    Object.assign(el("a", "← All issues"), { href: "#" }),
    Object.assign(el("h1", issue.title), { tabIndex: -1 }),
    el("div", ...badges(issue), el("span.muted", `Issue ${issue.id} · ${issue.kind}`)),
    facts(issue),
    !issue.first_seen && card("Shown in brief",
      el("p", "To stay small, this page leaves out the rest of this issue. This prints it all:"),
      copyable(`crashdb show ${issue.id}`)),
    historyCard(issue),
    el("div.columns",
      el("div",
        stackCard(issue),
        card("Message", issue.message && el("pre.wrap", issue.message)),
        card("Log excerpt", issue.excerpt && Object.assign(el("pre", issue.excerpt), { tabIndex: 0 }))),
      el("div",
        countsCard("Crashes by job", issue.jobs),
        countsCard("Crashes by test", issue.tests ?? []),
        card("Bisections", ...(issue.bisections ?? []).map(bisectionRow)),
        card("Similar issues", ...(issue.similar ?? []).map((other) =>
          el("p", issueLink(other), el("small", ` ${percent(other.score)} alike`)))),
        card("Signatures", ...issue.signatures.map((hash) => el("p", el("code", hash)))))));
}
