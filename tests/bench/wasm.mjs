// Times the WebAssembly engine. It prints the modules' sizes, the cost of a rollback over that of
// native steps, and the cost of a step beside the npm builds of Rapier and Jolt.
//
//   npm install --prefix /tmp/peers @dimforge/rapier3d-simd-compat jolt-physics
//   scripts/build physd && scripts/build-embedded wasm && scripts/build-web
//   for name in room terrain; do PYTHONPATH=tests/bench python3 -m scenes $name /tmp/$name.json; done
//   node --experimental-wasm-relaxed-simd tests/bench/wasm.mjs --rollback /tmp/room.json \
//     --rapier /tmp/peers/node_modules/@dimforge/rapier3d-simd-compat \
//     --jolt /tmp/peers/node_modules/jolt-physics /tmp/room.json:1800 /tmp/terrain.json:300
//
// A scene is FILE:TICKS, or FILE:TICKS:UNTIMED if the first of those ticks should not count.
// `--build exact` times the other module, and may be given beside `--build relaxed`. PHYSD_BIN may
// name another folder with physd.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { setFlagsFromString } from "node:v8";
import { gzipSync } from "node:zlib";
import { joltEngine } from "./wasm/on-jolt.mjs";
import { physdEngine } from "./wasm/on-physd.mjs";
import { rapierEngine } from "./wasm/on-rapier.mjs";
import { timeRollback } from "./wasm/rollback.mjs";
import { cpuMilliseconds } from "./wasm/timing.mjs";

const TURNS = 10;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    build: { type: "string", multiple: true },
    rollback: { type: "string" },
    rapier: { type: "string" },
    jolt: { type: "string" },
  },
});
const builds = values.build ?? ["relaxed"];

// Every module is optimised as it loads, so that no compiler's time is counted among the steps.
setFlagsFromString("--no-liftoff");
setFlagsFromString("--no-wasm-lazy-compilation");

const readScene = (file) => JSON.parse(readFileSync(file, "utf8"));
const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

function printHeading(...cells) {
  console.log();
  printRow(...cells);
  printRow("---", ...cells.slice(1).map(() => "--:"));
}

function printSizes() {
  printHeading("Module", "KB", "Gzipped");
  for (const name of ["physd-relaxed.wasm", "physd-exact.wasm"]) {
    const folder = new URL("../../clients/typescript/dist/embedded/", import.meta.url);
    const bytes = readFileSync(new URL(name, folder));
    const sizes = [bytes, gzipSync(bytes, { level: 9 })].map(({ length }) => length / 1000);
    printRow(name, ...sizes.map(Math.round));
  }
}

async function printRollback(file) {
  printHeading("Rollback", "Restore and ten steps, ms", "Ten native steps", "Ratio", "Of turns");
  for (const build of builds) {
    const { local, native, ratios } = await timeRollback(readScene(file), build);
    const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
    printRow(build, local.toFixed(2), native.toFixed(2), (local / native).toFixed(2), range);
  }
}

/** Gives each engine's milliseconds for a step, and the mean height at which its bodies end. */
async function race(engines, scene, ticks, untimed) {
  const worlds = [];
  for (const engine of engines) worlds.push(await engine.load(scene));
  const times = worlds.map(() => 0);
  const advance = (world, count) => {
    for (let tick = 0; tick < count; ++tick) world.step();
  };
  for (const world of worlds) advance(world, untimed);
  const share = Math.ceil((ticks - untimed) / TURNS);
  for (let done = untimed; done < ticks; done += share) {
    for (const [index, world] of worlds.entries())
      times[index] += cpuMilliseconds(() => advance(world, Math.min(share, ticks - done)));
  }
  return worlds.map((world, index) => {
    const heights = world.heights();
    world.close();
    const height = heights.reduce((sum, each) => sum + each) / heights.length;
    return { time: times[index] / (ticks - untimed), height };
  });
}

// The heights show that the engines have done the same work.
async function printRaces(peers) {
  const engines = [...builds.map(physdEngine), ...peers];
  const speedUps = [];
  const names = engines.map(({ name }) => `${name}, ms`);
  printHeading("Scene", "Ticks", ...names, "Speed-up", "Mean heights at the end");
  for (const argument of positionals) {
    const [file, ticks, untimed = 0] = argument.split(":");
    if (!(Number(ticks) > Number(untimed))) throw new Error(`${argument} is not FILE:TICKS`);
    const results = await race(engines, readScene(file), Number(ticks), Number(untimed));
    const times = results.map(({ time }) => time);
    speedUps.push(Math.min(...times.slice(builds.length)) / times[0]);
    printRow(
      basename(file, ".json"),
      ticks,
      ...times.map((time) => Number(time.toPrecision(3))),
      peers.length > 0 ? speedUps.at(-1).toFixed(2) : "",
      results.map(({ height }) => height.toPrecision(3)).join(", "),
    );
  }
  if (peers.length === 0) return;
  const mean = Math.exp(speedUps.reduce((sum, each) => sum + Math.log(each), 0) / speedUps.length);
  const worst = Math.min(...speedUps).toFixed(2);
  console.log(`\nSpeed-up of ${builds[0]}: geometric mean ${mean.toFixed(2)}, worst ${worst}`);
}

printSizes();
if (values.rollback) await printRollback(values.rollback);
if (positionals.length > 0)
  await printRaces([
    ...(values.rapier ? [await rapierEngine(values.rapier)] : []),
    ...(values.jolt ? [await joltEngine(values.jolt)] : []),
  ]);
// Jolt's idle workers would keep Node.js running.
process.exit();
