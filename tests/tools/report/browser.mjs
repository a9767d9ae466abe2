// Drives headless Chromium through its DevTools pipe, with real mouse and key events.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const KEY_CODES = { Tab: 9, Enter: 13, Escape: 27, End: 35, Home: 36, ArrowLeft: 37, ArrowRight: 39 };

export class Browser {
  problems = []; // Uncaught exceptions, and requests for anything but the page.
  #replies = new Map();
  #calls = 0;
  #session;
  #process;

  async start(profile) {
    const flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
      "--disable-component-update", "--disable-sync", "--disable-quic", "--disable-dev-shm-usage",
      "--hide-scrollbars", "--remote-debugging-pipe", `--user-data-dir=${profile}`];
    if (process.getuid() === 0) flags.push("--no-sandbox");
    this.#process = spawn(process.env.CHROMIUM, flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    let rest = "";
    this.#process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (rest + text).split("\0");
      rest = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.#session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    await this.send("Runtime.enable");
    await this.send("Network.enable");
  }

  async stop() {
    const exited = once(this.#process, "exit");
    this.#session = undefined;
    this.send("Browser.close");
    await exited;
  }

  #receive({ id, result, error, method, params }) {
    if (error) this.#replies.get(id).reject(new Error(error.message));
    else if (id) this.#replies.get(id).resolve(result);
    else if (method === "Runtime.exceptionThrown") this.problems.push(params.exceptionDetails);
    else if (method === "Network.requestWillBeSent" && params.type !== "Document") {
      this.problems.push(params.request.url);
    }
  }

  send(method, params = {}) {
    const id = ++this.#calls;
    this.#process.stdio[3].write(JSON.stringify({ id, method, params, sessionId: this.#session }) + "\0");
    return new Promise((resolve, reject) => this.#replies.set(id, { resolve, reject }));
  }

  async evaluate(expression) {
    const { result } = await this.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
    return result.value;
  }

  async until(expression) {
    for (const deadline = Date.now() + 60_000; !(await this.evaluate(expression)); await sleep(20)) {
      if (Date.now() > deadline) throw new Error(`never true: ${expression}`);
    }
  }

  async open(url, { width = 1280, height = 900, scheme = "light" } = {}) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
    await this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
    await this.send("Page.navigate", { url: "about:blank" });
    await this.send("Page.navigate", { url });
    await this.until("document.readyState === 'complete' && location.protocol === 'file:'");
  }

  // The text of each element that matches and can be seen.
  texts(selector) {
    return this.evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})]
      .filter((element) => element.checkVisibility()).map((element) => element.textContent)`);
  }

  async click(selector) {
    const { x, y } = await this.evaluate(`{
      const element = document.querySelector(${JSON.stringify(selector)});
      element.scrollIntoView({ block: "center" });
      const box = element.getBoundingClientRect();
      ({ x: box.left + box.width / 2, y: box.top + box.height / 2 });
    }`);
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
    }
  }

  async press(...keys) {
    for (const key of keys) {
      const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
      const event = { key, windowsVirtualKeyCode: KEY_CODES[key] };
      await this.send("Input.dispatchKeyEvent", { type: "keyDown", text, ...event });
      await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
    }
  }
}
