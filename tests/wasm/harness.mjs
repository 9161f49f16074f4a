// Sets the package up as a user has it: its tarball in a project outside the checkout, and a page
// that is bundled from there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, extname, join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { browser, Daemon } from "../browser/harness.mjs";

const esbuild = createRequire(resolve("clients/package.json"))("esbuild");

export const BUILDS = ["relaxed", "exact"];
/** Why this Node.js cannot run the relaxed build, if it cannot. */
export const NO_RELAXED_SIMD =
  parseInt(process.versions.node) < 20 && "Node.js before 20 has only a draft of relaxed SIMD";

const scratch = fs.mkdtempSync(join(tmpdir(), "physd-wasm-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

/** Unpacks the tarball into a new project, which has only the dependencies that it declares. */
export function install(name) {
  const { version, dependencies } = JSON.parse(fs.readFileSync("clients/typescript/package.json"));
  const modules = join(scratch, name, "node_modules");
  fs.mkdirSync(join(modules, "physd"), { recursive: true });
  const tarball = resolve(`build/packages/physd-${version}.tgz`);
  execFileSync("tar", ["-xzf", tarball, "--strip-components=1"], { cwd: join(modules, "physd") });
  for (const dependency of Object.keys(dependencies)) {
    fs.mkdirSync(join(modules, dependency, ".."), { recursive: true });
    fs.symlinkSync(resolve("clients/node_modules", dependency), join(modules, dependency));
  }
  return join(scratch, name);
}

export const project = install("project");
const resolveInProject = createRequire(join(project, "index.js")).resolve;
export const modulePath = (build) => resolveInProject(`physd/embedded/physd-${build}.wasm`);
export const { Code, Engine, PhysdError, Predictor } = await import(
  pathToFileURL(resolveInProject("physd/embedded"))
);
export const engine = await Engine.load();

/** Runs a module's text in a Node.js of its own, and returns what it prints. */
export function runInNode(source, flags = [], cwd = project) {
  const command = [...flags, "--input-type=module", "--eval", source];
  return execFileSync(process.execPath, command, { cwd, encoding: "utf8" }).trim();
}

/** A check for `assert.throws` and `assert.rejects`. */
export const failure = (code, message, field) => (error) => {
  assert.ok(error instanceof PhysdError, error);
  assert.equal(Code[error.code], code, error.message);
  assert.match(error.rawMessage, message);
  if (field !== undefined) assert.equal(error.field, field);
  return true;
};

const daemon = new Daemon({});
await daemon.start();
export const { client } = daemon;

const site = join(project, "site");
export const bundle = esbuild.buildSync({
  stdin: {
    contents: 'import * as physd from "physd/embedded"; window.physd = physd;',
    resolveDir: project,
  },
  bundle: true,
  format: "esm",
  metafile: true,
  outfile: join(site, "page.js"),
});
fs.writeFileSync(join(site, "page.html"), '<script type="module" src="page.js"></script>');
for (const path of BUILDS.map(modulePath)) fs.copyFileSync(path, join(site, basename(path)));

const server = createServer((request, response) => {
  const types = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
  const path = join(site, basename(request.url));
  if (!fs.existsSync(path)) return response.writeHead(404).end();
  response.writeHead(200, { "content-type": types[extname(path)] }).end(fs.readFileSync(path));
});
await once(server.listen(0, "127.0.0.1"), "listening");

/** It has the package's entry as `window.physd`. */
export const page = await browser.newPage();
await page.goto(`http://127.0.0.1:${server.address().port}/page.html`);

after(() => {
  server.close();
  server.closeAllConnections();
  return daemon.stop();
});
