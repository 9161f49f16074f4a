// Opens the game's page in Chromium, through a relay.
import assert from "node:assert/strict";
import { after } from "node:test";
import { host, PATIENCE_MS, require, until } from "./hosting.mjs";
import { Relay } from "./relay.mjs";

const browser = await require("playwright-core").chromium.launch({
  executablePath: process.env.CHROMIUM,
  handleSIGTERM: false,
  args: ["--enable-unsafe-swiftshader", "--disable-quic"],
});
after(() => browser.close());
const profile = await browser.newContext({ viewport: { width: 240, height: 135 } });

// Runs in the page. Software GL is slow, so WebGL fills no pixels until `paints` is set. With
// `byHand`, time stands still, and pictures are made only by calling `picture`.
function takeOverPictures(byHand) {
  const control = (window.control = { paints: false, time: 0, picture() {} });
  const { prototype } = WebGL2RenderingContext;
  for (const name of ["clear", "drawArrays", "drawElements"]) {
    const original = prototype[name];
    prototype[name] = function (...values) {
      if (control.paints) original.apply(this, values);
    };
  }
  window.requestAnimationFrame = (draw) =>
    byHand ? (control.picture = draw) : setTimeout(draw, 40);
  if (byHand) performance.now = () => control.time;
}

class Player {
  constructor(page, line, faults) {
    Object.assign(this, { page, line, faults, keyboard: page.keyboard });
  }

  text(id) {
    assert.deepEqual(this.faults, []);
    return this.page.evaluate((id) => document.getElementById(id).textContent, id);
  }

  /** Waits for a text, and meanwhile makes pictures if that is done by hand. */
  sees(id, text) {
    return until(async () => {
      await this.page.evaluate(() => window.control.picture());
      return (await this.text(id)) === String(text);
    });
  }

  passTicks(ticks) {
    return this.page.evaluate((ticks) => (window.control.time += (1000 * ticks) / 60), ticks);
  }

  /** Makes one picture a tick later, and gives the place at which a car was drawn. */
  async nextPlaceOf(car) {
    await this.passTicks(1);
    return this.page.evaluate(async (car) => {
      window.control.picture();
      return { ...(await import("/page.js")).view.cars[car - 1].position };
    }, car);
  }
}

/**
 * A room behind a relay, whose `join` opens a page. Its `stop` fails if a page has thrown, broken
 * its content security policy or asked another origin for anything.
 */
export async function hostForPages({ byHand = false } = {}) {
  const relay = await new Relay().listen();
  const hosted = await host({ paused: byHand, origins: [relay.url] });
  relay.game = hosted.game;
  const [pages, faults] = [[], []];
  async function join() {
    const page = await profile.newPage();
    const index = relay.lines.length;
    pages.push(page);
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on(
      "request",
      (request) => request.url().startsWith(relay.url) || faults.push(request.url()),
    );
    await page.addInitScript(takeOverPictures, byHand);
    await page.goto(relay.url);
    await until(() => faults.length > 0 || relay.lines[index]?.starts);
    assert.deepEqual(faults, []);
    return new Player(page, relay.lines[index], faults);
  }
  async function stop() {
    await Promise.all(pages.map((page) => page.close()));
    relay.close();
    await hosted.stop();
    assert.deepEqual(faults, []);
  }
  return { ...hosted, join, stop };
}
