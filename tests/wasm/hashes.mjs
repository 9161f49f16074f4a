// Each host builds a scene's shapes itself, and must then have the native hash at every tick.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { BUILDS, client, engine, Engine, NO_RELAXED_SIMD, page } from "./harness.mjs";

const MOST_TICKS = 900;
const FILES = ["examples/scenes", "tests/embedded/scenes"].flatMap((folder) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(".json") ? `${folder}/${name}` : [])),
);

// It runs in the page too. Each build has one engine, so that its code stays compiled.
async function hashesOf({ build, scene, ticks }) {
  const engines = (globalThis.engines ??= {});
  engines[build] ??= await globalThis.physd.Engine.load({ build });
  const world = engines[build].createWorld("hashed", scene);
  try {
    return Array.from({ length: ticks }, () => (world.step(), world.hash()));
  } finally {
    world.delete();
  }
}
globalThis.physd = { Engine };

const HOSTS = { "Node.js": hashesOf, Chromium: (job) => page.evaluate(hashesOf, job) };

// It stops early once nothing moves.
function nativeHashes(file) {
  const output = execFileSync(`${process.env.PHYSD_BIN}/hash_ticks`, [file, String(MOST_TICKS)]);
  return output.toString().trim().split("\n");
}

/** A snapshot goes from here to a daemon and back, with a third of the ticks at each place. */
async function checkSnapshots(scene, expected) {
  const third = Math.floor(expected.length / 3);
  const first = engine.createWorld("first", scene);
  first.step(third);
  const snapshot = first.snapshot();
  first.delete();
  const second = await client.createWorld("second", snapshot, { paused: true });
  await second.step(third, { view: "STEP_VIEW_NONE" });
  const last = engine.createWorld("last", await second.snapshot().finally(() => second.delete()));
  last.step(third);
  const hash = last.hash();
  last.delete();
  assert.equal(hash, expected[3 * third - 1]);
}

for (const file of FILES) {
  test(`${file} has the native hash at every tick`, async (context) => {
    const expected = nativeHashes(file);
    assert.ok(new Set(expected).size > 10, "the scene hardly moves");
    const { scene } = await client.importScene(file, readFileSync(file));
    for (const [host, run] of Object.entries(HOSTS)) {
      for (const build of BUILDS) {
        const skip = host === "Node.js" && build === "relaxed" && NO_RELAXED_SIMD;
        await context.test(`${file}: ${build} in ${host}`, { skip }, async () => {
          const hashes = await run({ build, scene, ticks: expected.length });
          const first = expected.findIndex((hash, index) => hash !== hashes[index]);
          assert.equal(first, -1, `the hashes differ from tick ${first + 1}`);
        });
      }
    }
    await context.test(`${file}: by way of snapshots`, () => checkSnapshots(scene, expected));
  });
}
