import assert from "node:assert/strict";
import { until, viewerTest } from "./harness.mjs";
import { loneCrate, manyBoxes } from "./scenes.mjs";

const DRIFTING = loneCrate({ linear_velocity: { x: 0.1 } });

viewerTest(
  "asks for the token",
  async (viewer) => {
    await viewer.daemon.client.createWorld("guarded", loneCrate());
    await viewer.page.goto(viewer.daemon.url);
    await viewer.enter("Token", "a-wrong-token-of-some-length");
    await viewer.sees("#token-note", "refused");
    await viewer.enter("Token", viewer.daemon.token);
    await viewer.sees("#world-name", "guarded");
    await until(async () => (await viewer.picture()).share > 0);
  },
  { token: "the-token-of-the-browser-test" },
);

viewerTest("reconnects after a restart, and follows a world that is made again", async (viewer) => {
  await viewer.show("phoenix", DRIFTING, {});
  await viewer.daemon.stop();
  await viewer.sees("#connection", "Reconnecting");
  await viewer.sees("#banner", "Reconnecting");
  await viewer.daemon.start();
  await viewer.sees("#connection", "Connected");
  await viewer.sees("#banner", "no such world");
  for (const ticks of [3, 5]) {
    const world = await viewer.daemon.client.createWorld("phoenix", DRIFTING, { paused: true });
    await world.step(ticks);
    await viewer.sees("#tick", new RegExp(`^tick ${ticks}$`));
    assert.equal(await viewer.page.textContent("#banner"), "");
    await world.delete();
    await viewer.sees("#banner", /deleted|no such world/);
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
  },
  { flags: ["--shard=2"] },
);
