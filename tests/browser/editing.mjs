import assert from "node:assert/strict";
import { until, viewerTest } from "./harness.mjs";
import { box, loneCrate } from "./scenes.mjs";

const xyz = ({ x, y, z }) => [x, y, z];

/** Shows the crate, and selects it. Returns its world, and where it is on the screen. */
async function selectCrate(viewer, body) {
  const world = await viewer.show("edit", loneCrate(body));
  const { x, y } = await viewer.picture();
  await viewer.page.mouse.click(x, y);
  await viewer.sees("#body-state", "id 2");
  return { world, x, y };
}

/** Replaces a field's text key by key, and stays in the field. */
async function type(viewer, label, text) {
  await viewer.field(label).focus();
  await viewer.page.keyboard.press("ControlOrMeta+a");
  await viewer.page.keyboard.press("Backspace");
  await viewer.page.keyboard.type(text);
}

/** Edits are applied in order, so once one more has arrived no earlier one is on its way. */
async function flushEdits(viewer, world) {
  const substeps = (await world.status()).settings.substeps + 1;
  await viewer.enter("Substeps", substeps);
  await until(async () => (await world.status()).settings.substeps === substeps);
}

viewerTest(
  "a click on another body applies an edit to the body it was typed for",
  async (viewer) => {
    const { world, x, y } = await selectCrate(viewer, { position: { x: 0, y: 7.5, z: 0 } });
    // The other body takes the crate's place on the screen, with another y and z.
    const other = { id: 3, position: { y: 7.4, z: 0.1 }, colliders: [{ id: 3, shape: box() }] };
    await world.apply([{ teleport: { id: 2, position: { x: 50, y: 7.5 } } }, { add_body: other }]);
    await until(async () => (await viewer.field("Position x").inputValue()) === "50");
    await type(viewer, "Position x", "5");
    await viewer.page.mouse.click(x, y);
    await viewer.sees("#body-state", "id 3");
    await flushEdits(viewer, world);
    assert.deepEqual(xyz((await world.body(2)).position), [5, 7.5, 0]);
    assert.deepEqual(xyz((await world.body(3)).position), [0, 7.4, 0.1]);
  },
);

viewerTest("quick edits of a vector's axes all hold, however late replies come", async (viewer) => {
  const { world } = await selectCrate(viewer);
  await viewer.delay("**/physd.v1.*/**", 50);
  for (const label of ["Position", "Velocity", "Spin (rad/s)", "Gravity"]) {
    await type(viewer, `${label} x`, "1");
    for (const text of ["2", "3"]) {
      await viewer.page.keyboard.press("Tab");
      await viewer.page.keyboard.type(text);
    }
  }
  await flushEdits(viewer, world);
  const { position, linearVelocity, angularVelocity } = await world.body(2);
  const { gravity } = (await world.status()).settings;
  for (const vector of [position, linearVelocity, angularVelocity, gravity]) {
    assert.deepEqual(xyz(vector), [1, 2, 3]);
  }
});

viewerTest("reads a comma as a decimal point, and refuses what is no number", async (viewer) => {
  const { world } = await selectCrate(viewer);
  await type(viewer, "Friction", "0,3\n");
  await type(viewer, "Gravity y", "-9,81\n");
  await type(viewer, "Mass (kg)", " 2,5e1 \n");
  await type(viewer, "Position z", "\u22120,125\n");
  for (const text of ["abc", "3kg", "", "1,2,3", "1.000,5", "0x10", "1e999"]) {
    await viewer.enter("Friction", text);
    await viewer.sees(".notice.error", `Friction was not changedDismiss"${text}" is not a number`);
  }
  await viewer.enter("Mass (kg)", "1,500");
  await viewer.sees(".notice.error", "could mean 1.5 or 1500");
  await viewer.enter("Substeps", "2,5");
  await viewer.sees(".notice.error", /Substeps was not changed.*must be a whole number, but/);
  assert.equal((await world.status()).settings.substeps, 4);
  await flushEdits(viewer, world);
  const { colliders, mass, position } = await world.body(2);
  assert.deepEqual([colliders[0].friction, mass, position.z], [0.3, 25, -0.125]);
  assert.equal((await world.status()).settings.gravity.y, -9.81);
  await until(async () => (await viewer.field("Friction").inputValue()) === "0.3");
});

viewerTest("Esc drops an edit, and a visit to a field writes nothing", async (viewer) => {
  const { world, x, y } = await selectCrate(viewer, { position: { x: 0.123456789 } });
  const before = await world.body(2);
  for (const label of ["Name", "Position x", "Friction", "Gravity x"]) {
    const shown = await viewer.field(label).inputValue();
    await type(viewer, label, "7");
    await viewer.page.keyboard.press("Escape");
    await viewer.page.mouse.click(x, y);
    await until(async () => (await viewer.field(label).inputValue()) === shown);
    await viewer.field(label).press("Enter");
  }
  await flushEdits(viewer, world);
  assert.deepEqual(await world.body(2), before);
  assert.equal((await world.status()).settings.gravity.x, 0);
  await viewer.page.keyboard.press("Escape");
  await viewer.page.locator("#no-body").waitFor();
});

viewerTest("what happens during an edit neither applies it nor loses it", async (viewer) => {
  const { world } = await selectCrate(viewer);
  await type(viewer, "Position x", "1");
  await world.apply([
    { teleport: { id: 2, position: { y: 4 } } },
    { add_collider: { id: 9, body_id: 2, shape: box() } },
  ]);
  await until(async () => (await viewer.field("Position y").inputValue()) === "4");
  // When its window loses the focus, a field is blurred but stays the active element.
  await viewer.field("Position x").dispatchEvent("blur");
  await viewer.nextPicture();
  assert.equal((await world.body(2)).position.x, 0);
  await viewer.page.keyboard.type("5\n");
  await viewer.sees("#colliders", "box 9");
  await flushEdits(viewer, world);
  assert.deepEqual(xyz((await world.body(2)).position), [15, 4, 0]);

  await type(viewer, "Friction", "0.25");
  await viewer.field("Collider").focus();
  await viewer.field("Collider").selectOption("9");
  await flushEdits(viewer, world);
  const { colliders } = await world.body(2);
  assert.deepEqual(
    colliders.map(({ friction }) => friction === 0.25),
    [true, false],
  );

  await type(viewer, "Gravity y", "-1");
  await viewer.show("next", loneCrate());
  assert.equal((await world.status()).settings.gravity.y, 0);
});

viewerTest(
  "opens no other world after Delete",
  async (viewer) => {
    const { client, url } = viewer.daemon;
    for (const name of ["first", "second"]) await client.createWorld(name, loneCrate());
    await viewer.page.goto(url);
    await viewer.sees("#world-name", "first");
    viewer.page.once("dialog", (dialog) => dialog.accept());
    await viewer.press("Delete");
    await viewer.sees("#empty", "Drop");
    await client.createWorld("third", loneCrate());
    await viewer.sees("#worlds", "third");
    assert.equal(new URL(viewer.page.url()).hash, "");
    assert.ok(await viewer.page.locator("#delete").isHidden());
  },
  {},
);

viewerTest("says in plain words why an edit was refused, until it is mended", async (viewer) => {
  await selectCrate(viewer);
  await viewer.enter("Friction", -1);
  await viewer.sees(".notice.error", "Friction");
  await viewer.press("Reset");
  await viewer.lacks(".notice");
  await viewer.enter("Mass (kg)", -1);
  await viewer.sees(
    ".notice.error",
    /^Mass \(kg\) was not changedDismissThe mass must be at least 0, /,
  );
  await viewer.enter("Position x", "1e12");
  await viewer.sees(".notice.error", /DismissThe position must be from /);
  await viewer.enter("Mass (kg)", 2);
  await viewer.lacks(".notice:has-text('Mass')");
  await viewer.sees(".notice.error", "Position x");
  await viewer.show("next", loneCrate());
  await viewer.lacks(".notice");
});

viewerTest("undoes and redoes edits of every kind, back to the very same world", async (viewer) => {
  const scene = loneCrate({ linear_velocity: { x: 0.25 } }, { velocity_iterations: [2, 1, 1] });
  scene.bodies[0].colliders.push({ id: 3, shape: box(), water: { density: 900 } });
  const world = await viewer.show("undo", scene);
  const state = async () => {
    const { bodies, settings } = await world.exportScene();
    return JSON.stringify([bodies, settings]);
  };
  const states = [await state()];
  await viewer.select("Bodies", "crate");
  for (const edit of [
    () => viewer.enter("Mass (kg)", 7),
    () => viewer.enter("Speed limit", 3),
    () => viewer.enter("Position y", 0.5),
    () => viewer.enter("Velocity z", 1),
    () =>
      viewer
        .field("Collider")
        .selectOption("3")
        .then(() => viewer.enter("Current x", 2)),
    () => viewer.enter("Substeps", 8),
    () => viewer.field("Disabled").click(),
  ]) {
    await edit();
    await until(async () => (await state()) !== states.at(-1));
    states.push(await state());
  }
  await viewer.enter("Gravity y", "x");
  await viewer.page.locator("[title^='Undo the state of crate']").waitFor();
  for (const before of states.slice(0, -1).reverse()) {
    await viewer.page.keyboard.press("ControlOrMeta+z");
    await until(async () => (await state()) === before, before);
  }
  await viewer.lacks("#undo:enabled");
  await viewer.press("Redo");
  await until(async () => (await state()) === states[1]);
  await viewer.press("Reset");
  await viewer.lacks("#undo:enabled, #redo:enabled");
});
