// Looking back.
import assert from "node:assert/strict";
import { until, viewerTest } from "./harness.mjs";
import { GROUND, loneCrate } from "./scenes.mjs";

const DRIFTING = { linear_velocity: { x: 0.5 } };

viewerTest("scrubs back past a removal, without touching the world", async (viewer) => {
  const world = await viewer.show("past", loneCrate(DRIFTING));
  const start = await viewer.picture();
  await world.step(60);
  await viewer.sees("#tick", /^tick 60$/);
  assert.ok((await viewer.picture()).x > start.x + 10);
  await world.apply([{ remove_body: { id: 2 } }]);
  await until(async () => (await viewer.picture()).share === 0);
  await viewer.field("Timeline").press("Home");
  await viewer.sees("#tick", /^tick 0$/);
  assert.deepEqual(await viewer.picture(), start);
  assert.equal((await world.status()).tick, 60);
  await viewer.press("Live");
  await viewer.sees("#tick", /^tick 60$/);
  assert.equal((await viewer.picture()).share, 0);
});

viewerTest("holds a moment through Pause, a full timeline and a restart", async (viewer) => {
  const { page } = viewer;
  const slow = loneCrate({ linear_velocity: { x: 0.005 } }, { disable_sleeping: true });
  const world = await viewer.show("held", slow);
  await world.step();
  await viewer.sees("#tick", /^tick 1$/);
  await viewer.field("Timeline").press("Home");
  const start = await viewer.picture();
  const stillHeld = async () => {
    assert.deepEqual(await viewer.picture(), start);
    assert.equal(await page.textContent("#tick"), "tick 0");
  };
  await world.resume();
  await viewer.press("Pause");
  await viewer.sees("#pause", "Resume");
  await stillHeld();

  await until(async () => {
    for (let call = 0; call < 20; ++call) await world.step(25, { view: "STEP_VIEW_NONE" });
    return /gone on past/.test(await page.textContent("#banner"));
  });
  await stillHeld();
  await world.step(3);
  await viewer.select("Bodies", "crate");
  await viewer.press("Live");
  const { tick } = await world.status();
  await viewer.sees("#tick", new RegExp(`^tick ${tick}$`));
  await viewer.holds("Position x", Number((await world.body(2)).position.x.toFixed(3)));
  await viewer.holds("Velocity x", 0.005);

  await page.keyboard.press(",");
  await viewer.sees("#live:enabled", "Live");
  const held = await page.textContent("#tick");
  await world.reset();
  await viewer.sees("#banner", "gone on past");
  assert.equal(await page.textContent("#tick"), held);
  await viewer.press("Live");
  await viewer.sees("#tick", /^tick 0$/);
});

viewerTest("shows a past tick's contacts and velocities", async (viewer) => {
  const { page } = viewer;
  const colliders = [{ shape: { sphere: { radius: 0.5 } } }];
  const ball = { id: 2, name: "ball", position: { y: 0.6 }, linear_velocity: { x: 2 }, colliders };
  const world = await viewer.show("roll", { bodies: [GROUND, ball] });
  const velocities = [];
  for (let tick = 0; tick <= 40; ++tick) {
    velocities.push((await world.body(2)).linearVelocity);
    await world.step();
  }
  const stop = { id: 2, linear: {}, angular: {} };
  await world.apply([{ teleport: { id: 2, position: { y: 2 } } }, { set_velocity: stop }]);
  await world.step(2);
  await viewer.sees("#tick", /^tick 43$/);
  await viewer.select("Bodies", "ball");
  await viewer.field("Contacts").check();
  await viewer.field("Velocities").check();

  // The selection's box has 24 vertices, a velocity 2, and a contact 3.
  await until(async () => (await viewer.drawing()).marks === 26);
  const goBackTo = async (last) => {
    const tick = async () => Number((await page.textContent("#tick")).slice(5));
    await viewer.field("Timeline").fill(String(last));
    await viewer.sees("#live:enabled", "Live");
    await until(async () => (await tick()) < 41);
    return tick();
  };
  const rolling = await goBackTo(30);
  await viewer.holds("Velocity x", Number(velocities[rolling].x.toFixed(3)));
  await viewer.sees("[aria-label=Touching]", "ground");
  await until(async () => (await viewer.drawing()).marks === 29);
  // The ball has rolled since it landed, and its contact is still under it.
  const [ballAt, contactAt] = await page.evaluate(() => {
    const view = document.getElementById("view");
    const context = new OffscreenCanvas(view.width, view.height).getContext("2d");
    context.drawImage(view, 0, 0);
    const { data } = context.getImageData(0, 0, view.width, view.height);
    const middleOf = (matches) => {
      const found = [];
      for (let at = 0; at < data.length; at += 4)
        if (matches(...data.subarray(at, at + 3))) found.push(at / 4);
      const mean = (part) => found.reduce((sum, pixel) => sum + part(pixel), 0) / found.length;
      return { x: mean((pixel) => pixel % view.width), y: mean((pixel) => pixel / view.width) };
    };
    return [
      middleOf((red, green, blue) => blue > 170 && blue > red + 30),
      middleOf((red, green, blue) => red === 0xff && green === 0xc2 && blue === 0xcc),
    ];
  });
  const where = JSON.stringify([ballAt, contactAt]);
  assert.ok(Math.abs(contactAt.x - ballAt.x) < 10 && contactAt.y > ballAt.y + 10, where);

  await viewer.field("Timeline").press("Home");
  await viewer.holds("Velocity x", 2);
  await until(async () => (await viewer.drawing()).marks === 26);
});
