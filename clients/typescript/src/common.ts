// What the package exports everywhere. node.ts and browser.ts each add a `connect`.
export { Code, ConnectError } from "@connectrpc/connect";
export { Client } from "./client.js";
export type {
  CreatedWorld,
  CreateOptions,
  ImportOptions,
  ListOptions,
  WorldList,
} from "./client.js";
export { PhysdError } from "./errors.js";
export type { Fleet } from "./fleet.js";
export type * from "./generated/types.js";
export type { CallOptions } from "./limit.js";
export type { MirrorOptions, WatchOptions } from "./mirror/frame-stream.js";
export type { Mirror } from "./mirror/mirror.js";
export type { MirroredBody, PackedPoses } from "./mirror/pose-table.js";
export type { Session, SessionOptions } from "./session/session.js";
export type { FrameCallback, SubscribeOptions, Subscription } from "./session/subscription.js";
export { StepWorldsError } from "./step-worlds.js";
export type { StepWorldsOptions, WorldStates } from "./step-worlds.js";
export type {
  Answers,
  ApplyOptions,
  ForkOptions,
  RestoreSource,
  SourceOptions,
  StatusOptions,
  StepOptions,
  World,
  WriteOptions,
} from "./world.js";
