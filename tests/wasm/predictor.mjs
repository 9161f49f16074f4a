// The predictor's logic has its tests in tests/embedded/. These are of its way through TypeScript.
import assert from "node:assert/strict";
import { test } from "node:test";
import { example, until } from "../browser/harness.mjs";
import { client, failure, page, Predictor } from "./harness.mjs";

const [PLAYER, CRATE] = [7, 2];
const PUSH = [{ setVelocity: { id: CRATE, linear: { z: 3 } } }];

/** A game server for one player, which steps its world by call and keeps every update. */
async function serve(context, name, options = {}) {
  const world = await client.createWorld(name, example("drop"), { paused: true });
  const session = client.session();
  context.after(() => session.close());
  const updates = [];
  const onFrame = (frame) => updates.push(frame.playerUpdate);
  const { mirror } = await session.watch(world, {
    ...options,
    forPlayer: { player: PLAYER },
    onFrame,
  });
  await until(() => updates.length > 0);
  const step = async () => {
    const { tick } = await session.step(world);
    while (mirror.tick < tick) await new Promise(setImmediate);
  };
  const hash = async () => (await world.status({ includeStateHash: true })).stateHash;
  return { world, session, mirror, updates, step, hash };
}

/** Pushes the crate for a second, with no delay. Returns what each picture's call gave. */
async function play({ world, session, updates, step }, predictor) {
  const results = [];
  for (let picture = 0; picture < 60; ++picture) {
    for (const update of updates.splice(0)) predictor.receive(update, picture / 60);
    const result = predictor.predict(PUSH, picture / 60);
    results.push(result);
    if (result.inputTick)
      await session.apply(world, PUSH, {
        player: PLAYER,
        tick: result.inputTick,
        ifLate: "LATE_POLICY_APPLY_NOW",
      });
    await step();
  }
  for (const update of updates.splice(0)) predictor.receive(update, 1);
  return [...results, predictor.predict(PUSH, 1)];
}

test("a predictor runs ahead with its input, and is never corrected", async (context) => {
  const server = await serve(context, "ahead");
  const predictor = await Predictor.create({ player: PLAYER, roundTripSeconds: 0.1 });
  const results = await play(server, predictor);
  const last = results.at(-1);
  assert.deepEqual([last.confirmedTick, last.confirmedHash], [60, await server.hash()]);
  assert.deepEqual([last.correctionCount, last.lateInputCount, last.needsRestart], [0, 0, false]);
  const confirmed = (await server.world.body(CRATE)).position.z;
  const drawn = predictor.poses.positions[3 * predictor.poses.indexOf(CRATE) + 2];
  assert.ok(confirmed > 2 && drawn > confirmed, `${confirmed} and ${drawn}`);
  assert.ok(predictor.body(CRATE).position.z > confirmed);
  assert.equal(predictor.bodies().length, 4);
  const [{ hits }] = predictor.query([
    { rayCast: { origin: { y: 9, z: drawn }, direction: { y: -1 } } },
  ]);
  assert.equal(hits[0].body, CRATE);
  const outcomes = results
    .flatMap(({ events }) => events)
    .filter(({ id }, _, all) => id === all[0].id);
  assert.deepEqual(
    outcomes.map(({ outcome }) => outcome),
    ["EVENT_OUTCOME_PREDICTED", "EVENT_OUTCOME_CONFIRMED"],
  );
});

test("a predictor follows updates that have an interest", async (context) => {
  const server = await serve(context, "near", { interest: { bodies: [CRATE] } });
  const predictor = await Predictor.create({ player: PLAYER, body: CRATE });
  const last = (await play(server, predictor)).at(-1);
  assert.deepEqual([last.confirmedTick, last.confirmedHash], [60, ""]);
  assert.deepEqual([...predictor.poses.ids], [CRATE]);
  assert.ok(predictor.body(CRATE).position.z > (await server.world.body(CRATE)).position.z);
});

test("updates outlast their callback, and take a page to the daemon's hash", async (context) => {
  const { world, mirror, updates, step, hash } = await serve(context, "kept");
  await world.apply(PUSH, { player: PLAYER });
  for (let tick = 0; tick < 50; ++tick) await step();
  assert.deepEqual([mirror.tick, mirror.bodies.size], [50, 0]);
  const result = await page.evaluate(async (updates) => {
    const predictor = await window.physd.Predictor.create();
    for (const update of updates) predictor.receive(update.slice().buffer);
    return predictor.predict();
  }, updates);
  assert.deepEqual([result.confirmedTick, result.confirmedHash], [50, await hash()]);
});

test("a predictor refuses bad options and bytes, and use once it is closed", async () => {
  await assert.rejects(Predictor.create({ player: 5000 }), failure("InvalidArgument", /5000/));
  await assert.rejects(Predictor.create({ lag: 1 }), failure("InvalidArgument", /no such/, "lag"));
  const predictor = await Predictor.create({ player: PLAYER, build: "exact" });
  assert.equal(predictor.build, "exact");
  const garbage = Uint8Array.of(255, 255);
  assert.throws(() => predictor.receive(garbage), failure("InvalidArgument", /player_update/));
  assert.equal(predictor.predict(PUSH).started, false);
  assert.equal(predictor.poses.ids.length, 0);
  assert.throws(() => predictor.bodies(), failure("FailedPrecondition", /no update yet/));
  predictor.close();
  assert.throws(() => predictor.predict(), failure("FailedPrecondition", /closed/));
});
