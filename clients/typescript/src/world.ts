import { Code } from "@connectrpc/connect";
import { decode } from "./codec/decode.js";
import { allPages, joinParts, shardHeaders, shardOf } from "./connection.js";
import type { Connection, Method } from "./connection.js";
import { PhysdError } from "./errors.js";
import { SceneSchema } from "./generated/physd/v1/scene_pb.js";
import type * as v1 from "./generated/types.js";
import { Limit, type CallOptions } from "./limit.js";
import { FrameStream, type MirrorOptions } from "./mirror/frame-stream.js";
import type { Mirror } from "./mirror/mirror.js";

// The most that a protobuf message can hold.
const MAX_RESPONSE_BYTES = 2 ** 31 - 1;

/** What every write takes. */
export interface WriteOptions extends CallOptions {
  /** The write is ABORTED if the world has another epoch. */
  epoch?: number;
  /** In place of the handle's own. */
  fence?: number;
}
export type ApplyOptions = WriteOptions &
  Pick<
    v1.ApplyCommandsRequestInit,
    | "skipMissing"
    | "tick"
    | "ifLate"
    | "requestId"
    | "lastTick"
    | "player"
    | "cancelBatches"
    | "cancelAllBatches"
  >;
export type StepOptions = WriteOptions & Pick<v1.StepWorldRequestInit, "view" | "maxResponseBytes">;
export type StatusOptions = CallOptions &
  Pick<v1.GetWorldRequestInit, "includeStateHash" | "includeCostliest" | "includeGameState">;
/** How a new world is kept, whether it is created or forked. */
export type HostingOptions = Pick<
  v1.CreateWorldRequestInit,
  "paused" | "leaseSeconds" | "pauseOnLapse" | "durable" | "recoverPaused" | "owner" | "labels"
>;
export interface SourceOptions extends CallOptions {
  /** One of the world's saves. Default the world as it is now. */
  save?: string;
}
export type ForkOptions = HostingOptions & SourceOptions & Pick<WriteOptions, "epoch">;
export type RestoreSource =
  { start: true } | { save: string } | { scene: v1.SceneInit } | { snapshot: Uint8Array };

/** The whole response, which is also the list of its `results`. */
export type Answers = v1.QueryResult[] & v1.QueryWorldResponse;

export function toAnswers(response: v1.QueryWorldResponse): Answers {
  const { tick, results } = response;
  const fields = { tick: { value: tick }, results: { value: results } };
  return Object.defineProperties([...results], fields) as Answers;
}

export function nameOf(world: World | string): string {
  return typeof world === "string" ? world : world.name;
}

export function fenceOf(world: World | string): number {
  return typeof world === "string" ? 0 : world.fence;
}

/** A handle to a world in a daemon. */
export class World {
  readonly #connection: Connection;
  #fence: number;

  /** Use `Client.world` or `Client.createWorld`. */
  constructor(
    connection: Connection,
    readonly name: string,
    fence = 0,
  ) {
    this.#connection = connection;
    this.#fence = fence;
  }

  /** Goes with every write. It is 0 unless this handle created, forked or claimed an owned world. */
  get fence(): number {
    return this.#fence;
  }

  /** The headers that take a call of `Client.stub` to this world's shard. */
  get headers(): Record<string, string> {
    return shardHeaders(shardOf(this.name));
  }

  status(options: StatusOptions = {}): Promise<v1.WorldStatus> {
    return statusOf(this.#call("getWorld", { name: this.name }, options));
  }

  pause(options: WriteOptions = {}): Promise<v1.WorldStatus> {
    return statusOf(this.#write("pauseWorld", { name: this.name }, options));
  }

  resume(options: WriteOptions = {}): Promise<v1.WorldStatus> {
    return statusOf(this.#write("resumeWorld", { name: this.name }, options));
  }

  async delete(options: WriteOptions = {}): Promise<void> {
    await this.#write("deleteWorld", { name: this.name }, options);
  }

  /**
   * Steps a paused world, and returns what changed with all the events. If that is too large it
   * throws RESOURCE_EXHAUSTED, but the steps have been taken.
   */
  async step(ticks = 1, options: StepOptions = {}): Promise<v1.StepWorldResponse> {
    const maxResponseBytes = options.maxResponseBytes ?? MAX_RESPONSE_BYTES;
    const request = { name: this.name, ticks, maxResponseBytes };
    const response = await this.#write<v1.StepWorldResponse>("stepWorld", request, options);
    if (!response.tooLarge) return response;
    throw new PhysdError(
      `the steps were taken, up to tick ${String(response.world?.tick)}, but their result is too ` +
        "large to return; take fewer at a time, or watch the world",
      Code.ResourceExhausted,
    );
  }

  /** Applies a batch whole or not at all, and once only, even if it has to be sent again. */
  async apply(
    commands: readonly v1.CommandInit[],
    options: ApplyOptions = {},
  ): Promise<v1.ApplyCommandsResponse> {
    const [limit, { fence = this.#fence, ...fields }] = Limit.split(options);
    return this.#connection.apply({ ...fields, world: this.name, fence, commands }, limit);
  }

  /** Answers queries from one state. Each result has its own status. */
  async query(queries: readonly v1.QueryInit[], options: CallOptions = {}): Promise<Answers> {
    return toAnswers(await this.#call("queryWorld", { world: this.name, queries }, options));
  }

  async body(id: number, options: CallOptions = {}): Promise<v1.Body> {
    const request = { world: this.name, id };
    return (await this.#call<Required<v1.GetBodyResponse>>("getBody", request, options)).body;
  }

  async joint(id: number, options: CallOptions = {}): Promise<v1.Joint> {
    const request = { world: this.name, id };
    return (await this.#call<Required<v1.GetJointResponse>>("getJoint", request, options)).joint;
  }

  async bodies(options: CallOptions = {}): Promise<v1.Body[]> {
    return allPages(
      this.#pages<v1.ListBodiesResponse>("listBodies", options),
      (page) => page.bodies,
    );
  }

  async joints(options: CallOptions = {}): Promise<v1.Joint[]> {
    return allPages(
      this.#pages<v1.ListJointsResponse>("listJoints", options),
      (page) => page.joints,
    );
  }

  /** Starts watching on a stream of its own, and returns once the mirror holds the whole world. */
  mirror(options: MirrorOptions = {}): Promise<Mirror> {
    return FrameStream.open(this.#connection, this.name, options);
  }

  async renewLease(options: WriteOptions = {}): Promise<void> {
    await this.#write("renewLease", { world: this.name }, options);
  }

  /** Takes the world over, which shuts out the writes of every other handle. */
  async claim(owner: string, options: Omit<WriteOptions, "fence"> = {}): Promise<v1.WorldStatus> {
    const status = await statusOf(this.#call("claimWorld", { world: this.name, owner }, options));
    this.#fence = status.fence;
    return status;
  }

  /** Sets these labels, and leaves the others. An empty value takes its label off. */
  label(labels: Record<string, string>, options: WriteOptions = {}): Promise<v1.WorldStatus> {
    return statusOf(this.#write("labelWorld", { world: this.name, labels }, options));
  }

  /** Takes a snapshot that stays in the daemon, and returns its tick. */
  async save(save: string, options: WriteOptions = {}): Promise<number> {
    const request = { world: this.name, save };
    return (await this.#write<v1.SaveWorldResponse>("saveWorld", request, options)).tick;
  }

  async deleteSave(save: string, options: WriteOptions = {}): Promise<void> {
    await this.#write("deleteSave", { world: this.name, save }, options);
  }

  restore(source: RestoreSource, options: WriteOptions = {}): Promise<v1.RestoreWorldResponse> {
    return this.#write("restoreWorld", { ...source, world: this.name }, options);
  }

  /** Goes back to what the world was created from. */
  reset(options: WriteOptions = {}): Promise<v1.RestoreWorldResponse> {
    return this.restore({ start: true }, options);
  }

  /** Makes a copy. A bare name gets this world's shard. */
  async fork(name: string, options: ForkOptions = {}): Promise<World> {
    const shard = shardOf(this.name);
    const fullName = shard === undefined || name.includes("/") ? name : `${shard}/${name}`;
    const request = { world: this.name, name: fullName };
    const { fence } = await statusOf(this.#call("forkWorld", request, options));
    return new World(this.#connection, fullName, fence);
  }

  /** The bytes of a snapshot file. */
  snapshot(options: SourceOptions = {}): Promise<Uint8Array> {
    return this.#download("snapshotWorld", options);
  }

  async exportScene(options: SourceOptions = {}): Promise<v1.Scene> {
    return decode(SceneSchema, await this.#download("exportScene", options)) as v1.Scene;
  }

  async #call<Response>(method: Method, request: object, options: CallOptions): Promise<Response> {
    const [limit, fields] = Limit.split(options);
    return this.#connection.call(method, shardOf(this.name), { ...fields, ...request }, limit);
  }

  #write<Response>(method: Method, request: object, options: WriteOptions): Promise<Response> {
    return this.#call(method, { ...request, fence: options.fence ?? this.#fence }, options);
  }

  #pages<Page>(method: Method, options: CallOptions): (pageToken: string) => Promise<Page> {
    const [world, limit] = [this.name, new Limit(options)];
    return (pageToken) =>
      this.#connection.call(method, shardOf(world), { world, pageToken }, limit);
  }

  async #download(method: Method, options: SourceOptions): Promise<Uint8Array> {
    const [world, [limit, fields]] = [this.name, Limit.split(options)];
    const responses = this.#connection.stream<{ part?: v1.Part }>(
      method,
      shardOf(world),
      { ...fields, world },
      limit,
    );
    const parts: Uint8Array[] = [];
    for await (const { part } of responses) if (part) parts.push(part.data);
    return joinParts(parts);
  }
}

async function statusOf(response: Promise<{ world: v1.WorldStatus }>): Promise<v1.WorldStatus> {
  return (await response).world;
}
