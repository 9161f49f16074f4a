import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { until, viewerTest, writeScratch } from "./harness.mjs";
import { loneCrate, manyBoxes } from "./scenes.mjs";

const DRIFTING = loneCrate({ linear_velocity: { x: 0.1 } });

const [WRITER, READER] = ["the-token-that-may-write", "the-token-that-may-read"];
const LIMITED = "the-token-for-some-worlds";
const TOKENS = `${WRITER} write\n${READER} read\n${LIMITED} write game-\n`;
// Each control that would change the world.
const WRITING = ":is(#pause, #step, #reset, #settings input, #inspector input):enabled";

/** Waits until the view is greyed and nothing can be edited, or until neither is so. */
async function looksAlive(viewer, alive) {
  const filter = () =>
    viewer.page.locator("#view").evaluate((view) => getComputedStyle(view).filter);
  await until(async () => ((await filter()) === "none") === alive);
  await until(async () => (await viewer.page.locator(WRITING).count()) > 0 === alive);
}

viewerTest(
  "asks for a token, says that it is read-only, and takes another",
  async (viewer) => {
    const world = await viewer.daemon.client.createWorld("guarded", loneCrate());
    await viewer.page.goto(viewer.daemon.url);
    await viewer.enter("Token", "a-wrong-token-of-some-length");
    await viewer.sees("#token-note", "refused");
    assert.equal(await viewer.page.textContent("#worlds-note"), "");
    await viewer.enter("Token", READER);
    await viewer.sees("#connection", "Read-only");
    await viewer.sees("#banner", "This token is read-only");
    await viewer.select("Bodies", "crate");
    await viewer.holds("Name", "crate");
    await viewer.lacks(`${WRITING}, #delete:enabled, #open:enabled`);

    await viewer.press("Token");
    await viewer.enter("Token", WRITER);
    await viewer.sees("#connection", "Connected");
    await viewer.press("Pause");
    await until(async () => (await world.status()).paused);

    await viewer.press("Token");
    await viewer.enter("Token", LIMITED);
    await viewer.sees("#banner", /^The token reaches only worlds whose names start with "game-"/);
    for (const name of [/^game-drop$/, /^game-drop-2$/]) {
      await viewer.page.getByRole("link", { name: "Examples" }).click();
      await viewer.page.click("#examples [value=drop]");
      await viewer.sees("#world-name", name);
    }
  },
  {
    token: WRITER,
    flags: [`--token-file=${writeScratch("tokens", TOKENS)}`],
  },
);

viewerTest("says who owns a world, and offers no edits while they do", async (viewer) => {
  const world = await viewer.show("match", loneCrate(), { paused: true, owner: "server-1" });
  await viewer.sees("#banner", 'owned by "server-1". Only its owner can edit, pause or reset it.');
  await viewer.select("Bodies", "crate");
  await viewer.holds("Name", "crate");
  await viewer.lacks(WRITING);
  await world.claim("");
  await viewer.lacks("#banner p");
  await viewer.press("Step");
  await viewer.sees("#tick", /^tick 1$/);
});

viewerTest("shows a preview's broken save until it is mended", async (viewer) => {
  const { page, daemon } = viewer;
  const save = (body) => writeScratch("level.json", JSON.stringify(loneCrate(body)));
  const command = ["preview", save(), `--server=${daemon.address}`];
  const preview = spawn(`${process.env.PHYSD_BIN}/physctl`, command, { stdio: "ignore" });
  const ended = once(preview, "exit");
  try {
    await page.goto(`${daemon.url}#level`);
    await viewer.sees("#counts", "1 body");
    save({ "<b>mass</b>": 1 });
    await viewer.sees("#banner .error", /save could not be loaded.*level\.json.*<b>mass<\/b>/);
    save({ name: "mended" });
    await viewer.select("Bodies", "mended");
    await viewer.lacks("#banner p");
  } finally {
    preview.kill();
    await ended;
  }
});

viewerTest("does not look alive while the daemon hangs", async (viewer) => {
  await viewer.show("hung", loneCrate());
  await viewer.daemon.frozen(async () => {
    await viewer.sees("#connection", "Not answering");
    await viewer.sees("#banner", "not answering");
    await looksAlive(viewer, false);
  });
  await viewer.sees("#connection", "Connected");
  await looksAlive(viewer, true);
});

viewerTest("reconnects after a restart, and follows a world that is made again", async (viewer) => {
  await viewer.show("phoenix", DRIFTING);
  await viewer.daemon.stop();
  await viewer.sees("#connection", "Reconnecting");
  await viewer.sees("#banner", "Reconnecting");
  await viewer.drop({ "level.json": "{}" });
  await viewer.sees(".notice.error", /level\.json.*The daemon cannot be reached/);
  await viewer.daemon.start();
  await viewer.sees("#connection", "Connected");
  await viewer.lacks(".notice");
  await viewer.sees("#banner", "no longer exists");
  for (const ticks of [3, 5]) {
    const world = await viewer.daemon.client.createWorld("phoenix", DRIFTING, { paused: true });
    await world.step(ticks);
    await viewer.sees("#tick", new RegExp(`^tick ${ticks}$`));
    assert.equal(await viewer.page.textContent("#banner"), "");
    await looksAlive(viewer, true);
    await world.delete();
    await viewer.sees("#banner", "no longer exists");
    await looksAlive(viewer, false);
    assert.equal(await viewer.page.textContent("#counts"), "");
  }
});

viewerTest("holds no stream while hidden, or for a world that it has left", async (viewer) => {
  const left = await viewer.show("left", DRIFTING);
  const world = await viewer.show("shown", DRIFTING);
  await until(async () => (await left.status()).subscriberCount === 0);
  // A headless tab is never hidden, so the page is told that it is.
  const setHidden = (value) =>
    viewer.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  assert.equal((await world.status()).subscriberCount, 1);
  await setHidden(true);
  await until(async () => (await world.status()).subscriberCount === 0);
  await world.step(7);
  await setHidden(false);
  await viewer.sees("#tick", /^tick 7$/);
});

viewerTest("says when a world overruns", async (viewer) => {
  const settings = { tick_rate_hz: 10_000, substeps: 256, disable_sleeping: true };
  await viewer.show("heavy", { ...manyBoxes(600), settings }, {});
  await viewer.sees("#banner", "Overrunning");
});

viewerTest(
  "says why the daemon stopped a world",
  async (viewer) => {
    const scene = manyBoxes(40);
    const world = await viewer.show("crowded", scene, {});
    const stopReason = await until(async () => (await world.status()).stopReason);
    await viewer.sees("#banner", stopReason);
  },
  { flags: ["--max-contacts=10"] },
);

viewerTest(
  "works on a daemon that is a shard",
  async (viewer) => {
    await viewer.show("match", loneCrate());
    await viewer.sees("#worlds", "2/match");
    await viewer.drop({ "match.json": JSON.stringify(loneCrate()) });
    await viewer.sees("#world-name", "2/match-2");
    await viewer.page.goto(`${viewer.daemon.url}#${encodeURIComponent("2/match")}`);
    await viewer.sees("#world-name", /^2\/match$/);
  },
  { flags: ["--shard=2"] },
);
