// The rooms here are paused and stepped, so they take the same course on a machine of any speed.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { Connection } from "../../clients/examples/football/dist/server/connection.js";
import { BALL } from "../../clients/examples/football/dist/shared/scene.js";
import { dial, host, PATIENCE_MS, until, WebSocket, WebSocketServer } from "./hosting.mjs";

const MAIN = "clients/examples/football/dist/server/main.js";

function roomTest(name, body, options) {
  test(name, { timeout: 3 * PATIENCE_MS }, async (context) => {
    const hosted = await host({ paused: true, ...options });
    context.after(hosted.stop);
    await hosted.step(6);
    await body(hosted);
  });
}

/** A seated socket. Its `status` is the latest. */
async function sit(game, query) {
  const socket = dial(game, query);
  socket.on("message", (data, isUpdate) => isUpdate || (socket.status = JSON.parse(data)));
  await once(socket, "message");
  return socket;
}

/** Returns once the server has read the messages. */
async function say(socket, ...messages) {
  for (const message of messages) socket.send(message);
  socket.ping();
  await once(socket, "pong");
}

async function closing(socket) {
  const [code, reason] = await once(socket, "close");
  return `${code} ${reason}`.trim();
}

const speedOf = ({ linearVelocity: { x = 0, z = 0 } = {} }) => Math.hypot(x, z);
const isBoosting = ({ forcesState }) => forcesState.slots.some((force) => force.local);

roomTest("bots score, and a new match follows the last", async ({ step, referee, world }) => {
  const { endTick } = referee;
  await step(endTick);
  assert.ok(referee.score[0] + referee.score[1] >= 2, `the score is ${referee.score}`);
  assert.equal((await world.body(BALL.id)).disabled, true);
  await step(7 * 60);
  assert.deepEqual(referee.score, [0, 0]);
  assert.ok(referee.endTick > endTick);
  assert.ok(!(await world.body(BALL.id)).disabled);
});

roomTest("a car that lands on its roof gets back on its wheels", async ({ game, step, world }) => {
  await sit(game);
  await step(60);
  await world.apply([
    { teleport: { id: 1, position: { x: 20, y: 2, z: -15 }, rotation: { z: 1, w: 0 } } },
  ]);
  await step(180);
  const { x = 0, z = 0 } = (await world.body(1)).rotation;
  assert.ok(1 - 2 * (x * x + z * z) > 0.99);
});

roomTest("a silent page's car stops, and a bot drives it once the page leaves", async (hosted) => {
  const { game, step, world } = hosted;
  const [page, other] = [await sit(game), await sit(game)];
  await step(60);
  await say(page, "70,1,4,1,0");
  await step(30);
  assert.ok(speedOf(await world.body(1)) > 5);
  await step(120);
  assert.ok(speedOf(await world.body(1)) < 0.1);
  page.close();
  await until(() => other.status.people.join() === "2");
  await step(60);
  assert.ok(speedOf(await world.body(1)) > 2);
});

roomTest(
  "boost and jumps are rationed, whatever a page asks for",
  async ({ game, step, world }) => {
    const page = await sit(game);
    await step(60);
    const [heights, boosts] = [[], []];
    for (let tick = 67; tick < 247; tick += 6) {
      await say(page, ...[0, 1, 2].map((later) => `${tick + later},0,0,0,1`));
      await step(6);
      heights.push((await world.body(1)).position.y);
    }
    assert.ok(Math.max(...heights) > 2 && Math.max(...heights) < 3.5, heights.join());
    await world.apply([{ teleport: { id: 1, position: { x: 23, y: 0.7, z: -20 } } }]);
    for (let tick = 247; tick < 427; tick += 6) {
      await say(page, `${tick},0,0,1,0`);
      await step(6);
      boosts.push(isBoosting(await world.body(1)));
    }
    // The tank lasts 120 ticks, and the input after those finds that it is empty.
    assert.deepEqual(boosts, [...Array(21).fill(true), ...Array(9).fill(false)]);
  },
);

roomTest("an input for a used or distant tick does nothing", async ({ game, step, world }) => {
  const page = await sit(game);
  const throttleAfter = async (input) => {
    await say(page, input);
    await step(6);
    return (await world.body(1)).vehicleState.input?.throttle ?? 0;
  };
  await step(192);
  assert.equal(await throttleAfter("30,1,0,0,0"), 0);
  assert.equal(await throttleAfter("999999999999999,1,0,0,0"), 0);
  assert.equal(await throttleAfter("200,1,0,0,0"), 1);
  assert.equal(await throttleAfter("200,-1,0,0,0"), 1);
});

roomTest("a page that sends anything but inputs is closed", async ({ game }) => {
  const answerTo = async (message) => {
    const page = await sit(game);
    page.send(message);
    return closing(page);
  };
  for (const text of [
    "",
    "{}",
    "9,2,0,0,0",
    "9,1,5,0,0",
    "9,1,0.5,0,0",
    "-9,1,0,0,0",
    "9,1,0,0,0,0",
  ])
    assert.equal(await answerTo(text), "1008 The message is not an input.", text);
  assert.equal(await answerTo(Buffer.of(1)), "1008 Messages must be text.");
  assert.equal(await answerTo("1".repeat(65)), "1009");
  assert.deepEqual((await sit(game)).status.people, [1]);
});

roomTest("a page that sends too much is closed", async ({ game }) => {
  for (const [count, send] of [
    [2000, (page) => page.send("9,1,0,0,0")],
    [2000, (page) => page.pong()],
    [40, (page) => page.send("watch")],
  ]) {
    const page = await sit(game);
    const closed = closing(page);
    await until(() => {
      if (page.readyState !== page.OPEN) return true;
      for (let sent = 0; sent < count; ++sent) send(page);
    });
    assert.equal(await closed, "1008 Too many messages.", String(send));
  }
});

test("a page that does not read is dropped", async (context) => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  context.after(() => server.close());
  await once(server, "listening");
  const page = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  context.after(() => page.terminate());
  const [[socket]] = await Promise.all([once(server, "connection"), once(page, "open")]);
  page.pause();
  const connection = new Connection(socket);
  const closed = new Promise((done) => (connection.onClose = done));
  // The kernel's buffers fill first.
  for (let sent = 0; socket.readyState === socket.OPEN; ++sent) {
    assert.ok(socket.bufferedAmount < 400_000 && sent < 10_000);
    connection.send(new Uint8Array(65_536));
  }
  await closed;
});

roomTest("it listens on loopback, and only to its own pages", async ({ game }) => {
  assert.equal(new URL(game.url).hostname, "127.0.0.1");
  for (const origin of ["http://elsewhere.example", "http://127.0.0.1:1", "null", undefined]) {
    const [error] = await once(dial(game, "", { origin }), "error");
    assert.match(error.message, /403/);
  }
  for (const [path, status] of [
    ["/?room=1", 200],
    ["/../server/main.js", 404],
    ["/build.js", 404],
  ]) {
    const [response] = await once(get(game.url, { path }), "response");
    assert.equal(response.resume().statusCode, status, path);
  }
});

roomTest(
  "pages fill one room and then the next",
  async ({ game }) => {
    const seats = [];
    for (let page = 0; page < 7; ++page) {
      const { room, car } = (await sit(game)).status;
      seats.push(`${room}.${car}`);
    }
    assert.deepEqual(seats, ["1.1", "1.2", "1.3", "1.4", "1.5", "1.6", "2.1"]);
    assert.equal(await closing(dial(game, "?room=1")), "1013 Every seat is taken.");
    assert.equal(await closing(dial(game, "?room=3")), "1008 There is no such room.");
    assert.equal((await sit(game, "?room=2")).status.car, 2);
  },
  { rooms: 2 },
);

roomTest("a room that is reset starts a new match", async ({ step, referee, world }) => {
  const { endTick } = referee;
  await step(300);
  await world.reset();
  await step(120);
  assert.equal(referee.endTick, endTick);
  assert.ok(speedOf(await world.body(1)) > 5);
});

roomTest("the command prints its address, and deletes its rooms as it ends", async (hosted) => {
  const { client, game, address } = hosted;
  await game.close();
  const server = spawn("node", [MAIN, `--physd=${address}`, "--rooms=2"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const [line] = await once(createInterface(server.stdout), "line");
    const url = line.match(/^Play at (http:\/\/127\.0\.0\.1:\d+)$/)[1];
    assert.equal((await sit({ url })).status.rooms, 2);
  } finally {
    server.kill("SIGINT");
  }
  assert.deepEqual(await once(server, "exit"), [0, null]);
  assert.equal((await client.listWorlds()).worlds.length, 0);
  const { stderr } = spawnSync("node", [MAIN, `--physd=${address}`, "--rooms=0"]);
  assert.equal(String(stderr), "football: --rooms must be a whole number from 1 to 100\n");
});
