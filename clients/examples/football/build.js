// Builds the server into dist/server/, and everything that a browser loads into dist/page/.
import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";

const common = { format: "esm", target: "es2022", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
buildSync({ ...common, entryPoints: ["src/server/*.ts", "src/shared/*.ts"], outdir: "dist" });
buildSync({
  ...common,
  entryPoints: ["src/page/main.ts"],
  outfile: "dist/page/page.js",
  bundle: true,
  minify: true,
});
cpSync("static", "dist/page", { recursive: true });
// The predictor looks for the engine beside the bundle.
for (const name of ["physd-exact.wasm", "physd-relaxed.wasm"])
  cpSync(`../../typescript/dist/embedded/${name}`, `dist/page/${name}`);
execFileSync("../../../scripts/gather-notices", ["football"], { stdio: "inherit" });
