import assert from "node:assert/strict";
import { example, until, viewerTest } from "./harness.mjs";
import { box, loneCrate, manyBoxes, PLANAR_SHAPES, SOLID_SHAPES } from "./scenes.mjs";

const spread = ({ red, green, blue }) => Math.max(red, green, blue) - Math.min(red, green, blue);

for (const [planar, shapes] of [
  [false, SOLID_SHAPES],
  [true, PLANAR_SHAPES],
]) {
  viewerTest(`draws and picks every ${planar ? "2D" : "3D"} shape`, async (viewer) => {
    for (const [kind, shape] of Object.entries(shapes)) {
      const body = {
        name: kind,
        type: "BODY_TYPE_STATIC",
        colliders: [{ shape: { [kind]: shape } }],
      };
      await viewer.show(kind, { settings: { planar }, bodies: [body] });
      const { share, x, y } = await viewer.picture();
      assert.ok(share > 0.02, `${kind} covers ${share} of the view`);
      await viewer.page.mouse.click(x, y);
      await viewer.sees("#colliders", kind.replace("_", " "));
    }
  });
}

viewerTest("frames a body alike at any scale and any distance from the origin", async (viewer) => {
  await viewer.show("near", loneCrate());
  const near = await viewer.picture();
  const others = {
    far: loneCrate({ position: { x: 1e7 + 0.3, y: 1e7, z: -1e7 } }),
    tiny: loneCrate({ colliders: [{ shape: box(0.005) }] }),
    huge: loneCrate({ colliders: [{ shape: box(500) }] }, { length_unit: 100 }),
    scattered: loneCrate(),
    "shot-at": loneCrate(),
  };
  for (const z of [20, 40, 60]) {
    others["shot-at"].bodies.push({ position: { z }, colliders: [{ shape: box(0.005) }] });
  }
  for (const x of [2000, 4000, 6000]) {
    others.scattered.bodies.push({ position: { x }, colliders: [{ shape: box(0.01) }] });
  }
  for (const [name, scene] of Object.entries(others)) {
    await viewer.show(name, scene);
    const { share, x, y } = await viewer.picture();
    assert.ok(Math.abs(share / near.share - 1) < 0.02, `${name}: ${share}, not ${near.share}`);
    assert.ok(Math.hypot(x - near.x, y - near.y) < 1, name);
  }
});

viewerTest("sleeping bodies are grey, and sensors are seen through", async (viewer) => {
  const world = await viewer.show("looks", loneCrate());
  const awake = await viewer.picture();
  assert.ok(awake.alpha > 240);
  await world.step(60);
  assert.ok((await world.body(2)).sleeping);
  await until(async () => spread(await viewer.picture()) < spread(awake) / 2);
  await world.apply([{ update_collider: { id: 2, sensor: true } }]);
  await until(async () => (await viewer.picture()).alpha < 128);
});

viewerTest("moves a body between the ticks of a slow world", async (viewer) => {
  const scene = loneCrate(
    { linear_velocity: { x: 0.02 } },
    { tick_rate_hz: 1, disable_sleeping: true },
  );
  await viewer.show("slow", scene, {});
  const places = new Map();
  await until(async () => {
    const { x } = await viewer.picture();
    const tick = await viewer.page.textContent("#tick");
    // Without interpolation, a label that lags could share two places, but not three.
    return places.set(tick, (places.get(tick) ?? new Set()).add(x)).get(tick).size >= 3;
  });
});

viewerTest("draws 10,000 bodies in a few calls, and nothing while all is still", async (viewer) => {
  const world = await viewer.show("many", manyBoxes(10_000));
  await world.step();
  await viewer.sees("#tick", /^tick 1$/);
  const { calls, instances, pictures } = await viewer.drawing();
  assert.ok(instances >= 10_000 && calls <= 4, `${instances} instances in ${calls} calls`);
  assert.equal((await viewer.drawing()).pictures, pictures);
});

viewerTest("overlays contacts, bounds and joints", async (viewer) => {
  const world = await viewer.show("ragdolls", example("ragdolls"));
  await world.step(90);
  await viewer.sees("#tick", /^tick 90$/);
  const { colliderCount, jointCount } = await world.status();
  const vertices = async () => (await viewer.drawing()).marks;
  // A contact is a dot and a line; a box has twelve edges, and the plane has no box.
  for (const [label, least] of [
    ["Contacts", 3],
    ["Bounds", 24 * (colliderCount - 1)],
    ["Joints", 4 * jointCount],
  ]) {
    await until(async () => (await vertices()) === 0);
    await viewer.field(label).check();
    await until(async () => (await vertices()) >= least);
    await viewer.field(label).uncheck();
  }
});
