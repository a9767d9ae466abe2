// Writes the page of a small project with the real program, and uses it in a browser.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Browser } from "./browser.mjs";

const HOSTILE = "</script><img id=planted src=x onerror=document.title='planted'> /*DATA*/ <!--";
const FILLERS = 1050; // More than the page shows in full.

const folder = mkdtempSync(join(tmpdir(), "crashdb-page-"));
const page = `file://${folder}/page.html`;
const env = { PATH: process.env.PATH, HOME: folder, CRASHDB_DB: join(folder, "db") };
const run = (program, args, input) =>
  execFileSync(program, args, { cwd: folder, env, input, encoding: "utf8", stdio: "pipe" });
const crashdb = (...args) => run(process.env.CRASHDB, args);

function asan(error, functions) {
  const frames = functions.map((name, i) => `    #${i} 0x55d0${i} in ${name}() /ci/src/app.cc:${i + 1}:3\n`);
  return `==7==ERROR: AddressSanitizer: ${error} on address 0x6020 at pc 0x55d0\n${frames.join("")}\n==7==ABORTING\n`;
}

function makeCommits(count) {
  run("git", ["init", "-q", "-b", "main"]);
  const commit = (_, i) => `commit refs/heads/main\ncommitter T <t@example.invalid> ${1e9 + i} +0000\ndata <<E\n<b id=planted>\nE\n`;
  run("git", ["fast-import", "--quiet"], Array.from({ length: count }, commit).join(""));
  return run("git", ["rev-list", "--reverse", "main"]).trim().split("\n");
}

// Issue 1 comes, goes and comes back. Issue 2 recurses, and issue 3 is hostile and new.
function writePage() {
  const commits = makeCommits(40);
  const lines = [];
  const add = (commit, log, keys) => {
    const path = `${lines.length}.log`;
    writeFileSync(join(folder, path), log);
    const time = new Date(Date.now() - (40 - commit) * 8 * 3600e3).toISOString();
    const outcome = log ? "failed" : "passed";
    lines.push(JSON.stringify({ path, run: path, job: "linux", commit: commits[commit], time, outcome, ...keys }));
  };
  const eviction = "[ RUN      ] Cache.Evicts\n" +
    asan("heap-use-after-free", ["__interceptor_memcpy", "cache::evict", "cache::put", "main"]);
  commits.forEach((_, i) => add(i, (i >= 8 && i < 16) || i >= 32 ? eviction : "", { url: `https://ci.example/${i}` }));
  const recursion = asan("stack-overflow", Array(20).fill(["parse::list", "parse::item"]).flat());
  for (const commit of [20, 21]) add(commit, recursion, { job: "mac" });
  add(39, `Traceback (most recent call last):\n  File "/ci/a.py", line 1, in upload\nValueError: ${HOSTILE}\n`,
    { job: HOSTILE, url: "javascript:document.title='planted'" });
  const word = (n) => [...String(n)].map((digit) => "ghijklmnop"[digit]).join("");
  const filler = (_, n) => `[ RUN      ] Many.T${n}\n` + asan("SEGV", ["read", "load"].map((f) => `${f}_${word(n)}`));
  const fillers = Array.from({ length: FILLERS }, filler);
  for (let i = 0; i < FILLERS; i += 100) add(1, fillers.slice(i, i + 100).join(""), { job: "fuzz" });
  writeFileSync(join(folder, "runs.jsonl"), lines.join("\n"));
  crashdb("ingest", "--manifest", "runs.jsonl");
  crashdb("resolve", "1", "--fixed-in", commits[16]);
  crashdb("report", "--html", "page.html");
  return commits;
}

const browser = new Browser();
const titles = () => browser.texts("#rows a");
const waitForIssue = () => browser.until("!document.getElementById('issue').hidden");

async function theList(t) {
  await t.test("the list is searched, filtered and sorted", async () => {
    await browser.open(page);
    assert.deepEqual(await browser.texts("#shown"), ["100 of 1,053 issues"]);
    assert.match((await titles())[0], /cache::evict/);
    await browser.click("#more");
    assert.equal((await titles()).length, 600);

    await browser.press("/", ..."PARSE::item");
    assert.match((await titles()).join("|"), /^stack-overflow[^|]*$/);
    await browser.press(..."zz");
    assert.deepEqual(await browser.texts("#shown"), ["No issue matches."]);

    await browser.open(page);
    await browser.click("#tiles .regressed");
    assert.deepEqual(await browser.texts("#rows .badge"), ["regressed"]);
    await browser.click("#tiles .regressed");
    await browser.click("th button[value=first_time]");
    assert.match((await titles())[0], /upload/);
    await browser.press("/", "Tab", "Tab", "Tab", "m");
    assert.deepEqual(await browser.texts("#shown"), ["1 of 1 issue"]);
  });

  await t.test("the keyboard reaches an issue and comes back to its row", async () => {
    await browser.open(page);
    await browser.press("/", ..."evict");
    while (!(await browser.evaluate("document.activeElement.matches('#rows a')"))) await browser.press("Tab");
    await browser.press("Enter");
    await waitForIssue();
    await browser.press("Escape");
    await browser.until("document.activeElement.hash === '#issue-1'");
    assert.equal((await titles()).length, 1);
  });
}

async function oneIssue(t, commits) {
  await t.test("an issue shows its history and what show --json gives", async () => {
    await browser.open(`${page}#issue-1`);
    const shown = JSON.parse(crashdb("show", "1", "--json"));
    assert.deepEqual(await browser.texts("h1:not(.unseen)"), [shown.title]);
    assert.deepEqual(await browser.texts(".strip .span"), ["Episode 1", "Episode 2"]);
    assert.equal((await browser.texts(".strip .crashed")).length, 16);
    assert.equal((await browser.texts(".strip .suspects")).length, 2);
    assert.ok((await browser.texts(".facts div")).includes(`Back at${commits[32].slice(0, 10)}`));
    assert.deepEqual(await browser.texts(".count"), ["linux16", "Cache.Evicts16"]);
    assert.equal((await browser.texts(".frame.signed")).length, shown.top_frames.length);

    await browser.click(".strip");
    await browser.press("End", "ArrowLeft");
    assert.deepEqual(await browser.texts(".legend [role=status]"), [`${commits[38].slice(0, 10)}: 1 crashed, 0 clean`]);
    await browser.click(".command button");
    assert.equal(await browser.evaluate("getSelection().toString().trim()"), shown.first_seen.bisect);
  });

  await t.test("recursion unfolds on a click", async () => {
    await browser.open(`${page}#issue-2`);
    const folded = (await browser.texts(".frame")).length;
    assert.match((await browser.texts("summary"))[0], /frames of recursion/);
    await browser.click("summary");
    assert.ok((await browser.texts(".frame")).length > folded + 30);
  });

  await t.test("the page says what it leaves out", async () => {
    await browser.open(page);
    assert.match((await browser.texts("#left-out"))[0], /53 less pressing issues/);
    await browser.open(`${page}#issue-1053`);
    assert.deepEqual(await browser.texts(".command pre"), ["crashdb show 1053"]);
    assert.equal((await browser.texts(".frame")).length, 2);
  });
}

async function anywhere(t) {
  await t.test("text from logs and commits stays text", async () => {
    for (const address of ["", "#issue-1", "#issue-3"]) {
      await browser.open(page + address);
      assert.equal(await browser.evaluate("document.querySelector('#planted, a[href^=javascript]')"), null);
    }
    assert.ok((await browser.texts("pre.wrap"))[0].includes(HOSTILE));
  });

  await t.test("it fits a phone and follows the theme", async () => {
    const background = () => browser.evaluate("getComputedStyle(document.body).backgroundColor");
    const light = await background();
    for (const address of ["", "#issue-1", "#issue-3"]) {
      await browser.open(page + address, { width: 360, scheme: "dark" });
      assert.ok(await browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), address);
    }
    assert.notEqual(await background(), light);
    await browser.click("#theme");
    assert.equal(await background(), light);
  });
}

test("the page", async (t) => {
  await browser.start(join(folder, "profile"));
  try {
    const commits = writePage();
    await theList(t);
    await oneIssue(t, commits);
    await anywhere(t);
    assert.deepEqual(browser.problems, []);
  } finally {
    await browser.stop();
    crashdb("db", "stop");
    rmSync(folder, { recursive: true, maxRetries: 5 });
  }
});
