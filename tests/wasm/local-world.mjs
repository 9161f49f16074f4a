import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { example } from "../browser/harness.mjs";
import { client, engine, Engine, failure, runInNode } from "./harness.mjs";

const [CRATE, BALL] = [2, 3];
const ball = (x) => ({ position: { x }, colliders: [{ shape: { sphere: { radius: 0.4 } } }] });

function worldTest(name, body, scene = example("drop")) {
  test(name, async () => {
    const world = engine.createWorld("w", scene);
    try {
      await body(world);
    } finally {
      world.delete();
    }
  });
}

worldTest("a crate lands when and as fast as it should", (world) => {
  assert.deepEqual(world.bodyIds, [1, 2, 3, 4]);
  const steps = world.step(40);
  world.step();
  const { tick, collisionStarted } = steps.events.find(({ collisionStarted: contact }) =>
    [contact?.bodyA, contact?.bodyB].includes(CRATE),
  );
  assert.ok(Math.abs(tick - 60 * Math.sqrt((2 * 1.5) / 9.81)) <= 1);
  assert.ok(Math.abs(collisionStarted.approachSpeed - Math.sqrt(2 * 9.81 * 1.5)) < 0.3);
  assert.equal(world.status().tick, 41);
  assert.ok(world.status().profile.stepSeconds > 0);
});

worldTest(
  "its answers are the daemon's",
  async (world) => {
    const remote = await client.createWorld("twin", example("machines"), { paused: true });
    const [jointId] = world.jointIds;
    const id = world.poses.ids[0];
    const calls = [
      (each) => each.apply([{ addBody: ball(50) }, { setVelocity: { id, linear: { y: 1 } } }]),
      async (each) => (await each.step(30, { view: "STEP_VIEW_REPORT" })).report.events,
      async (each) => (await each.step(5, { view: "STEP_VIEW_FRAME" })).frame.poses,
      (each) => each.query([{ rayCast: { origin: { y: 30 }, direction: { y: -1 } } }]),
      (each) => each.body(id),
      (each) => each.bodies(),
      (each) => each.joint(jointId),
      (each) => each.joints(),
      (each) => each.save("mark"),
      (each) => each.exportScene(),
    ];
    // Epochs are random.
    const plain = (answer) => (answer.epoch ? { ...answer, epoch: 0 } : answer);
    for (const call of calls)
      assert.deepEqual(plain(await call(world)), plain(await call(remote)), String(call));
    assert.equal(world.hash(), (await remote.status({ includeStateHash: true })).stateHash);
  },
  example("machines"),
);

worldTest("saves, forks and resets replay to the same hash", (world) => {
  const start = world.hash();
  world.step(20);
  assert.equal(world.save("early"), 20);
  world.step(30);
  const end = world.hash();
  const fork = world.fork("fork", { save: "early" });
  assert.equal(world.restore({ save: "early" }).world.tick, 20);
  assert.notEqual(world.hash(), end);
  for (const each of [world, fork]) each.step(30);
  assert.deepEqual([world.hash(), fork.hash()], [end, end]);
  fork.delete();
  world.deleteSave("early");
  assert.throws(() => world.restore({ save: "early" }), failure("NotFound", /early/));
  world.reset();
  assert.equal(world.status({ includeStateHash: true }).stateHash, start);
});

worldTest("packed poses are those of the bodies that can move", (world) => {
  const far = 2 ** 31 - 1;
  world.apply([{ addBody: { ...ball(9), id: far, angularVelocity: { x: 1, y: 2, z: 3 } } }]);
  world.step(10);
  const { poses } = world;
  assert.deepEqual([...poses.ids], [CRATE, BALL, far]);
  assert.deepEqual([1, BALL, 4, far, far + 1].map(poses.indexOf), [-1, 1, -1, 2, -1]);
  const columns = {
    position: poses.positions,
    rotation: poses.rotations,
    linearVelocity: poses.linearVelocities,
    angularVelocity: poses.angularVelocities,
  };
  for (const [field, column] of Object.entries(columns)) {
    const expected = [...poses.ids].flatMap((id) => Object.values(world.body(id)[field]));
    assert.equal(column.length, expected.length);
    column.forEach((value, at) => assert.ok(Math.abs(value - expected[at]) < 1e-6, field));
  }
  world.apply([{ removeBody: { id: CRATE } }]);
  assert.deepEqual([...world.poses.ids], [BALL, far]);
});

test("poses outlast the growth of memory, and lists have every page", async () => {
  const own = await Engine.load();
  const { positions } = own.createWorld("small", { bodies: [ball(7)] }).poses;
  const bodies = Array.from({ length: 12_000 }, (_, x) => ball(x));
  const large = own.createWorld("large", { bodies });
  assert.equal(large.poses.positions.at(-3), 11_999);
  assert.deepEqual(
    large.bodies().map(({ id }) => id),
    large.bodyIds,
  );
  assert.deepEqual([...positions], [7, 0, 0]);
  own.close();
  assert.throws(() => large.poses, failure("FailedPrecondition", /closed/));
});

worldTest("bad input is refused by name, and changes nothing", (world) => {
  const hash = world.hash();
  const push = { setVelocity: { id: CRATE, linear: { x: 1 } } };
  const negative = { addBody: { colliders: [{ shape: { sphere: { radius: -1 } } }] } };
  const refusals = [
    [() => world.apply([push, negative]), "InvalidArgument", /^commands\[1\].*radius/],
    [() => world.apply([push, { jump: {} }]), "InvalidArgument", /no such/, "commands[1].jump"],
    [() => world.apply([push], { epoch: 1 }), "Aborted", /epoch/],
    [() => world.body(99), "NotFound", /99/],
    [() => world.fork("w"), "AlreadyExists", /"w"/, "name"],
    [() => engine.createWorld("no spaces"), "InvalidArgument", /letters/, "name"],
    [() => engine.createWorld("x", Uint8Array.of(1, 2, 3)), "InvalidArgument", /snapshot/],
    ...[0, -1, 1.5, NaN, 2 ** 32 + 1, 1_000_001, "1"].map((ticks) => [
      () => world.step(ticks),
      "InvalidArgument",
      /from 1 to 1000000/,
      "ticks",
    ]),
  ];
  for (const [call, ...expected] of refusals) assert.throws(call, failure(...expected));
  assert.equal(world.hash(), hash);
});

// Qhull reports its errors by longjmp.
worldTest("a flat hull is refused as in a daemon", async (world) => {
  const points = [0, 1, 2, 3, 4].map((x) => ({ x, z: x * x }));
  const scene = { bodies: [{ colliders: [{ shape: { convexHull: { points } } }] }] };
  const refusal = await client.createWorld("flat", scene).catch((error) => error);
  assert.throws(() => world.restore({ scene }), { message: refusal.message });
  assert.equal(world.status().bodyCount, 4);
});

test("a deleted world is not found", () => {
  const world = engine.createWorld("gone");
  assert.equal(world.poses.ids.length, 0);
  world.delete();
  for (const call of [() => world.step(), () => world.hash(), () => world.poses])
    assert.throws(call, { reason: "WORLD_NOT_FOUND" });
});

test("the manual's example prints what it says", () => {
  const manual = readFileSync("docs/clients/typescript.md", "utf8");
  const [, source] = /^```js\n(.*?)^```$/ms.exec(manual);
  const promised = [...source.matchAll(/prints: (.*)/g)].map(([, text]) => text);
  assert.deepEqual(runInNode(source).split("\n"), promised);
});
