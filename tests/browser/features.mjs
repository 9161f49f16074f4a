// How wheels, water, fields, terrain, rounded shapes and machines are drawn and inspected.
import assert from "node:assert/strict";
import { example, until, viewerTest, VIEWPORT } from "./harness.mjs";
import { box, GROUND, loneCrate, planarCar, PLANAR_SHAPES, SOLID_SHAPES } from "./scenes.mjs";

const fixed = (collider, settings) =>
  loneCrate({ type: "BODY_TYPE_STATIC", colliders: [{ id: 2, ...collider }] }, settings);
const bytes = (count, value) => new Uint8Array(count).fill(value);

/** Waits for a picture other than `before`. */
const changed = (viewer, before) =>
  until(async () => {
    const now = await viewer.picture();
    return JSON.stringify(now) !== JSON.stringify(before) && now;
  });

async function pictureAfter(viewer, world, ...commands) {
  const before = await viewer.picture();
  await world.apply(commands);
  return changed(viewer, before);
}

viewerTest("poses a wheel by its state", async (viewer) => {
  const wheel = { position: { y: -0.2 }, radius: 0.25, width: 0.05, travel: 1 };
  const vehicle = { forward: { x: 1 }, wheels: [wheel] };
  // The wheel's share of the picture is given for a view that is about square.
  await viewer.page.setViewportSize({ ...VIEWPORT, height: 590 });
  // The crate frames the view, and then leaves it to the wheel.
  const world = await viewer.show("wheel", loneCrate({ vehicle }));
  const hanging = await pictureAfter(viewer, world, { remove_collider: { id: 2 } });
  assert.ok(hanging.share > 0.002);
  const pose = (state) =>
    pictureAfter(viewer, world, { update_body: { id: 2, vehicle_state: { wheels: [state] } } });
  assert.ok((await pose({ compression: 0.4 })).y < hanging.y - 10);
  // The camera is ahead of it and to its right, so it sees more of a wheel that turns left.
  const [left, right] = [await pose({ steer_angle: -0.6 }), await pose({ steer_angle: 0.6 })];
  assert.ok(left.share > 1.3 * right.share, `${left.share} and ${right.share}`);
  const gone = await pictureAfter(viewer, world, {
    update_body: { id: 2 },
    restore_defaults: "vehicle",
  });
  assert.equal(gone.share, 0);
});

viewerTest("takes wheels from frames, and back through the timeline", async (viewer) => {
  const world = await viewer.show("planar", {
    settings: { planar: true },
    bodies: [GROUND, planarCar()],
  });
  await viewer.press("Drive car");
  await world.step(60);
  await viewer.sees("[aria-label=Wheels]", /0: ground, .*up 0\.11/);
  await viewer.field("Timeline").press("Home");
  await viewer.sees("#tick", /^tick 0$/);
  await until(async () => !/ground/.test(await viewer.field("Wheels").textContent()));
});

for (const planar of [false, true]) {
  const kind = planar ? "2D" : "3D";

  viewerTest(`tells water, fields and sensors apart in ${kind}`, async (viewer) => {
    const looks = {};
    for (const [name, part] of Object.entries({ sensor: true, field: {}, water: {} })) {
      await viewer.show(name, fixed({ shape: box(), [name]: part }, { planar }));
      looks[name] = await viewer.picture();
    }
    const { sensor, field, water } = looks;
    assert.ok(water.blue > water.green && water.alpha > 60 && water.alpha < 200);
    assert.ok(sensor.green > sensor.blue && sensor.green > sensor.red);
    assert.ok(field.red > field.blue && field.alpha < sensor.alpha / 2);
  });

  viewerTest(`rounds boxes and hulls within their size in ${kind}`, async (viewer) => {
    const corners = [-1, 1].flatMap((x) =>
      [-1, 1].flatMap((y) => [-1, 1].map((z) => ({ x, y, z }))),
    );
    const scale = { x: 2, y: 1, z: 1 };
    const world = await viewer.show("round", fixed({ shape: box(1), scale }, { planar }));
    const sharp = await viewer.picture();
    const reshape = (shape) => pictureAfter(viewer, world, { update_collider: { id: 2, shape } });
    const round = await reshape({ box: { ...box(1).box, radius: 0.8 } });
    await reshape(box(1));
    const hull = await reshape({ convex_hull: { points: corners, radius: 0.8 } });
    assert.ok(Math.abs(hull.share / round.share - 1) < 0.01, `${hull.share}, not ${round.share}`);
    // Each corner of the 4 by 2 rectangle loses a square less a quarter of a circle.
    const share = round.share / sharp.share;
    if (planar)
      assert.ok(Math.abs(share - (1 - ((4 - Math.PI) * 0.8 ** 2) / 8)) < 0.01, `${share}`);
    else assert.ok(share > 0.6 && share < 0.9, `${share}`);
  });
}

const PAINTED = {
  triangle_mesh: [{ vertices: SOLID_SHAPES.triangle_mesh.vertices, indices: [0, 1, 2] }, 1],
  height_field: [SOLID_SHAPES.height_field, 4],
  polyline: [PLANAR_SHAPES.polyline, 1],
};
viewerTest("colours each material, and makes ice pale", async (viewer) => {
  for (const [kind, [shape, count]] of Object.entries(PAINTED)) {
    const made = (material) => ({ [kind]: { ...shape, materials: bytes(count, material) } });
    const materials = [{}, {}, { friction: 0.05 }];
    const world = await viewer.show(
      kind,
      fixed({ shape: made(0), materials }, { planar: kind === "polyline" }),
    );
    const paint = (material) =>
      pictureAfter(viewer, world, { update_collider: { id: 2, shape: made(material) } });
    const [first, second, ice] = [await viewer.picture(), await paint(1), await paint(2)];
    assert.ok(first.blue > first.green && second.green > second.blue, kind);
    assert.ok(ice.blue > 1.5 * first.blue && ice.blue > ice.red, kind);
  }
});

viewerTest("leaves out holes in meshes and polylines", async (viewer) => {
  const square = [{}, { x: 1 }, { x: 1, y: 1 }, { y: 1 }];
  for (const [kind, shape] of Object.entries({
    triangle_mesh: { vertices: square, indices: [0, 1, 2, 0, 2, 3] },
    polyline: { points: square.slice(0, 3) },
  })) {
    const world = await viewer.show(
      kind,
      fixed({ shape: { [kind]: shape } }, { planar: kind === "polyline" }),
    );
    const whole = await viewer.picture();
    const holed = { [kind]: { ...shape, materials: new Uint8Array([0, 255]) } };
    const { share } = await pictureAfter(viewer, world, {
      update_collider: { id: 2, shape: holed },
    });
    assert.ok(Math.abs(share / whole.share - 0.5) < 0.08, `${kind}: ${share / whole.share}`);
  }
});

viewerTest(
  "edits a height field live, as a fresh page draws it, and looks back",
  async (viewer) => {
    // Of four tiles, on whose shared corner the edits lie. A second collider has the same shape.
    const flat = { height_field: { columns: 161, rows: 161, heights: Array(161 ** 2).fill(0) } };
    const scene = { ...fixed({ shape_name: "flat" }), shapes: { flat } };
    scene.bodies[0].colliders.push({ shape_name: "flat", position: { x: -170 } });
    const world = await viewer.show("terrain", scene);
    const start = await viewer.picture();
    const edit = (first, size, values) =>
      pictureAfter(viewer, world, {
        edit_height_field: {
          id: 2,
          column: first,
          row: first,
          columns: size,
          rows: size,
          ...values,
        },
      });
    const raised = await edit(128, 20, { heights: Array(400).fill(12) });
    const holed = await edit(0, 80, { materials: bytes(6400, 255) });
    assert.ok(holed.share < 0.95 * raised.share && holed.share > 0.8 * raised.share);

    await viewer.field("Timeline").press("Home");
    assert.deepEqual(await changed(viewer, holed), start);
    await viewer.press("Live");
    assert.deepEqual(await changed(viewer, start), holed);

    // The same collider, sent whole.
    const { shape } = (await world.body(2)).colliders[0];
    await pictureAfter(viewer, world, { remove_collider: { id: 2 } });
    const fresh = await pictureAfter(viewer, world, { add_collider: { id: 2, body_id: 2, shape } });
    for (const key in fresh) assert.ok(Math.abs(fresh[key] / holed[key] - 1) < 1e-4, key);
  },
);

viewerTest("draws a pulley's rope, and overlays machines and attachments", async (viewer) => {
  const world = await viewer.show("machines", example("machines"));
  const vertices = async () => (await viewer.drawing()).marks;
  assert.equal(await vertices(), 6, "the rope's three lengths");
  await viewer.field("Joints").check();
  let count = await until(async () => (await vertices()) > 6 && vertices());
  // Most joints have two dots, two lines to their bodies, and a line between them: 8 vertices.
  for (const [command, expected, what] of [
    [{ remove_body: { id: 25 } }, 2, "a line to the parent"],
    [{ remove_joint: { id: 3 } }, 8 + 4 + 128, "two axes and two pitch circles"],
    [{ remove_joint: { id: 6 } }, 8 + 4 + 64, "two axes and the pinion's circle"],
    [{ remove_joint: { id: 21 } }, 8 + 4, "the suspension and the axle"],
    [{ remove_joint: { id: 10 } }, 6 + 2 + 6, "two anchors and the rope"],
  ]) {
    await world.apply([command]);
    await until(async () => (await vertices()) !== count);
    assert.equal(count - (await vertices()), expected, what);
    count -= expected;
  }
});

viewerTest("inspects forces, limits and water", async (viewer) => {
  const world = await viewer.show("crate", loneCrate({ ignored_bodies: [8] }));
  const click = async () => {
    const { x, y } = await viewer.picture();
    await viewer.page.mouse.click(x, y);
  };
  await click();
  await viewer.sees("[aria-label=Ignores]", "body 8");
  await world.apply([{ apply_force: { id: 2, force: { z: 5 }, local: true, ticks: 3, slot: 2 } }]);
  await world.step();
  await viewer.sees("[aria-label=Forces]", "2: (0, 0, 5), local, for 2 ticks");
  await world.step(2);
  await viewer.field("Forces").waitFor({ state: "hidden" });
  await viewer.enter("Group", 4);
  await viewer.enter("Speed limit", 7);
  await until(async () => (await world.body(2)).maxLinearSpeed === 7);
  assert.equal((await world.body(2)).group, 4);
  await viewer.field("Speed limit").fill("1");
  await viewer.enter("Speed limit", "");
  await until(async () => !Number.isFinite((await world.body(2)).maxLinearSpeed));

  const pond = await viewer.show(
    "pond",
    fixed({ shape: box(), water: { density: 900, current: { z: 1 } } }),
  );
  await click();
  await viewer.enter("Current x", 2);
  await until(async () => (await pond.body(2)).colliders[0].water.current.x === 2);
  const { density, current } = (await pond.body(2)).colliders[0].water;
  assert.deepEqual([density, current.z], [900, 1]);
  assert.ok(await viewer.field("Wind x").isHidden());
});
