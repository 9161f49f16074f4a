import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../../clients/typescript/dist/node.js";

const { chromium } = createRequire(new URL("../../clients/", import.meta.url))("playwright-core");

// Only a failure waits this long.
const PATIENCE_MS = 45_000;

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  handleSIGTERM: false,
  args: ["--enable-unsafe-swiftshader", "--disable-quic"],
});
after(() => browser.close());
// One for all tests, which then share compiled shaders. Each has a tab and an origin of its own.
const profile = await browser.newContext({ viewport: { width: 1000, height: 500 } });

export const example = (name) => JSON.parse(readFileSync(`examples/scenes/${name}.json`, "utf8"));

/** Tries until `check` gives something truthy, and returns that. */
export async function until(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const result = await check();
    if (result) return result;
    assert.ok(Date.now() < deadline, `timed out waiting for ${check}`);
    await sleep(40);
  }
}

export class Daemon {
  #process;

  constructor({ token, flags = [] }) {
    this.token = token;
    this.flags = token ? [...flags, `--token=${token}`] : flags;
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
    this.client = connect(addresses[0], { token: this.token });
    this.url = addresses[1];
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

/** The page, as a user meets it. */
export class Viewer {
  constructor(page, daemon) {
    this.page = page;
    this.daemon = daemon;
  }

  /** Creates a world, and waits until it is drawn. */
  async show(name, scene, options = { paused: true }) {
    const world = await this.daemon.client.createWorld(name, scene, options);
    await this.page.goto(`${this.daemon.url}#${world.name}`);
    await this.sees("#world-name", world.name);
    await this.sees("#tick", /tick/);
    await this.nextPicture();
    return world;
  }

  sees(selector, text) {
    return this.page.locator(selector).filter({ hasText: text }).first().waitFor();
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

  /** Drops files, given as {name: bytes or text}. */
  drop(files) {
    const entries = Object.entries(files).map(([name, bytes]) => [name, [...Buffer.from(bytes)]]);
    return this.page.evaluate((entries) => {
      const dataTransfer = new DataTransfer();
      for (const [name, bytes] of entries)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(
        new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }),
      );
    }, entries);
  }
}

/**
 * A test with a daemon and a page of its own. It also fails if the page throws, breaks its content
 * security policy or asks another origin for anything.
 */
export function viewerTest(name, body, options = {}) {
  test(name, { timeout: 6 * PATIENCE_MS }, async (context) => {
    const daemon = new Daemon(options);
    const page = await profile.newPage();
    context.after(() => Promise.all([page.close(), daemon.stop()]));
    await daemon.start();
    const faults = [];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => {
      const fromNetwork = message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !fromNetwork) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(daemon.url)) faults.push(`requested ${request.url()}`);
    });
    await page.addInitScript(watchDrawing);
    try {
      await body(new Viewer(page, daemon));
    } finally {
      assert.deepEqual(faults, []);
    }
  });
}
