// The entry `physd/embedded`: the daemon's engine as WebAssembly, for Node.js and browsers.
export { Code } from "@connectrpc/connect";
export { PhysdError } from "../errors.js";
export type * from "../generated/types.js";
export type { Answers, RestoreSource } from "../world.js";
export { Engine } from "./engine.js";
export type { CreatedLocalWorld } from "./engine.js";
export type { LocalApplyOptions, LocalWorld, Steps } from "./local-world.js";
export type { Build, LoadOptions, ModuleSource } from "./module.js";
export type { LocalPoses } from "./poses.js";
export { Predictor } from "./predictor.js";
export type { PredictorOptions } from "./predictor.js";
