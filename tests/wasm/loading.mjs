import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  BUILDS,
  bundle,
  Engine,
  failure,
  install,
  modulePath,
  NO_RELAXED_SIMD,
  page,
  project,
  runInNode,
} from "./harness.mjs";

const RELAXED_FLAGS = process.execArgv.filter((flag) => flag.includes("relaxed-simd"));

const CHOICES = `
import { Engine } from "physd/embedded";
for (const build of [undefined, "relaxed"])
  console.log(await Engine.load({ build }).then((engine) => engine.build, (error) => error.message));
`;
const REFUSED_RELAXED = /^exact\n\[failed_precondition\] build: .* no relaxed SIMD that fuses/;

test("a host that fuses gets the relaxed build", { skip: NO_RELAXED_SIMD }, async () => {
  assert.equal((await Engine.load()).build, "relaxed");
  assert.equal((await Engine.load({ build: "exact" })).build, "exact");
});

test("Chromium gets the relaxed build", async () => {
  const build = await page.evaluate(async () => (await window.physd.Engine.load()).build);
  assert.equal(build, "relaxed");
});

test(
  "a host without relaxed SIMD gets the exact build",
  { skip: parseInt(process.versions.node) > 20 && "this Node.js always has it" },
  () => assert.match(runInNode(CHOICES), REFUSED_RELAXED),
);

test(
  "a host whose relaxed SIMD does not fuse gets the exact build",
  { skip: NO_RELAXED_SIMD || (process.arch !== "x64" && "only x86-64 can do without fusing") },
  () => assert.match(runInNode(CHOICES, [...RELAXED_FLAGS, "--no-enable-fma3"]), REFUSED_RELAXED),
);

test("an unknown build is refused", () =>
  assert.rejects(Engine.load({ build: "fast" }), failure("InvalidArgument", /exact/, "build")));

test("a module may be given as a path, a URL or bytes", async () => {
  const path = modulePath("exact");
  for (const exact of [path, pathToFileURL(path), pathToFileURL(path).href, readFileSync(path)]) {
    const engine = await Engine.load({ build: "exact", modules: { exact } });
    assert.equal(engine.createWorld("w", { bodies: [{}] }).status().bodyCount, 1);
  }
  await assert.rejects(
    Engine.load({ build: "exact", modules: { exact: Buffer.from("<html>") } }),
    failure("FailedPrecondition", /physd-exact.wasm from the given bytes \(CompileError/),
  );
});

test("a page is told which module is missing", async () => {
  const message = await page.evaluate(() =>
    window.physd.Engine.load({ modules: { relaxed: "gone.wasm" } }).catch(String),
  );
  assert.match(message, /physd-relaxed.wasm from gone.wasm .*status 404.*option `modules`/);
});

test("a package without the modules says how to get them", () => {
  const folder = install("without-modules");
  for (const build of BUILDS)
    rmSync(join(folder, `node_modules/physd/dist/embedded/physd-${build}.wasm`));
  const source = `import { Predictor } from "physd/embedded";
    await Predictor.create().catch((error) => console.log(error.message));`;
  assert.match(runInNode(source, [], folder), /ENOENT.*scripts\/build-embedded wasm/);
});

test("a page's bundle has no transport", () => {
  const [{ inputs }] = Object.values(bundle.metafile.outputs);
  const included = Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0);
  assert.ok(included.some((path) => path.endsWith("physd/dist/embedded/predictor.js")));
  const network =
    /connect-(web|node)|transport|\/protocol(-grpc.*)?\/|physd\/dist\/(connection|client|session)/;
  assert.deepEqual(
    included.filter((path) => network.test(path)),
    [],
  );
});

const TYPED = `
import { Engine, Predictor, type CommandInit, type Event } from "physd/embedded";
const commands: CommandInit[] = [{ addBody: {} }];
const world = (await Engine.load({ build: "exact" })).createWorld("w");
export const events: Event[] = world.step().events;
const predictor = await Predictor.create({ player: 1 });
export const tick: number = predictor.predict(commands).inputTick;
// @ts-expect-error Only its updates change it.
predictor.step();
`;

test("the tarball's types serve a strict project", () => {
  writeFileSync(join(project, "typed.mts"), TYPED);
  const flags = "--noEmit --strict --skipLibCheck --target es2022 --module nodenext".split(" ");
  const tsc = resolve("clients/node_modules/.bin/tsc");
  const { status, stdout } = spawnSync(tsc, [...flags, "typed.mts"], { cwd: project });
  assert.equal(status, 0, String(stdout));
});

const EXHAUSTED = `
import { Engine } from "physd/embedded";
const engine = await Engine.load();
const bodies = Array.from({ length: 2000 }, (_, x) => ({ position: { x }, colliders: [{ shape: { sphere: { radius: 0.4 } } }] }));
const world = engine.createWorld("first", { bodies });
world.poses;
const attempt = (work) => { try { work(); } catch (error) { console.log(error.name, error.message); } };
attempt(() => engine.createWorld("large", new Uint8Array(64 << 20)));
console.log(world.status().bodyCount);
attempt(() => { for (let copy = 0; copy < 1000; ++copy) world.fork("copy" + copy); });
attempt(() => world.step());
attempt(() => world.poses);
console.log((await Engine.load()).createWorld("first", { bodies }).status().bodyCount);
`;

test("an engine that runs out of memory says so, and stays dead", () => {
  const lines = runInNode(EXHAUSTED, ["--wasm-max-mem-pages=768"]).split("\n");
  const [refusal, countAfterRefusal, trap, step, poses, countInAnother] = lines;
  assert.match(refusal, /resource_exhausted.* no memory for the request/);
  assert.match(trap, /the engine has stopped, and its worlds are lost .* out of memory/);
  assert.deepEqual([step, poses], [trap, trap]);
  assert.deepEqual([countAfterRefusal, countInAnother], ["2000", "2000"]);
});
