// Chooses a build of the engine, and compiles it.
import { Code } from "@connectrpc/connect";
import { read } from "#read-module";
import { invalid, PhysdError } from "../errors.js";
import { Instance } from "./instance.js";
import { fusesRelaxedSimd } from "./probe.js";

/** Both give the same results. The relaxed one is faster, but needs a fused multiply-add. */
export type Build = "exact" | "relaxed";

/** A URL, in Node.js also a path, or the bytes of the file. */
export type ModuleSource = string | URL | BufferSource;

export interface LoadOptions {
  /** Default the relaxed one if this host can run it. */
  build?: Build;
  /** Where physd-exact.wasm and physd-relaxed.wasm are. Default beside this script. */
  modules?: Partial<Record<Build, ModuleSource>>;
}

// Bundlers look for exactly this form of expression.
function packaged(build: Build): URL {
  return build === "relaxed"
    ? new URL("./physd-relaxed.wasm", import.meta.url)
    : new URL("./physd-exact.wasm", import.meta.url);
}

async function choose(wanted: unknown): Promise<Build> {
  if (wanted === "exact") return wanted;
  if (wanted !== undefined && wanted !== "relaxed")
    throw invalid("build", 'must be "exact" or "relaxed"');
  if (await fusesRelaxedSimd()) return "relaxed";
  if (wanted === undefined) return "exact";
  throw new PhysdError(
    "build: this host has no relaxed SIMD that fuses multiply-add, so the relaxed build cannot " +
      "give the daemon's results; Node.js 20 needs --experimental-wasm-relaxed-simd",
    Code.FailedPrecondition,
    { metadata: { field: "build" } },
  );
}

const HOW_TO_GET_THEM =
  "The package has the modules only if `scripts/build-embedded wasm` ran before " +
  "`scripts/build-web`. A bundle needs them beside it, or their URLs in the option `modules`.";

export async function load({ build: wanted, modules }: LoadOptions): Promise<Instance> {
  const build = await choose(wanted);
  const source = modules?.[build] ?? packaged(build);
  const isPlace = typeof source === "string" || source instanceof URL;
  try {
    const module = await WebAssembly.compile(isPlace ? await read(source) : source);
    return await Instance.start(module, build);
  } catch (error) {
    const place = isPlace ? String(source) : "the given bytes";
    const message = `cannot load physd-${build}.wasm from ${place} (${String(error)}).`;
    throw new PhysdError(`${message} ${HOW_TO_GET_THEM}`, Code.FailedPrecondition);
  }
}
