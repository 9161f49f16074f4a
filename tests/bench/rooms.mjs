// Prints the CPU that four rooms of a car game take in Node.js and the daemon together, over what
// they take with Rapier's npm build in the game's own process. The two play in turns, at 60 Hz.
//
//   npm install --prefix /tmp/rapier @dimforge/rapier3d-compat @dimforge/rapier3d-simd-compat
//   scripts/build physd && scripts/build-web
//   node tests/bench/rooms.mjs /tmp/rapier/node_modules/@dimforge/*
//
// Of several builds of Rapier, the fastest counts. PHYSD_BIN may name another folder with physd.
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { CARS, TICK_RATE } from "./rooms/game.mjs";

const TURN_SECONDS = 3;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const { values, positionals: peers } = parseArgs({
  allowPositionals: true,
  options: {
    turns: { type: "string", default: "9" },
    // Seconds of play before the turns, in which V8 compiles each side's code.
    "warm-up": { type: "string", default: "60" },
  },
});
if (peers.length === 0) throw new Error("name the folder of at least one Rapier package");

/** The time that each of a process's threads has run, in microseconds. */
function threadTimes(pid) {
  const read = (id) => parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, "ascii")) / 1000;
  return new Map(readdirSync(`/proc/${pid}/task`).map((id) => [id, read(id)]));
}

async function start(script, argument) {
  const child = fork(here(`rooms/${script}`), [argument]);
  child.on("exit", (status) => status && process.exit(1));
  await once(child, "message");
  return async (seconds) => {
    child.send(seconds * TICK_RATE);
    const [turn] = await once(child, "message");
    return { ...turn, node: turn.microseconds / turn.roomTicks, daemon: 0 };
  };
}

async function startPhysd() {
  const folder = mkdtempSync(join(tmpdir(), "rooms"));
  const address = `unix:${folder}/physd.sock`;
  const program = join(process.env.PHYSD_BIN ?? here("../../build/bin"), "physd");
  const daemon = spawn(program, ["serve", `--listen=${address}`], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  process.on("exit", () => {
    daemon.kill("SIGKILL");
    rmSync(folder, { recursive: true });
  });
  await once(daemon.stdout, "data");
  const play = await start("on-physd.mjs", address);
  return async (seconds) => {
    const before = threadTimes(daemon.pid);
    const turn = await play(seconds);
    for (const [id, time] of threadTimes(daemon.pid))
      turn.daemon += (time - (before.get(id) ?? 0)) / turn.roomTicks;
    return turn;
  };
}

const median = (numbers) => numbers.sort((a, b) => a - b)[Math.floor(numbers.length / 2)];
const cost = ({ node, daemon }) => node + daemon;

function print({ name, turns }) {
  const middle = (figure) => median(turns.map(figure)).toFixed(0);
  const total = (key) => turns.reduce((sum, turn) => sum + turn[key], 0);
  const speed = (total("distance") / total("roomTicks") / CARS) * TICK_RATE;
  console.log(
    `${name}: ${middle(cost)} µs for a room's tick (Node.js ${middle((turn) => turn.node)}, ` +
      `daemon ${middle((turn) => turn.daemon)}); ${total("goals")} goals, cars at ${speed.toFixed(1)} m/s`,
  );
}

const sides = [{ name: "physd", play: await startPhysd(), turns: [] }];
for (const peer of peers)
  sides.push({ name: basename(peer), play: await start("on-rapier.mjs", peer), turns: [] });
await Promise.all(sides.map(({ play }) => play(Number(values["warm-up"]))));
for (let turn = 0; turn < Number(values.turns); ++turn)
  for (const side of sides) side.turns.push(await side.play(TURN_SECONDS));

sides.forEach(print);
const [physd, ...others] = sides;
const [fastest] = others.sort((a, b) => median(a.turns.map(cost)) - median(b.turns.map(cost)));
const ratios = physd.turns.map((turn, index) => cost(turn) / cost(fastest.turns[index]));
const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
console.log(`physd over ${fastest.name}: ${median(ratios).toFixed(2)} (turns from ${range})`);
process.exit();
