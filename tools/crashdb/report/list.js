// The list of issues, and moving between it and one issue.
/* global report, byId, el, grouped, counted, commit, moment, issueLink, badges, sparkline */
/* global issueView */

const ROWS_AT_ONCE = 100;

/** @type {[string, string, (issue: Issue) => boolean][]} */
const TILES = [
  ["Regressed", "regressed", (issue) => issue.status === "regressed"],
  ["New", "new", (issue) => issue.topic === "new"],
  ["Rising", "rising", (issue) => issue.topic === "rising"],
  ["Gone quiet", "quiet", (issue) => issue.topic === "quiet"],
  ["Open", "open", (issue) => issue.status === "open"],
];

/** @type {{tile: number, rows: number, scroll: number, opened: string}} */
const view = { tile: -1, rows: ROWS_AT_ONCE, scroll: 0, opened: "" };

/** @type {Map<Issue, string>} */
const searchTexts = new Map();

/** @param {string} id */
function control(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {Issue} issue */
function searchText(issue) {
  const text = searchTexts.get(issue) ?? [
    `#${issue.id}`, issue.title, issue.message, issue.test, issue.first_commit, issue.culprit,
    ...issue.signatures,
    ...[...issue.jobs, ...(issue.tests ?? [])].map(({ name }) => name),
    ...(issue.frames ?? []).flatMap((frame) => [frame.function, frame.file]),
  ].join("\n").toLowerCase();
  searchTexts.set(issue, text);
  return text;
}

function chosenIssues() {
  const [search, status, kind, job] = ["search", "status", "kind", "job"].map((id) => control(id).value);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const key = /** @type {"runs"} */ (control("sort").value);
  return report.issues
    .filter((issue) =>
      (view.tile < 0 || TILES[view.tile][2](issue)) &&
      (!status || issue.status === status) &&
      (!kind || issue.kind === kind) &&
      (!job || issue.jobs.some(({ name }) => name === job)) &&
      words.every((word) => searchText(issue).includes(word)))
    .sort((a, b) => Number(a[key] < b[key]) - Number(a[key] > b[key]));
}

/** @param {Issue} issue */
function issueRow(issue) {
  const jobs = issue.jobs.slice(0, 3).map(({ name }) => name).join(", ");
  const about = [`#${issue.id}`, counted(issue.count, "crash"), jobs].filter(Boolean).join(" · ");
  return el("tr",
    el("td", issueLink(issue), el("small", about)),
    el("td", ...badges(issue)),
    el("td.wide", sparkline(issue.trend)),
    el("td.number.wide", grouped(issue.main_runs)),
    el("td.number", grouped(issue.runs)),
    el("td.wide", moment(issue.first_time), el("div.muted", issue.first_commit && commit(issue.first_commit))),
    el("td.wide", moment(issue.last_time)));
}

function drawList(rows = ROWS_AT_ONCE) {
  view.rows = rows;
  const issues = chosenIssues();
  byId("rows").replaceChildren(...issues.slice(0, rows).map(issueRow));
  byId("more").hidden = issues.length <= rows;
  byId("shown").textContent = issues.length === 0
    ? (report.issues.length === 0 ? "No issues yet." : "No issue matches.")
    : `${grouped(Math.min(rows, issues.length))} of ${counted(issues.length, "issue")}`;
  [...byId("tiles").children].forEach((tile, i) => (tile.ariaPressed = String(i === view.tile)));
  for (const button of byId("issues").querySelectorAll("button")) {
    const heading = /** @type {HTMLElement} */ (button.parentElement);
    heading.ariaSort = button.value === control("sort").value ? "descending" : null;
  }
}

function setUpList() {
  const offer = (/** @type {string} */ id, /** @type {string[]} */ values) => {
    for (const value of [...new Set(values)].sort()) byId(id).append(new Option(value, value));
  };
  offer("status", report.issues.map((issue) => issue.status));
  offer("kind", report.issues.map((issue) => issue.kind));
  offer("job", report.issues.flatMap((issue) => issue.jobs.map(({ name }) => name)));
  TILES.forEach(([label, tone, fits], i) => {
    const tile = el(`button.${tone}`, el("b", grouped(report.issues.filter(fits).length)), label);
    tile.addEventListener("click", () => {
      view.tile = view.tile === i ? -1 : i;
      drawList();
    });
    byId("tiles").append(tile);
  });
  for (const button of byId("issues").querySelectorAll("button")) {
    button.addEventListener("click", () => {
      control("sort").value = button.value;
      drawList();
    });
  }
  byId("filters").addEventListener("input", () => drawList());
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", () => drawList(view.rows + 5 * ROWS_AT_ONCE));
  const brief = report.issues.filter((issue) => !issue.first_seen).length;
  byId("left-out").textContent = brief === 0 ? "" :
    `To keep the page small, ${counted(brief, "less pressing issue")} lack their history, ` +
    "excerpt and full stack. “crashdb show” prints those.";
  drawList();
}

function followAddress() {
  const issue = report.issues.find(({ id }) => location.hash === `#issue-${id}`);
  if (!byId("list").hidden) view.scroll = scrollY;
  byId("list").hidden = Boolean(issue);
  byId("issue").hidden = !issue;
  byId("issue").replaceChildren(issue ? issueView(issue) : "");
  document.title = issue ? `${issue.title} · crashdb` : "crashdb";
  if (issue) view.opened = location.hash;
  /** @type {?HTMLElement} */
  const focus = document.querySelector(issue ? "#issue h1" : `#rows a[href="${view.opened}"]`);
  focus?.focus();
  scrollTo(0, issue ? 0 : view.scroll);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.key === "Escape" && byId("list").hidden) location.hash = "";
  if (event.key === "/" && !byId("list").hidden && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
}

function start() {
  const minute = (/** @type {string} */ time) => time.slice(0, 16).replace("T", " ");
  byId("about").append(`${minute(report.about.time)} UTC`,
    el("span.wide", ` · changes since ${minute(report.about.since)}`));
  const classes = document.documentElement.classList;
  classes.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  byId("theme").addEventListener("click", () => classes.toggle("dark"));
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", onKey);
  setUpList();
  followAddress();
}

start();
