// The page's data, and the small parts that both views use. The page's scripts are joined into one.
// Text only ever enters the document as text nodes, so nothing from a log can become markup.
/* exported report, byId, el, grouped, counted, percent, commit, moment, webLink, issueLink */
/* exported badges, sparkline */

/**
 * These are the objects of `crashdb show --json`. An issue that the page has only in brief lacks
 * the optional keys.
 * @typedef {{name: string, count: number}} Count
 * @typedef {{number: number, function: ?string, module: ?string, file: ?string, line: ?number,
 *   role: string}} Frame
 * @typedef {{commit: string, subject: ?string, author: ?string, chance: number,
 *   touches_stack: boolean}} Suspect
 * @typedef {{first_commit: string, last_commit: string, good: ?string, last_clean: ?string,
 *   crashed_runs: number, clean_runs: number, suspect_count: number,
 *   leading_suspects: Suspect[], culprit: ?{commit: string, subject: ?string}}} Episode
 * @typedef {{episodes: Episode[], on_main_line: boolean, unplaced: number, without_commit: number,
 *   clean_since: number, ended: boolean, crash_rate: ?number, bisect: ?string}} FirstSeen
 * @typedef {{commits_per_cell: number, cells: [string, number, number][], episodes: number[][],
 *   suspects: number[][], culprit: ?number}} Strip
 * @typedef {{time: string, status: string, first_bad: ?string, confidence: number, runs: number,
 *   fix: boolean}} Bisection
 * @typedef {{id: number, title: string, kind: string, status: string, topic: ?string,
 *   count: number, runs: number, main_runs: number, signatures: string[], links: string[],
 *   first_commit: ?string, first_time: string, last_time: string, fixed_in: ?string,
 *   regressed_in: ?string, culprit: ?string, trend: number[], jobs: Count[],
 *   message?: ?string, test?: ?string,
 *   frames?: Frame[], frame_count?: number, excerpt?: ?string, url?: ?string, tests?: Count[],
 *   first_seen?: FirstSeen, strip?: Strip, bisections?: Bisection[],
 *   similar?: {id: number, title: string, score: number}[]}} Issue
 * @typedef {Node | string | false | null | undefined} Child
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {{about: {time: string, since: string, main_line: ?string}, issues: Issue[]}} */
const report = JSON.parse(byId("data").textContent ?? "");

/**
 * @param {string} selector A tag name and classes, as "div.card.flush".
 * @param {...Child} children Those that are false or missing are left out.
 */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {number} number */
function grouped(number) {
  return number.toLocaleString("en");
}

/** @param {number} number @param {string} noun */
function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : noun.endsWith("sh") ? "es" : "s"}`;
}

/** @param {number} share */
function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** @param {string} hash */
function commit(hash) {
  return Object.assign(el("code", hash.slice(0, 10)), { title: hash });
}

/** A time, as its age when the page was written. @param {string} time */
function moment(time) {
  const hours = Math.floor((Date.parse(report.about.time) - Date.parse(time)) / 3600e3);
  const age = hours < 48 ? counted(hours, "hour") : counted(Math.floor(hours / 24), "day");
  return Object.assign(el("time", hours < 1 ? "just now" : `${age} ago`), { title: time });
}

/** Only a web address becomes a link. @param {string} url @param {string} text */
function webLink(url, text) {
  return /^https?:\/\//i.test(url) ? Object.assign(el("a", text), { href: url }) : el("span", url);
}

/** @param {{id: number, title: string}} issue */
function issueLink({ id, title }) {
  return Object.assign(el("a", title), { href: `#issue-${id}`, title });
}

/** @param {Issue} issue */
function badges({ status, topic }) {
  const words = topic && topic !== status && topic !== "worst" ? [status, topic] : [status];
  return words.map((word) => el(`span.badge.${word}`, word));
}

/** @param {number[]} trend */
function sparkline(trend) {
  const highest = Math.max(1, ...trend);
  const bars = trend.map((count) => {
    const bar = el(count > 0 ? "i" : "i.none");
    if (count > 0) bar.style.height = `${15 + (85 * count) / highest}%`;
    return bar;
  });
  const label = `Crashes a day, oldest first: ${trend.join(", ")}`;
  return Object.assign(el("span.spark", ...bars), { role: "img", ariaLabel: label, title: label });
}
