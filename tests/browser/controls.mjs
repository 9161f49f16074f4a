import assert from "node:assert/strict";
import { example, until, viewerTest } from "./harness.mjs";
import { box, loneCrate } from "./scenes.mjs";

const DRIFTING = { linear_velocity: { x: 0.5 } };

viewerTest("pauses, steps, resumes and resets", async (viewer) => {
  const world = await viewer.show("clock", loneCrate(DRIFTING, { tick_rate_hz: 1000 }), {});
  await viewer.press("Pause");
  await viewer.sees("#pause", "Resume");
  const { tick } = await world.status();
  await viewer.press("Step");
  await viewer.sees("#tick", new RegExp(`^tick ${tick + 1}$`));
  await viewer.press("Reset");
  await viewer.sees("#tick", /^tick 0$/);
  assert.equal((await world.body(2)).position.x, 0);
  await viewer.press("Resume");
  await until(async () => (await world.status()).tick > 0);
});

viewerTest("edits a body and the settings, and reports a refusal", async (viewer) => {
  const world = await viewer.show("edit", loneCrate({ position: { x: 0.123456789 } }), {});
  const { x, y } = await viewer.picture();
  await viewer.page.mouse.click(x, y);
  await viewer.enter("Position y", 0.25);
  await viewer.enter("Mass (kg)", 7);
  await viewer.enter("Friction", 0.125);
  await until(async () => (await world.body(2)).colliders[0].friction === 0.125);
  const { position, mass } = await world.body(2);
  assert.deepEqual([position.x, position.y, mass], [0.123456789, 0.25, 7]);

  await viewer.enter("Substeps", 9);
  await viewer.enter("Rate (Hz)", 240);
  await viewer.enter("Gravity y", -2);
  await until(async () => (await world.status()).settings.gravity.y === -2);
  const { substeps, tickRateHz } = (await world.status()).settings;
  assert.deepEqual([substeps, tickRateHz], [9, 240]);
  await viewer.sees("#tick-time", /s of 4\.2 ms/);
  await until(async () => Number(await viewer.field("Velocity y").inputValue()) < 0);

  await viewer.enter("Substeps", 0);
  await viewer.sees(".notice.error", "The number of substeps must be from 1 to 256, but is 0.");
  await until(async () => (await viewer.field("Substeps").inputValue()) === "9");
});

viewerTest("charts the time of a world that is only queried", async (viewer) => {
  const world = await viewer.show("asked", example("pyramid"));
  const rays = Array(2000).fill({ rayCast: { origin: { y: 30 }, direction: { y: -1 } } });
  const value = (label) => viewer.page.locator(".costs li", { hasText: label }).innerText();
  await until(async () => {
    await world.query(rays);
    return /\d ms|\d{3} µs/.test(await value("Queries"));
  });
  assert.match(await value("Mechanics"), /0\.0 µs/);
  await viewer.sees("#step-time", "0.0 µs");
});

viewerTest("logs events, and shows names as text", async (viewer) => {
  const name = "<img src=x onerror=alert(1)><b>&amp;";
  const scene = example("drop");
  scene.bodies[1].name = scene.bodies[1].colliders[0].name = name;
  const world = await viewer.show("names", scene);
  await world.step(60);
  await viewer.sees("#events li", `ground × ${name}, 5.4`);
  await viewer.sees("#events li", "ball × hoop, overlap");
  await world.restore({ scene: loneCrate({ name, colliders: [{ name, shape: box() }] }) });
  await viewer.sees("#events li", "started again");
  await viewer.press("Fit");
  const { x, y } = await viewer.picture();
  await viewer.page.mouse.click(x, y);
  await viewer.sees("#colliders", name);
  assert.equal(await viewer.field("Name").inputValue(), name);
  await viewer.drop({ [`${name}.json`]: JSON.stringify({ [name]: 1 }) });
  await viewer.sees(".notice.error h2", name);
  assert.equal(await viewer.page.locator("b, img[src=x]").count(), 0);
});

viewerTest("plays pinball from the keyboard", async (viewer) => {
  // Paused, so that the game takes the same course on a machine of any speed.
  const world = await viewer.show("table", { ...example("pinball"), script: [] });
  const { keyboard } = viewer.page;
  const stepOnceMoved = async (id, ticks) => {
    await until(async () => (await world.body(id)).kinematicTarget);
    await world.step(ticks);
    return world.body(id);
  };
  const degrees = ({ rotation }) => Math.round((360 / Math.PI) * Math.asin(rotation.y));
  for (const [key, id, side] of [
    ["ArrowLeft", 4, 1],
    ["ArrowRight", 5, -1],
  ]) {
    await keyboard.down(key);
    assert.equal(degrees(await stepOnceMoved(id, 20)), 25 * side);
    await keyboard.up(key);
    assert.equal(degrees(await stepOnceMoved(id, 50)), -30 * side);
  }
  await keyboard.press("ArrowDown");
  await stepOnceMoved(3, 100);
  assert.ok((await world.body(2)).linearVelocity.z < -1);

  const roll = (position) =>
    world.apply([
      { teleport: { id: 2, position: { y: 0.0135, ...position } } },
      { set_velocity: { id: 2, linear: { z: -1 }, angular: {} } },
    ]);
  await roll({ x: 0.05, z: 0 });
  await world.step(40);
  await viewer.sees("#score", /^500$/);
  assert.ok((await world.body(20)).disabled);
  await roll({ x: 0, z: 0.57 });
  await until(async () => (await world.body(2)).position.x === 0.242);
  assert.ok(!(await world.body(20)).disabled);
});
