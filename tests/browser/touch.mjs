// Fingers in place of the mouse.
import assert from "node:assert/strict";
import { until, viewerTest } from "./harness.mjs";
import { GROUND, loneCrate } from "./scenes.mjs";

viewerTest("one finger drags a body, and two zoom without moving it", async (viewer) => {
  const world = await viewer.show("touch", loneCrate());
  const touch = await viewer.touchScreen();
  const { x, y, share } = await viewer.picture();
  await touch({ x, y });
  for (const spread of [0, 20, 40]) await touch({ x: x - spread, y }, { x: x + 100 + spread, y });
  await touch();
  await until(async () => (await viewer.picture()).share > 2 * share);
  assert.deepEqual((await world.body(2)).position, { x: 0, y: 0, z: 0 });

  const start = await viewer.picture();
  for (const up of [0, 30, 60]) await touch({ x: start.x, y: start.y - up });
  await touch();
  await until(async () => Math.abs((await viewer.picture()).y - start.y + 60) < 10);
  assert.ok((await world.body(2)).position.y > 0.1);
});

viewerTest("a touch holds the log's rows still", async (viewer) => {
  const { page } = viewer;
  const [crate] = loneCrate({ position: { y: 0.5 } }).bodies;
  const world = await viewer.show("log", { bodies: [GROUND, crate] });
  await page.mouse.move(0, 0);
  await world.step();
  await viewer.sees("#events li", "ground × crate");
  const touch = await viewer.touchScreen();
  const { x, y, width } = await page.locator("#events li").boundingBox();
  await touch({ x: x + width - 5, y: y + 5 });
  await world.apply([{ teleport: { id: 2, position: { y: 5 } } }]);
  await world.step();
  await viewer.sees("#newer", "1 newer");
  assert.equal(await page.locator("#events li").count(), 1);
  await touch();
  await viewer.press("1 newer");
  await viewer.sees("#events li", "parted");
});
