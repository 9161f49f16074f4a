import assert from "node:assert/strict";
import { test } from "node:test";
import { BALL } from "../../clients/examples/football/dist/shared/scene.js";
import { hostForPages } from "./browser.mjs";
import { until } from "./hosting.mjs";

/** Pauses the room until every page has confirmed the daemon's tick, with the daemon's hash. */
async function agree(world, players) {
  await world.pause();
  // An input that is still on its way may yet change the paused world.
  await until(async () => {
    const { tick, stateHash } = await world.status({ includeStateHash: true });
    assert.match(stateHash, /^[0-9a-f]{16}$/);
    for (const player of players) {
      const confirmed = [await player.text("tick"), await player.text("hash")];
      if (confirmed.join() !== `${tick},${stateHash}`) return false;
    }
    return true;
  });
  await world.resume();
}

async function playFor(world, ticks) {
  const { tick } = await world.status();
  await until(async () => (await world.status()).tick >= tick + ticks);
}

/** Holds keys until the daemon has the input that they stand for, and then jumps and drives on. */
async function drive(world, player, car, keys, { throttle, steer }) {
  for (const key of keys) await player.keyboard.down(key);
  await until(async () => {
    const { input } = (await world.body(car)).vehicleState;
    return input?.throttle === throttle && input.steer === steer;
  });
  await player.keyboard.press("Space");
  await playFor(world, 45);
  for (const key of keys) await player.keyboard.up(key);
}

test("pages that play through a slow network", async (context) => {
  const { world, join, stop } = await hostForPages();
  context.after(stop);
  const players = [await join(), await join()];
  const starts = () => players.map(({ line }) => line.starts);

  await context.test("both end with the daemon's hash", async () => {
    await Promise.all(
      players.map(async (player, index) => {
        await drive(world, player, index + 1, ["w", "a", "Shift"], { throttle: 1, steer: -1 });
        await drive(world, player, index + 1, ["s", "d"], { throttle: -1, steer: 1 });
        await player.keyboard.down("ArrowUp");
      }),
    );
    await playFor(world, 60);
    await agree(world, players);
    // Each has stepped all the way from its first snapshot.
    assert.deepEqual(starts(), [1, 1]);
  });

  await context.test("a page recovers from a lost update", async () => {
    players[0].line.updatesToDrop = 1;
    await until(() => players[0].line.starts > 1);
    await playFor(world, 60);
    await agree(world, players);
    assert.equal(players[1].line.starts, 1);
  });

  await context.test(
    "a page that leaves frees its seat, and one that joins late agrees",
    async () => {
      await players.shift().page.close();
      await players[0].sees("seat", "You play for Orange. Bots: 5 of 6");
      players.push(await join());
      await players[1].sees("seat", "You play for Blue. Bots: 4 of 6");
      await drive(world, players[1], 1, ["s", "a"], { throttle: -1, steer: -1 });
      await agree(world, players);
      assert.deepEqual(starts(), [1, 1]);
    },
  );

  await context.test("the slider lengthens the lead", async () => {
    const { page } = players[1];
    await page.evaluate(() => {
      const slider = document.getElementById("latency");
      slider.value = 400;
      slider.dispatchEvent(new Event("input"));
    });
    await until(async () => parseInt(await players[1].text("lead")) >= 500);
    await agree(world, players);
  });
});

// The room is paused here, and the page's clock moves only with the room's steps.
test("a page whose inputs never arrive", async (context) => {
  const { world, step, join, stop } = await hostForPages({ byHand: true });
  context.after(stop);
  const player = await join();
  player.line.stopsInputs = true;
  await player.sees("tick", 0);
  async function pass(ticks) {
    await player.passTicks(ticks);
    await step(ticks);
    await player.sees("tick", (await world.status()).tick);
  }

  await context.test("a key moves its car in the next picture", async () => {
    await pass(24);
    const [first, second] = [await player.nextPlaceOf(1), await player.nextPlaceOf(1)];
    await player.keyboard.down("w");
    const third = await player.nextPlaceOf(1);
    await player.keyboard.up("w");
    assert.ok(Math.abs(second.z - first.z) < 1e-5, `it crept from ${first.z} to ${second.z}`);
    assert.ok(third.z - second.z > 1e-4, `it went from ${second.z} to ${third.z}`);
    assert.equal((await world.body(1)).vehicleState.input?.throttle ?? 0, 0);
  });

  await context.test("a goal is shown once as it is predicted, and may be withdrawn", async () => {
    const kick = (z, speed) =>
      world.apply([
        { teleport: { id: BALL.id, position: { y: 4, z } } },
        { setVelocity: { id: BALL.id, linear: { z: speed } } },
      ]);
    await pass(42);
    await player.page.evaluate(() => {
      window.banners = [];
      new MutationObserver((changes) => {
        for (const { addedNodes } of changes) window.banners.push(...addedNodes);
      }).observe(document.getElementById("banner"), { childList: true });
    });
    const banners = () => player.page.evaluate(() => window.banners.map((text) => text.data));

    await kick(37.5, 20);
    await pass(1);
    assert.deepEqual(await banners(), ["Blue scores!"]);
    await kick(0, 0);
    await pass(24);
    assert.deepEqual(await banners(), ["Blue scores!", "No goal"]);
    assert.equal(await player.text("blue"), "0");

    await kick(37.5, 20);
    for (let turn = 0; turn < 6; ++turn) await pass(4);
    await player.sees("blue", 1);
    assert.deepEqual(await banners(), ["Blue scores!", "No goal", "Blue scores!"]);
  });

  await context.test("it paints its blue car on green grass", async () => {
    const shares = await player.page.evaluate(() => {
      window.control.paints = true;
      window.control.picture();
      const view = document.getElementById("view");
      const copy = new OffscreenCanvas(view.width, view.height).getContext("2d");
      copy.drawImage(view, 0, 0);
      const { data } = copy.getImageData(0, view.height * 0.6, view.width, view.height * 0.4);
      const shares = [0, 0, 0];
      for (let at = 0; at < data.length; at += 4) {
        const color = [...data.subarray(at, at + 3)];
        if (Math.max(...color) > 60) shares[color.indexOf(Math.max(...color))] += 4 / data.length;
      }
      return shares;
    });
    assert.ok(shares[1] > 0.5 && shares[2] > 0.005, `red, green and blue have ${shares}`);
  });
});
