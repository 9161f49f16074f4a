// Most worlds here are paused, so that a drive takes the same course on a machine of any speed.
import assert from "node:assert/strict";
import { example, until, viewerTest } from "./harness.mjs";
import { GROUND, planarCar, POOL, person } from "./scenes.mjs";

const [CAR, MARSHAL] = [3, 4];
const size = ({ x = 0, y = 0, z = 0 } = {}) => Math.hypot(x, y, z);

/** Waits until a vehicle has been told this, and nothing else. */
function told(world, id, { throttle = 0, steer = 0, handbrake = 0 }) {
  return until(async () => {
    const input = (await world.body(id)).vehicleState.input ?? {
      throttle: 0,
      steer: 0,
      handbrake: 0,
    };
    return input.throttle === throttle && input.steer === steer && input.handbrake === handbrake;
  });
}

/** Waits until a character's velocity passes a check, and returns it. */
function walks(world, id, check = (velocity) => size(velocity) > 0) {
  return until(async () => {
    const velocity = { x: 0, y: 0, z: 0, ...(await world.body(id)).characterState.input?.velocity };
    return check(velocity) && velocity;
  });
}

function countBatches({ page }) {
  const counter = { count: 0 };
  page.on("request", (request) => (counter.count += request.url().endsWith("/ApplyCommands")));
  return counter;
}

viewerTest("drives the car, and sends only what changes", async (viewer) => {
  const world = await viewer.show("car", example("car"));
  const { keyboard } = viewer.page;
  const batches = countBatches(viewer);
  await keyboard.press("w");
  await viewer.press("Drive car");
  await viewer.sees("#keys", "handbrake");
  // The second is the key's repeat, and the arrow means the same.
  for (const key of ["w", "w", "ArrowUp"]) await keyboard.down(key);
  await told(world, CAR, { throttle: 1 });
  await world.step(120);
  const straight = await world.body(CAR);
  assert.ok(straight.linearVelocity.x > 5 && Math.abs(straight.position.z - 15) < 0.1);
  await until(async () => {
    const shown = /^(\d+) km\/h · gear [1-5]$/.exec(await viewer.page.textContent("#gauges"));
    return shown && Math.abs(shown[1] - 3.6 * size(straight.linearVelocity)) < 1.5;
  });
  await viewer.sees("[aria-label=Wheels]", /3: asphalt/);
  await viewer.sees("[aria-label=Gear]", /\d{4} rpm/);
  assert.equal(batches.count, 1);

  await keyboard.down("a");
  await told(world, CAR, { throttle: 1, steer: -1 });
  await world.step(30);
  assert.ok((await world.body(CAR)).position.z < 14.5, "it turns to its left");
  for (const key of ["w", "ArrowUp", "a"]) await keyboard.up(key);
  await keyboard.down("Space");
  await told(world, CAR, { handbrake: 1 });
  assert.ok((await world.status()).paused, "Space did not resume the world");
  await keyboard.up("Space");
});

viewerTest("lets go of the controls on blur, on Esc and on leaving the world", async (viewer) => {
  const world = await viewer.show("car", example("car"));
  const { page } = viewer;
  for (const leave of [
    () => page.evaluate(() => window.dispatchEvent(new Event("blur"))),
    () => page.keyboard.press("Escape"),
    () => page.evaluate(() => (window.location.hash = "other")),
  ]) {
    await page.keyboard.press("Escape");
    await viewer.press("Drive car");
    await page.keyboard.down("s");
    await told(world, CAR, { throttle: -1 });
    await leave();
    await told(world, CAR, {});
    await page.keyboard.up("s");
  }
});

viewerTest("walks as the camera looks, and jumps", async (viewer) => {
  const world = await viewer.show("car", example("car"));
  const { keyboard, mouse } = viewer.page;
  await viewer.press("Walk as marshal");
  await keyboard.down("w");
  const ahead = await walks(world, MARSHAL);
  assert.ok(ahead.z < -3 && ahead.y === 0, "away from the camera, which starts at +z");
  await keyboard.up("w");
  await keyboard.down("d");
  const right = await walks(world, MARSHAL, ({ x }) => x > 3);
  assert.ok(Math.abs(ahead.x * right.x + ahead.z * right.z) < 0.5);

  // A drag by the view's height is a whole turn.
  const { x, y, height } = await viewer.page.locator("#view").boundingBox();
  await mouse.move(x + 20, y + 120);
  await mouse.down();
  await mouse.move(x + 20 + height / 2, y + 120, { steps: 4 });
  await mouse.up();
  await walks(world, MARSHAL, (now) => size({ x: now.x + right.x, z: now.z + right.z }) < 0.3);
  await keyboard.up("d");
  await walks(world, MARSHAL, (velocity) => size(velocity) === 0);

  await world.step(10);
  await viewer.sees("[aria-label=Character]", "on asphalt");
  const standing = (await world.body(MARSHAL)).position.y;
  await keyboard.press("Space");
  await until(async () => (await world.body(MARSHAL)).characterState.input?.jumpSpeed > 0);
  await world.step(30);
  assert.ok(Math.abs((await world.body(MARSHAL)).position.y - standing - 1.2) < 0.1);
});

viewerTest("logs what a character hits, and swims down and up", async (viewer) => {
  const world = await viewer.show("pool", {
    bodies: [GROUND, POOL, person({ position: { y: 3.5 } })],
  });
  const { keyboard } = viewer.page;
  await world.step(120);
  await viewer.press("Walk as person");
  await viewer.sees("#gauges", "swimming");
  await viewer.sees("[aria-label='Under water']", /\d+%/);
  for (const [key, sign] of [
    ["q", -1],
    ["e", 1],
  ]) {
    const before = (await world.body(2)).position.y;
    await keyboard.down(key);
    await walks(world, 2, ({ y }) => y * sign > 0);
    await world.step(30);
    assert.ok(sign * ((await world.body(2)).position.y - before) > 0.5, key);
    await keyboard.up(key);
  }
  const wall = {
    name: "wall",
    type: "BODY_TYPE_STATIC",
    position: { z: -1 },
    rotation: { x: 1, w: 1 },
  };
  await world.apply([{ add_body: { ...wall, colliders: GROUND.colliders } }]);
  await keyboard.down("w");
  await walks(world, 2, ({ z }) => z < 0);
  await world.step(60);
  await viewer.sees("#events li", /person hit wall, \d/);
  await keyboard.up("w");
});

viewerTest("drives in a planar world, with a camera that follows", async (viewer) => {
  const world = await viewer.show("planar", {
    settings: { planar: true },
    bodies: [GROUND, planarCar()],
  });
  await viewer.press("Drive car");
  await viewer.page.keyboard.down("ArrowRight");
  await told(world, 2, { throttle: 1 });
  await world.step(300);
  assert.ok((await world.body(2)).position.x > 30);
  await viewer.sees("#tick", /^tick 300$/);
  await viewer.page.keyboard.up("ArrowRight");
  await world.apply([
    { remove_body: { id: 1 } },
    { add_body: person({ id: 3, position: { y: 90 } }) },
  ]);
  const view = await viewer.page.locator("#view").boundingBox();
  await until(async () => {
    const { x, y } = await viewer.picture();
    return Math.hypot(x - view.x - view.width / 2, y - view.y - view.height / 2) < 10;
  });

  await viewer.page.keyboard.press("Escape");
  await viewer.press("Walk as person");
  await viewer.page.keyboard.down("a");
  assert.deepEqual(await walks(world, 3), { x: -4, y: 0, z: 0 });
  await viewer.page.keyboard.up("a");
});

viewerTest("leaves the arrows to a pinball table", async (viewer) => {
  const scene = { ...example("pinball"), script: [] };
  scene.bodies.push(person({ id: 99, position: { x: 3 } }));
  const world = await viewer.show("table", scene);
  await viewer.press("Walk as person");
  await viewer.page.keyboard.down("ArrowLeft");
  await until(async () => (await world.body(4)).kinematicTarget);
  await viewer.page.keyboard.down("d");
  assert.ok((await walks(world, 99)).x > 3, "the arrow did not count as left");
  for (const key of ["ArrowLeft", "d"]) await viewer.page.keyboard.up(key);
});
