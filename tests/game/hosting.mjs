// A daemon and a game server on free ports, and sockets to them. tests/bench/football.mjs uses it too.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Game } from "../../clients/examples/football/dist/server/game.js";
import { connect } from "../../clients/typescript/dist/node.js";
import { poller } from "../browser/polling.mjs";

export const require = createRequire(new URL("../../clients/", import.meta.url));
export const { WebSocket, WebSocketServer } = require("ws");

// Only a failure waits this long.
export const PATIENCE_MS = 90_000;

export const until = poller(PATIENCE_MS, 30);

// None outlives a test that fails.
const daemons = [];
process.on("exit", () => daemons.forEach((daemon) => daemon.kill()));

/** Its `world` and `referee` are the first room's. `stop` fails if the daemon refused any input. */
export async function host(options) {
  const flags = ["serve", "--listen=127.0.0.1:0", "--http=off", "--threads=1"];
  const program = `${process.env.PHYSD_BIN ?? "build/bin"}/physd`;
  const daemon = spawn(program, flags, { stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(daemon, "exit");
  daemons.push(daemon);
  let log = "";
  daemon.stderr.on("data", (text) => (log += text));
  const { value: line } = await createInterface(daemon.stdout)[Symbol.asyncIterator]().next();
  assert.ok(line, `physd did not start: ${log}`);
  const address = line.split(" ").at(-1);
  const client = connect(address);
  const errors = [];
  const session = client.session({ onError: (error) => errors.push(error.message) });
  const game = await Game.start(client, session, { rooms: 1, ...options });
  const { world, referee } = game.rooms[0];
  return {
    ...{ address, client, session, game, world, referee },
    /** Steps a paused room, and lets the server act between steps as it would in real time. */
    async step(ticks) {
      for (; ticks > 0; ticks -= 6) await session.step(world, Math.min(ticks, 6));
    },
    async stop() {
      const refused = [...errors];
      await game.close();
      client.close();
      daemon.kill();
      await exited;
      assert.deepEqual(refused, []);
    },
  };
}

/** Opens the socket that a page would. */
export function dial(game, query = "", options = { origin: game.url }) {
  return new WebSocket(`${game.url.replace("http", "ws")}/play${query}`, options);
}
