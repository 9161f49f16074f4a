// Times a restore and ten steps in WebAssembly, in turns with the same steps in a daemon.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Engine } from "../../../clients/typescript/dist/embedded/index.js";
import { connect } from "../../../clients/typescript/dist/node.js";
import { cpuMilliseconds } from "./timing.mjs";

const REPLAYED_TICKS = 10;
const REPLAYS = 20;
// The turns start from states that are this many ticks apart.
const [TURNS, TICKS_APART] = [9, 190];
const NO_VIEW = { view: "STEP_VIEW_NONE" };

async function startDaemon() {
  const folder =
    process.env.PHYSD_BIN ?? fileURLToPath(new URL("../../../build/bin", import.meta.url));
  const daemon = spawn(join(folder, "physd"), ["serve", "--listen=127.0.0.1:0", "--threads=1"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  process.on("exit", () => daemon.kill("SIGKILL"));
  const [line] = await once(createInterface(daemon.stdout), "line");
  return connect(line.split(" ").at(-1));
}

function replayLocally(world) {
  world.save("turn");
  const total = cpuMilliseconds(() => {
    for (let replay = 0; replay < REPLAYS; ++replay) {
      world.restore({ save: "turn" });
      world.step(REPLAYED_TICKS);
    }
  });
  return total / REPLAYS;
}

// The daemon's profile counts only the engine's steps, and not the restore or the calls.
async function replayNatively(world) {
  await world.save("turn");
  let seconds = 0;
  for (let replay = 0; replay < REPLAYS; ++replay) {
    const before = await world.restore({ save: "turn" });
    const after = await world.step(REPLAYED_TICKS, NO_VIEW);
    seconds += after.world.profile.stepSeconds - before.world.profile.stepSeconds;
  }
  return (1000 * seconds) / REPLAYS;
}

/** Gives the mean milliseconds of each side, and the ratio in each turn. */
export async function timeRollback(scene, build) {
  const here = (await Engine.load({ build })).createWorld("bench", scene);
  const there = await (await startDaemon()).createWorld("bench", scene, { paused: true });
  const result = { local: 0, native: 0, ratios: [] };
  for (let turn = 0; turn < TURNS; ++turn) {
    here.step(TICKS_APART);
    await there.step(TICKS_APART, NO_VIEW);
    const [local, native] = [replayLocally(here), await replayNatively(there)];
    result.local += local / TURNS;
    result.native += native / TURNS;
    result.ratios.push(local / native);
  }
  const { stateHash } = await there.status({ includeStateHash: true });
  if (stateHash !== here.hash()) throw new Error("the two sides took different steps");
  return result;
}
