// What the package exports everywhere. node.ts and browser.ts each add a `connect`.
export { Code, ConnectError } from "@connectrpc/connect";
export { Client } from "./client.js";
export type { CreatedWorld, CreateOptions, ImportOptions, WorldList } from "./client.js";
export type { Fleet } from "./fleet.js";
export type * from "./generated/types.js";
export type { Mirror, MirroredBody, MirrorOptions } from "./mirror.js";
export type { ApplyOptions, ForkOptions, RestoreSource, World } from "./world.js";
