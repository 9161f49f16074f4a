import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../../clients/typescript/dist/node.js";
import { poller } from "./polling.mjs";

const { chromium } = createRequire(new URL("../../clients/", import.meta.url))("playwright-core");

// Only a failure waits this long.
const PATIENCE_MS = 45_000;

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  handleSIGTERM: false,
  args: ["--enable-unsafe-swiftshader", "--disable-quic"],
});
// The least that has the wide layout. Drawing is most of the tests' time, so the view is small.
export const VIEWPORT = { width: 1100, height: 540 };
const profile = await browser.newContext({ viewport: VIEWPORT });

export const example = (name) => JSON.parse(readFileSync(`examples/scenes/${name}.json`, "utf8"));

const scratch = mkdtempSync(join(tmpdir(), "physd-browser-"));

/** Writes a file that lasts until the tests end, and returns its path. */
export function writeScratch(name, content) {
  const path = join(scratch, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: 0o600 });
  return path;
}

export const until = poller(PATIENCE_MS, 40);

export class Daemon {
  #process;

  /** `token` is the one that the test's own client uses. */
  constructor({ token, flags = [] }) {
    this.token = token;
    this.flags = flags;
  }

  /** A second start takes the web port of the first. */
  async start() {
    const http = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const flags = ["--listen=127.0.0.1:0", `--http=${http}`, "--threads=1", ...this.flags];
    this.#process = spawn(
      `${process.env.PHYSD_BIN}/physd`,
      ["serve", "--viewer-dir=build/share/physd/viewer", ...flags],
      { stdio: ["ignore", "pipe", "pipe"] },
    );
    let log = "";
    this.#process.stderr.on("data", (text) => (log += text));
    const addresses = [];
    for await (const line of createInterface(this.#process.stdout)) {
      if (addresses.push(line.split(" ").at(-1)) === 2) break;
    }
    assert.equal(addresses.length, 2, `physd did not start: ${log}`);
    [this.address, this.url] = addresses;
    this.client = connect(this.address, { token: this.token });
  }

  /** Stops the process where it is, as a hang would, for as long as `during` takes. */
  async frozen(during) {
    this.#process.kill("SIGSTOP");
    try {
      await during();
    } finally {
      this.#process.kill("SIGCONT");
    }
  }

  async stop() {
    this.client?.close();
    if (!this.#process.kill()) return;
    const timer = setTimeout(() => this.#process.kill("SIGKILL"), PATIENCE_MS);
    const [status] = await once(this.#process, "exit");
    clearTimeout(timer);
    assert.equal(status, 0, "physd did not stop cleanly");
  }
}

// Runs in the page. It counts WebGL's work in the latest picture, and keeps that picture readable.
function watchDrawing() {
  const prototype = WebGL2RenderingContext.prototype;
  const wrap = (object, name, before) => {
    const original = object[name];
    object[name] = function (...values) {
      before(values);
      return original.apply(this, values);
    };
  };
  const drawing = (window.drawing = { pictures: 0, calls: 0, instances: 0, marks: 0 });
  let fresh = true;
  const count = (instances, marks) => {
    if (fresh)
      Object.assign(drawing, { pictures: drawing.pictures + 1, calls: 0, instances: 0, marks: 0 });
    fresh = false;
    queueMicrotask(() => (fresh = true));
    drawing.calls += 1;
    drawing.instances += instances;
    drawing.marks += marks;
  };
  wrap(prototype, "drawElementsInstanced", (values) => count(values[4], 0));
  wrap(prototype, "drawArraysInstanced", (values) => count(values[3], 0));
  wrap(prototype, "drawElements", () => count(1, 0));
  wrap(prototype, "drawArrays", (values) => count(0, values[2]));
  wrap(HTMLCanvasElement.prototype, "getContext", (values) => {
    if (values[0] === "webgl2") values[1] = { ...values[1], preserveDrawingBuffer: true };
  });
}

// Runs in the page. It sums up the pixels that are drawn: how many, their mean colour, and where.
function measurePicture() {
  const view = document.getElementById("view");
  const { width, height } = view;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(view, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  const sums = { red: 0, green: 0, blue: 0, alpha: 0, x: 0, y: 0 };
  let count = 0;
  for (let pixel = 0; pixel < width * height; ++pixel) {
    if (data[4 * pixel + 3] === 0) continue;
    ++count;
    sums.red += data[4 * pixel];
    sums.green += data[4 * pixel + 1];
    sums.blue += data[4 * pixel + 2];
    sums.alpha += data[4 * pixel + 3];
    sums.x += pixel % width;
    sums.y += Math.floor(pixel / width);
  }
  const means = Object.fromEntries(Object.entries(sums).map(([key, sum]) => [key, sum / count]));
  const { left, top } = view.getBoundingClientRect();
  return { ...means, x: left + means.x, y: top + means.y, share: count / (width * height) };
}

// Runs in the page. It closes the world, and puts back what outlasts one.
function tidyPage() {
  location.hash = "";
  delete document.hidden;
  document.activeElement?.blur();
  for (const input of document.querySelectorAll("nav input, #tools input")) {
    if (input.type === "checkbox") input.checked = input.defaultChecked;
    else input.value = "";
  }
  document.querySelector("#tabs [value=events]").click();
  document.getElementById("notices").replaceChildren();
}

/** The page, as a user meets it. */
export class Viewer {
  /** What the page has thrown, what has broken its security policy, and requests to others. */
  faults = [];

  constructor(page, daemon) {
    this.page = page;
    this.daemon = daemon;
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.faults.push(error.stack));
    page.on("console", (message) => {
      const fromNetwork = message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !fromNetwork) this.faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(daemon.url)) this.faults.push(`requested ${request.url()}`);
    });
  }

  static async start(options) {
    const daemon = new Daemon(options);
    await daemon.start();
    const page = await profile.newPage();
    await page.addInitScript(watchDrawing);
    return new Viewer(page, daemon);
  }

  stop() {
    return Promise.all([this.page.close(), this.daemon.stop()]);
  }

  /** Leaves the page and the daemon as the next test should find them. */
  async tidy() {
    const { page, daemon } = this;
    await page.mouse.up();
    await page.unrouteAll();
    await page.setViewportSize(VIEWPORT);
    await page.evaluate(tidyPage);
    await this.lacks("body.has-world");
    for (const { name } of (await daemon.client.listWorlds()).worlds)
      await daemon.client.world(name).delete();
  }

  /** Creates a world, and waits until it is drawn. */
  async show(name, scene, options = { paused: true }) {
    const world = await this.daemon.client.createWorld(name, scene, options);
    await this.page.goto(`${this.daemon.url}#${world.name}`);
    await this.sees("#world-name", new RegExp(`^${world.name}$`));
    await this.sees("#tick", /tick/);
    await this.nextPicture();
    return world;
  }

  // Playwright's own waits look again only every half second.
  sees(selector, text) {
    const found = this.page.locator(selector).filter({ hasText: text, visible: true });
    return until(async () => (await found.count()) > 0, `${selector} to show ${text}`);
  }

  nextPicture() {
    return this.page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
    );
  }

  async picture() {
    await this.nextPicture();
    return this.page.evaluate(measurePicture);
  }

  async drawing() {
    await this.nextPicture();
    return this.page.evaluate(() => window.drawing);
  }

  /** The middle of the view, on the page. */
  async middle() {
    const { x, y, width, height } = await this.page.locator("#view").boundingBox();
    return { x: x + width / 2, y: y + height / 2 };
  }

  field(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  async enter(label, value) {
    await this.field(label).fill(String(value));
    await this.field(label).press("Enter");
  }

  press(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  /** Chooses one of the lists. */
  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  /** Selects a body or a joint from its list. */
  async select(list, name) {
    await this.tab(list);
    await this.page.locator(`#${list.toLowerCase()} button`, { hasText: name }).first().click();
  }

  /** Waits until a field shows a value. */
  holds(label, value) {
    return until(async () => (await this.field(label).inputValue()) === String(value));
  }

  /** Waits until nothing matches. */
  lacks(selector) {
    return until(async () => (await this.page.locator(selector).count()) === 0);
  }

  /** Holds back each request for a method that matches, as a slow network would. */
  delay(methods, milliseconds) {
    return this.page.route(methods, async (route) => {
      await sleep(milliseconds);
      await route.continue().catch(() => undefined);
    });
  }

  /** Returns a function that puts fingers down or moves them, or lifts all if it is given none. */
  async touchScreen() {
    const devTools = await profile.newCDPSession(this.page);
    let down = 0;
    return async (...points) => {
      const moving = points.length === down ? "touchMove" : "touchStart";
      down = points.length;
      await devTools.send("Input.dispatchTouchEvent", {
        type: down === 0 ? "touchEnd" : moving,
        touchPoints: points.map(({ x, y }, id) => ({ x, y, id })),
      });
    };
  }

  /** Drops files and folders from the disk, as a file manager does. */
  async dropPaths(...files) {
    const devTools = await profile.newCDPSession(this.page);
    const data = { items: [], files, dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"])
      await devTools.send("Input.dispatchDragEvent", { type, x: 500, y: 250, data });
    await devTools.detach();
  }

  /** Drops files, given as {name: bytes or text}. */
  drop(files) {
    const entries = Object.entries(files).map(([name, bytes]) => [
      name,
      Buffer.from(bytes).toString("base64"),
    ]);
    return this.page.evaluate((entries) => {
      const dataTransfer = new DataTransfer();
      for (const [name, bytes] of entries)
        dataTransfer.items.add(
          new File([Uint8Array.from(atob(bytes), (byte) => byte.charCodeAt(0))], name),
        );
      document.body.dispatchEvent(
        new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }),
      );
    }, entries);
  }
}

// Starting a page and compiling its shaders takes longer than most tests do.
let shared;

after(async () => {
  await shared?.stop();
  await browser.close();
  rmSync(scratch, { recursive: true });
});

async function takeShared() {
  const viewer = shared ?? (await Viewer.start({}));
  if (!shared) await viewer.page.goto(`${viewer.daemon.url}#none`);
  shared = undefined;
  return viewer;
}

/**
 * A test that also fails if the page has `faults`. With `options` it has a daemon and a blank page of
 * its own. Otherwise it takes over the loaded page of the test before, unless that one failed.
 */
export function viewerTest(name, body, options) {
  test(name, { timeout: 6 * PATIENCE_MS }, async (context) => {
    const viewer = await (options ? Viewer.start(options) : takeShared());
    context.after(() => viewer === shared || viewer.stop());
    try {
      await body(viewer);
    } finally {
      assert.deepEqual(viewer.faults, []);
    }
    if (options) return;
    await viewer.tidy();
    shared = viewer;
  });
}
