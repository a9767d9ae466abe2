// An issue's runs along the commits, with its episodes, suspects and culprit.
/* global el, counted, commit */
/* exported stripFigure */

/** @param {HTMLElement} element @param {number[]} range Its first and last cell. */
function across(element, [first, last]) {
  element.style.gridColumn = `${first + 1} / ${last + 2}`;
  return element;
}

/** @param {Strip} strip */
function stripCells({ cells }) {
  const most = Math.max(...cells.map(([, crashed, clean]) => Math.max(crashed, clean)));
  const bar = (/** @type {string} */ kind, /** @type {number} */ runs) => {
    const element = el(runs > 0 ? `i.${kind}` : "i");
    element.style.height = `${8 + (32 * runs) / most}px`;
    return element;
  };
  return cells.map(([, crashed, clean], i) =>
    across(el("div.cell", bar("crashed", crashed), bar("clean", clean)), [i, i]));
}

/**
 * Lets the pointer and the arrow keys pick a cell, whose runs `readout` then gives.
 * @param {Strip} strip @param {HTMLElement} grid @param {HTMLElement[]} cells
 * @param {HTMLElement} readout
 */
function makePickable(strip, grid, cells, readout) {
  let picked = -1;
  const pick = (/** @type {number} */ index) => {
    cells[picked]?.classList.remove("picked");
    picked = Math.max(0, Math.min(cells.length - 1, index));
    cells[picked].classList.add("picked");
    const [hash, crashed, clean] = strip.cells[picked];
    const upTo = strip.commits_per_cell > 1 ? "Up to " : "";
    readout.replaceChildren(upTo, commit(hash), `: ${crashed} crashed, ${clean} clean`);
  };
  cells.forEach((cell, i) => cell.addEventListener("pointerenter", () => pick(i)));
  grid.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: picked - 1, ArrowRight: picked + 1, Home: 0, End: Infinity }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    pick(next);
  });
}

/** @param {Strip} strip @param {?string} culprit */
function stripFigure(strip, culprit) {
  const cells = stripCells(strip);
  const grid = el("div.strip",
    ...strip.suspects.map((range) => across(el("div.suspects"), range)),
    ...strip.episodes.map((range, i) => across(el("div.span", `Episode ${i + 1}`), range)),
    ...cells);
  grid.style.gridTemplateColumns = `repeat(${cells.length}, minmax(0, 1fr))`;
  Object.assign(grid, {
    tabIndex: 0,
    role: "group",
    ariaLabel: "Runs along the commits. The arrow keys read them.",
  });
  if (culprit && strip.culprit !== null) {
    const flag = strip.culprit > cells.length / 2 ? "div.culprit.late" : "div.culprit";
    grid.append(across(el(flag, el("b", "Culprit ", commit(culprit))), [strip.culprit, strip.culprit]));
  }
  const readout = Object.assign(el("span"), { role: "status" });
  makePickable(strip, grid, cells, readout);
  return el("div", grid,
    el("div.axis",
      el("span", "older ", commit(strip.cells[0][0])),
      el("span.wide", `${counted(strip.commits_per_cell, "commit")} to a column`),
      el("span", commit(strip.cells[cells.length - 1][0]), " newer")),
    el("div.legend",
      el("span", el("i.crashed"), "crashed runs, above"),
      el("span", el("i.clean"), "clean runs, below"),
      el("span", el("i.suspects"), "suspect commits"),
      readout));
}
