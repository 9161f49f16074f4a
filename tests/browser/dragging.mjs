import assert from "node:assert/strict";
import { example, until, viewerTest } from "./harness.mjs";
import { box, GROUND, loneCrate } from "./scenes.mjs";

/** Presses the button on a point of the page, and moves the pointer by so many pixels. */
async function pull({ page }, { x, y }, right, up) {
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + right, y - up, { steps: 3 });
}

/** Waits until the world has no spring and no queued batch. */
function leftClean(world, jointCount = 0) {
  return until(async () => {
    const { joints, script } = await world.exportScene();
    return joints.length === jointCount && script.length === 0;
  });
}

/** Waits until the picture has moved by so many pixels. */
function arrives(viewer, { x, y }, right, up) {
  return until(async () => {
    const now = await viewer.picture();
    return Math.hypot(now.x - x - right, now.y - y + up) < 10;
  });
}

// It cannot turn about the point that is held, so all of it moves as the pointer does.
const UNTURNING = { locked_axes: { angular_x: true, angular_y: true, angular_z: true } };
const DRAGS = {
  "a dynamic body": [loneCrate(UNTURNING), {}],
  "a dynamic body of a planar world": [loneCrate(UNTURNING, { planar: true }), {}],
  "a kinematic body": [loneCrate({ type: "BODY_TYPE_KINEMATIC" }), {}],
  "a body of a paused planar world": [loneCrate({}, { planar: true }), { paused: true }],
};
for (const [what, [scene, options]] of Object.entries(DRAGS)) {
  viewerTest(`drags ${what} to the pointer`, async (viewer) => {
    const world = await viewer.show("drag", scene, options);
    const start = await viewer.picture();
    await pull(viewer, start, 90, 50);
    await arrives(viewer, start, 90, 50);
    assert.ok((await world.body(2)).position.y > 0.1);
    await viewer.page.mouse.up();
    await leftClean(world);
    if (!options.paused) return;
    await viewer.press("Undo");
    await until(async () => (await world.body(2)).position.y === 0);
    await viewer.lacks("#undo:enabled");
  });
}

viewerTest("lifts a body of a centimetre to the pointer", async (viewer) => {
  const die = { ...UNTURNING, position: { y: 0.005 }, colliders: [{ shape: box(0.005) }] };
  const world = await viewer.show("die", { bodies: [GROUND, { id: 2, ...die }] }, {});
  await pull(viewer, await viewer.middle(), 0, 120);
  await until(async () => {
    const [spring] = await world.joints();
    return spring?.state.distance < 0.001 && (await world.body(2)).position.y > 0.01;
  });
});

viewerTest("lifts a whole ragdoll by a forearm, over a slow network", async (viewer) => {
  const { shapes, bodies, joints } = example("ragdolls");
  const isRed = ({ id }) => id >= 10 && id <= 20;
  const scene = {
    shapes,
    bodies: [bodies[0], ...bodies.filter(isRed)],
    joints: joints.filter(isRed),
  };
  const world = await viewer.daemon.client.createWorld("lying", scene, { paused: true });
  await world.step(600);
  const lying = await world.exportScene();
  const doll = await viewer.show("doll", lying, {});
  await viewer.field("Collisions").uncheck();
  // The view is centred on the forearm, and then zoomed out.
  await viewer.select("Bodies", "right forearm");
  await viewer.press("Fit");
  const middle = await viewer.middle();
  await viewer.page.mouse.move(middle.x, middle.y);
  await viewer.page.mouse.wheel(0, 4300);
  await viewer.nextPicture();

  await viewer.delay("**/physd.v1.*/**", 150);
  await pull(viewer, middle, 0, 0.8 * middle.y);
  const spring = await until(async () => {
    const found = (await doll.joints()).find(({ name }) => name === "viewer drag");
    return found?.frameA.position.y > 2 && found;
  });
  assert.equal(spring.bodyB, 18);
  // It outlasts its first lease, with the hand at the pointer and every part off the ground.
  const { tick } = await doll.status();
  await until(async () => {
    const { state } = await doll.joint(spring.id);
    const lowest = Math.min(...(await doll.bodies()).slice(1).map(({ position }) => position.y));
    return state.distance < 0.05 && lowest > 0.3 && (await doll.status()).tick > tick + 150;
  });
  await viewer.sees("#counts", " 10 joints");
  await viewer.page.evaluate(() => document.querySelector("#tabs [value=joints]").click());
  await viewer.sees("#joints", "hinge");
  assert.equal(await viewer.page.locator("#joints li").count(), 10);

  await viewer.page.mouse.up();
  await leftClean(doll, 10);
  await viewer.tab("Events");
  await viewer.nextPicture();
  await doll.pause();
  await viewer.sees("#pause", "Resume");
  await viewer.lacks("#events li, #undo:enabled, .notice");
});

viewerTest("the daemon ends a drag whose page has gone silent", async (viewer) => {
  const world = await viewer.show("left", loneCrate(UNTURNING), {});
  const start = await viewer.picture();
  await pull(viewer, start, 60, 0);
  await arrives(viewer, start, 60, 0);
  // No call arrives from here on, as if the tab had died.
  let letThrough;
  const blocked = new Promise((resolve) => (letThrough = resolve));
  await viewer.page.route("**/{ApplyCommands,GetWorld}", (route) =>
    blocked.then(() => route.continue()).catch(() => undefined),
  );
  await leftClean(world);

  // A page that was only held up takes hold again, though the ticks that it knew are past.
  await world.apply([{ teleport: { id: 2, position: {} } }]);
  await arrives(viewer, start, 0, 0);
  letThrough();
  await arrives(viewer, start, 60, 0);
  await viewer.page.mouse.up();
  await leftClean(world);
  await viewer.lacks(".notice");
});

viewerTest("a drag takes hold even if its spring is first held up past its end", async (viewer) => {
  const world = await viewer.show("late", loneCrate(UNTURNING), {});
  const start = await viewer.picture();
  let calls = 0;
  await viewer.page.route("**/ApplyCommands", async (route) => {
    // The first call queues the removal, and the second adds the spring.
    if (++calls === 2) await leftClean(world);
    await route.continue().catch(() => undefined);
  });
  await pull(viewer, start, 60, 0);
  await arrives(viewer, start, 60, 0);
  await viewer.page.mouse.up();
  await leftClean(world);
  await viewer.lacks(".notice");
});
