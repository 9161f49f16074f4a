// The log, the lists of bodies and joints, and the key to the colours.
import assert from "node:assert/strict";
import { example, until, viewerTest } from "./harness.mjs";
import { box, GROUND, loneCrate, manyBoxes } from "./scenes.mjs";

const rows = ({ page }, list = "events") => page.locator(`#${list} li`).allTextContents();
const HIT = /× cannonball, \d\d\.\d/;

viewerTest(
  "finds the cannonball's hit after the log has moved on, and goes to it",
  async (viewer) => {
    const { page } = viewer;
    const world = await viewer.show("pyramid", example("pyramid"));
    await page.mouse.move(0, 0);
    await world.step(200);
    // A tick at a time, so that no frames are merged.
    for (let tick = 201; tick <= 225; ++tick) await world.step();
    await world.step(200);
    await viewer.sees("#tick", /^tick 425$/);
    await viewer.sees("#older", "older");
    assert.ok(!(await rows(viewer)).some((row) => /^2[01]\d/.test(row)));

    await viewer.field("Filter events").fill("CANNON");
    await viewer.sees("#events li", HIT);
    assert.ok((await rows(viewer)).every((row) => row.includes("cannonball")));
    const hit = page.locator("#events li", { hasText: HIT }).last().getByRole("button");
    const tick = Number(await hit.first().textContent());
    await hit.first().click();
    await viewer.holds("Name", "cannonball");
    await viewer.sees("#live:enabled", "Live");
    const shown = Number((await page.textContent("#tick")).slice(5));
    assert.ok(shown >= tick && shown <= 225, `the hit is at ${tick}, and ${shown} is shown`);

    const block = await hit.nth(1).textContent();
    await hit.nth(1).click();
    await viewer.sees("#body-state", block.replace("body", "id"));
    await viewer.field("Filter events").fill("");
    await viewer.field("Selected").check();
    await until(async () => {
      const all = await rows(viewer);
      const ofBlock = all.every((row) => new RegExp(`${block}\\b`).test(row));
      return ofBlock && all.some((row) => HIT.test(row)) && all.some((row) => !/cannon/.test(row));
    });
  },
);

viewerTest(
  "holds rows still while they are read, names colliders, marks a restart",
  async (viewer) => {
    const legs = [-1, 1].map((x) => ({ id: 8 + x, position: { x }, shape: box() }));
    legs[0].name = "left leg";
    const table = { id: 2, name: "table", position: { y: 0.5 }, colliders: legs };
    const world = await viewer.show("log", { bodies: [GROUND, table] });
    await world.step(5);
    await viewer.sees("#events li", "ground × table (left leg)");
    await viewer.sees("#events li", "ground × table (collider 9)");
    const before = await rows(viewer);
    await viewer.page.hover("#events li");
    await world.apply([{ remove_collider: { id: 7 } }]);
    await world.step();
    await viewer.sees("#newer", "1 newer");
    assert.deepEqual(await rows(viewer), before);
    await viewer.page.mouse.move(0, 0);
    await viewer.sees("#events li", "table (left leg), parted");

    await viewer.field("Filter events").fill("table");
    await world.reset();
    await viewer.sees("#events li:first-child", "The world started again");
    await viewer.page.locator("#events .earlier button").first().click();
    await viewer.sees(".notice", "no longer on the timeline");
  },
);

viewerTest("keeps rows short and clickable, whatever the names are", async (viewer) => {
  const { page } = viewer;
  const long = "W".repeat(250);
  const crate = (id, name, colliderName) => ({
    id,
    name,
    position: { x: 2 * id, y: 0.5 },
    colliders: [{ name: colliderName, shape: box() }],
  });
  const bodies = [GROUND, crate(2, long, `${long}!`), crate(3, "  ")];
  const world = await viewer.show("w".repeat(120), { bodies });
  await world.step();
  await viewer.sees("#events li", long);
  const heightOf = async (selector) => (await page.locator(selector).boundingBox()).height;
  const line = await heightOf("#events li:has-text('ground × body 3')");
  assert.ok((await heightOf("#events li:has-text('WWW')")) < 6 * line);
  assert.ok((await heightOf("#world-name")) < 2 * line);
  await viewer.press("body 3");
  await viewer.sees("#body-state", "id 3");
});

viewerTest("lists and searches bodies, so that a disabled one can come back", async (viewer) => {
  const scene = manyBoxes(250);
  scene.bodies.push({ ...loneCrate().bodies[0], id: 7000, name: "Lost Crate", disabled: true });
  const world = await viewer.show("many", scene);
  await viewer.tab("Bodies");
  await viewer.sees("#bodies-note", "the first 200");
  for (const search of ["crate lost", "disabled", "7000"]) {
    await viewer.field("Search bodies").fill("no such thing");
    await viewer.sees("#bodies-note", "Nothing matches");
    await viewer.field("Search bodies").fill(search);
    await until(async () => (await rows(viewer, "bodies")).join() === "Lost Cratedisabled");
  }
  await viewer.select("Bodies", "Lost Crate");
  await viewer.sees("#body-state", "id 7000");
  await viewer.field("Disabled").click();
  await until(async () => !(await world.body(7000)).disabled);
});

viewerTest("follows any body with the camera, and has a key to its colour", async (viewer) => {
  const world = await viewer.show("follow", loneCrate({ type: "BODY_TYPE_KINEMATIC" }));
  const { red, green, blue } = await viewer.picture();
  const swatch = viewer.page.locator("#color-key li", { hasText: "Kinematic" }).locator("i");
  const key = (await swatch.evaluate(({ style }) => style.background)).match(/\d+/g).map(Number);
  assert.ok(key[2] > key[0] && key[0] > key[1] && blue > red && red > green, "both are violet");

  await viewer.select("Bodies", "crate");
  await viewer.press("Follow");
  await world.apply([{ teleport: { id: 2, position: { x: 100 } } }]);
  await viewer.holds("Position x", 100);
  const middle = await viewer.middle();
  await until(async () => Math.abs((await viewer.picture()).x - middle.x) < 5);
});

viewerTest("lists joints with their angles and loads", async (viewer) => {
  // A 10 kg arm of 2 m has fallen onto its hinge's limit, 30 degrees below level.
  const limit = { min: -Math.PI / 6, max: Math.PI / 2 };
  const scene = loneCrate({ name: "arm", mass: 10, position: { x: 2 } }, { gravity: { y: -10 } });
  scene.bodies.push({ id: 3, name: "lamp", mass: 1, position: { y: -3 } });
  scene.joints = [
    { id: 5, body_b: 2, frame_b: { position: { x: -2 } }, revolute: { limit }, break_force: 1e5 },
    { id: 6, name: "cord", body_b: 3, distance: { length: 3 } },
  ];
  const world = await viewer.show("joints", scene);
  await world.step(120);
  await viewer.tab("Joints");
  await viewer.sees("#joints li", /the world – armhinge · -30(\.\d)?° · 100\sN/);
  await viewer.sees("#joints li", /corddistance · 3(\.00\d)? · 10\sN/);
  await viewer.field("Search joints").fill("lamp");
  await until(async () => (await rows(viewer, "joints")).length === 1);
  await viewer.field("Search joints").fill("hinge");
  await viewer.select("Joints", "arm");
  await viewer.sees("[aria-label=Pose]", /angle -30(\.\d)?°, from -30° to 90°/);
  await viewer.sees("[aria-label=Force]", /100\sN, breaks at 100,000\sN/);
  await viewer.sees("[aria-label=Torque]", /173\sN·m/);
  assert.ok((await viewer.drawing()).marks > 0, "the selected joint is drawn");
  await viewer.press("arm");
  await viewer.sees("#body-state", "id 2");
});
