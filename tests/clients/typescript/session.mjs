// What a session does in the style of this language. The script must also end by itself.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect as connectHttp2, createServer } from "node:http2";
import { test } from "node:test";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { fromBinary } from "@bufbuild/protobuf";
import { Code, connect, ConnectError, PhysdError } from "physd";
import { ExchangeRequestSchema } from "physd/v1/stream_pb";

const mover = (id, x = 0) => ({ id, position: { x }, gravityScale: 0, linearVelocity: { x: 60 } });
let worlds = 0;

/** Gives the body a paused world, and closes its client afterwards. */
function withWorld(name, body) {
  test(name, async () => {
    const client = connect(process.env.SERVER);
    const scene = { bodies: [mover(1), mover(2, 100), mover(3, 200)] };
    const world = await client.createWorld(`w${++worlds}`, scene, { paused: true });
    await body(client, world).finally(() => client.close());
  });
}

withWorld("only a failure that nobody waits for is reported", async (client, world) => {
  const fields = [];
  const session = client.session({ onError: ({ field }) => fields.push(field) });
  session.apply(world, [{ wakeBody: { id: 9 } }]);
  session.apply(world, [{ wakeBodies: {} }]);
  await assert.rejects(session.apply(world, [{ sleep: {} }]), { field: "commands[0].sleep" });
  const error = await session.step("none").catch((error) => error);
  assert.ok(error instanceof PhysdError && error instanceof ConnectError);
  assert.ok(!(new ConnectError("another's") instanceof PhysdError));
  while (fields.length < 2) await session.step(world);
  assert.deepEqual(fields, ["commands[0].wakeBodies", "commands[0].wake_body.id"]);
});

withWorld("an input is copied as it is made", async (client, world) => {
  const session = client.session();
  const ids = Float64Array.of(1);
  const first = session.apply(world, [{ applyForces: { ids } }]);
  ids[0] = 9;
  await assert.rejects(session.apply(world, [{ applyForces: { ids } }]), { code: Code.NotFound });
  assert.equal((await first).tick, 1);
});

withWorld("the inputs of one turn travel in one request", async (_, world) => {
  const counts = [];
  const daemon = connectHttp2(`http://${process.env.SERVER}`);
  const relay = createServer().on("stream", (near, headers) => {
    const far = daemon.request({ ...headers });
    for (const end of [near, far]) end.on("error", () => {});
    near.on("data", (data) =>
      counts.push(fromBinary(ExchangeRequestSchema, data.subarray(5)).inputs.length),
    );
    near.pipe(far).on("response", (response) => {
      near.respond(response);
      far.pipe(near);
    });
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const session = connect(`127.0.0.1:${relay.address().port}`).session();
  await session.step(world);
  session.apply(world, []);
  await Promise.resolve();
  session.apply(world, []);
  await session.step(world);
  session.close();
  daemon.destroy();
  relay.close();
  assert.equal(counts.at(-1), 3);
});

withWorld("frames go to a callback, or else to the session's loop", async (client, world) => {
  const session = client.session();
  const called = [];
  await session.watch(world, { onFrame: (_, { mirror }) => called.push(mirror.tick) });
  const looped = [await session.watch(world), await session.watch(world)];
  await session.step(world);
  const taken = [];
  for await (const [frame, subscription] of session) {
    assert.equal(subscription.mirror.tick, frame.tick);
    if (taken.push(`${looped.indexOf(subscription)}:${frame.tick}`) === 4) session.close();
  }
  assert.deepEqual(called, [0, 1]);
  assert.deepEqual(taken.sort(), ["0:0", "0:1", "1:0", "1:1"]);
});

withWorld("frames that are not taken are bounded", async (client, world) => {
  const session = client.session();
  const subscription = await session.watch(world);
  for (let tick = 0; tick < 400; ++tick) await world.step();
  let waiting = 0;
  while (subscription.take()) ++waiting;
  assert.ok(waiting <= 256, `${waiting} frames were read`);
  for await (const { tick } of subscription) if (tick === 400) break;
  assert.ok(Math.abs(subscription.mirror.bodies.get(1).position.x - 400) < 0.01);
});

withWorld("a signal ends calls, inputs and the opening of a mirror", async (client, world) => {
  const session = client.session();
  const control = new AbortController();
  const options = { signal: control.signal };
  const all = [session.step(world, 1, options), session.watch(world, options)];
  all.push(world.mirror(options), world.snapshot(options), client.listWorlds(options));
  control.abort();
  await Promise.all(all.map((each) => assert.rejects(each, { reason: "CANCELLED" })));
  await assert.rejects(world.status({ timeoutMs: 0 }), { code: Code.DeadlineExceeded });
  assert.equal((await session.query(world, [{ bodyContacts: { id: 1 } }])).tick, 0);
});

withWorld("a watch that is given up on its way leaves no subscriber", async (client, world) => {
  const session = client.session();
  await session.step(world);
  const control = new AbortController();
  const watch = session.watch(world, { signal: control.signal });
  await nextTurn();
  control.abort();
  await assert.rejects(watch, { code: Code.Canceled });
  await session.step(world);
  await session.step(world);
  const signal = AbortSignal.timeout(60_000);
  while ((await world.status({ signal })).subscriberCount > 0) await sleep(10);
});

withWorld("bodies follow their rows, and keep their last pose", async (client, world) => {
  const session = client.session();
  const { mirror } = await session.watch(world, { onFrame() {} });
  await session.step(world);
  const [first, , third] = [1, 2, 3].map((id) => mirror.bodies.get(id));
  const before = third.position;
  const more = Array.from({ length: 20 }, (_, index) => ({ addBody: mover(10 + index) }));
  session.apply(world, [{ removeBody: { id: 1 } }, ...more]);
  await session.step(world);
  const xs = [first.position, before, { ...third }.position].map(({ x }) => Math.round(x));
  assert.deepEqual(xs, [1, 201, 202]);
  const { ids, indexOf } = mirror.poses;
  assert.deepEqual([ids.length, ids[indexOf(3)], indexOf(1)], [22, 3, -1]);
  assert.equal(mirror.posesAt(1.5).positions[3 * indexOf(3)].toFixed(2), "201.50");
});

withWorld("a save can be exported, and a world reset", async (client, world) => {
  await world.step(10);
  await world.save("ten");
  await world.reset();
  const xs = [await world.exportScene(), await world.exportScene({ save: "ten" })].map(
    ({ bodies }) => Math.round(bodies[0].position.x),
  );
  assert.deepEqual(xs, [0, 10]);
  const copy = await client.createWorld("copy", await world.snapshot({ save: "ten" }), {
    paused: true,
  });
  assert.equal((await copy.status()).tick, 10);
});

test("a session that is told to gives up on a daemon that is not there", async () => {
  let attempts = 0;
  const options = { reconnectMs: 100, onDisconnect: () => ++attempts };
  const session = connect(`unix:${process.argv[1]}.sock`).session(options);
  await assert.rejects(session.step("w"), { code: Code.Unavailable });
  await assert.rejects(session[Symbol.asyncIterator]().next(), { code: Code.Unavailable });
  assert.ok(attempts > 0);
});
