import { Code, type Transport } from "@connectrpc/connect";
import { decode } from "./codec/decode.js";
import { allPages, Connection, joinParts, shardOf, type Stub } from "./connection.js";
import { hasCode, isUnreachable, PhysdError } from "./errors.js";
import { discover, nameOn, rankForPlacement, type Fleet } from "./fleet.js";
import { SceneSchema } from "./generated/physd/v1/scene_pb.js";
import type * as v1 from "./generated/types.js";
import { Limit, type CallOptions } from "./limit.js";
import type { Session, SessionOptions } from "./session/session.js";
import { stepWorlds, type StepWorldsOptions, type WorldStates } from "./step-worlds.js";
import { World, type HostingOptions } from "./world.js";

export type CreateOptions = CallOptions &
  HostingOptions &
  Pick<v1.CreateWorldRequestInit, "validateOnly">;

export type ListOptions = CallOptions & Pick<v1.ListWorldsRequestInit, "labels">;

/** What differs between Node.js and a browser. */
export interface Platform {
  transport: Transport;
  /** A count that rises when a request goes to a server that has answered. */
  deliveries: () => number;
  openSession?: (options: SessionOptions) => Session;
  close?: () => void;
}

/** A world that was just made, with the ids of what its scene held. */
export type CreatedWorld = World & Omit<v1.CreateWorldResponse, "world">;

export interface WorldList {
  /** By shard, and then by name. */
  worlds: v1.WorldStatus[];
  /** The shards whose worlds are missing, because they did not answer. */
  unreachable: number[];
}

export interface ImportOptions extends CallOptions {
  /** The files that a glTF's buffers refer to, each under its `uri`. */
  buffers?: Record<string, Uint8Array>;
  /** Loads a glTF that has no physics data as static geometry. */
  meshesAsStatic?: boolean;
}

/** A daemon, or a fleet behind its proxy. Calls that fail throw a PhysdError. */
export class Client {
  /** The generated client, for what this layer leaves out. Its ids are bigints. */
  readonly stub: Stub;
  readonly #connection: Connection;
  readonly #platform: Platform;

  /** Use `connect`. */
  constructor(platform: Platform) {
    this.#connection = new Connection(platform.transport, platform.deliveries);
    this.stub = this.#connection.stub;
    this.#platform = platform;
  }

  /** Opens one two-way stream to each daemon as it is needed, for any number of worlds. */
  session(options: SessionOptions = {}): Session {
    if (this.#platform.openSession) return this.#platform.openSession(options);
    throw new PhysdError("a browser has no two-way streams; use a mirror", Code.Unimplemented);
  }

  /** A handle to the world of exactly this name. It makes no call. */
  world(name: string): World {
    return new World(this.#connection, name);
  }

  /** The world of this name. In a fleet, a bare name is looked for on every shard. */
  async findWorld(name: string, options: CallOptions = {}): Promise<World> {
    if (shardOf(name) !== undefined) {
      await this.world(name).status(options);
      return this.world(name);
    }
    const limit = new Limit(options);
    const { daemons, unreachable } = await discover(this.#connection, limit);
    const found = await this.#search(daemons, name, limit);
    if (found) return found;
    if (unreachable.length === 0) throw new PhysdError(`no world "${name}"`, Code.NotFound);
    const message = `no world "${name}", but shards ${unreachable.join(", ")} did not answer`;
    throw new PhysdError(message, Code.Unavailable);
  }

  /**
   * Builds a world from a scene or from the bytes of a snapshot. In a fleet, a bare name goes to
   * the least loaded shard, and the handle has the full name.
   */
  async createWorld(
    name: string,
    source: v1.SceneInit | Uint8Array = {},
    options: CreateOptions = {},
  ): Promise<CreatedWorld> {
    const [limit, fields] = Limit.split(options);
    const request = { ...fields, [source instanceof Uint8Array ? "snapshot" : "scene"]: source };
    if (shardOf(name) !== undefined) return this.#create(name, request, limit);
    const { daemons } = await discover(this.#connection, limit);
    if (daemons.length === 1) return this.#create(nameOn(daemons[0], name), request, limit);
    const taken = await this.#search(daemons, name, limit);
    if (taken) throw new PhysdError(`name: "${taken.name}" exists`, Code.AlreadyExists);
    return this.#place(daemons, name, request, limit);
  }

  /** With `labels`, only the worlds that have them all. An empty value fits any. */
  async listWorlds(options: ListOptions = {}): Promise<WorldList> {
    const [limit, fields] = Limit.split(options);
    const { daemons, unreachable } = await discover(this.#connection, limit);
    const lists = daemons.map(async ({ shard }) => {
      try {
        return await allPages(
          (pageToken) =>
            this.#connection.call<v1.ListWorldsResponse>(
              "listWorlds",
              shard,
              { ...fields, pageToken },
              limit,
            ),
          (page) => page.worlds,
        );
      } catch (error) {
        limit.check();
        if (shard === undefined || !isUnreachable(error)) throw error;
        unreachable.push(shard);
        return [];
      }
    });
    const worlds = (await Promise.all(lists)).flat();
    return { worlds, unreachable: unreachable.sort((a, b) => a - b) };
  }

  /** The status of each daemon behind the address. */
  async fleet(options: CallOptions = {}): Promise<Fleet> {
    return discover(this.#connection, new Limit(options));
  }

  /** Acts on paused worlds and steps them. If any fails it throws a StepWorldsError. */
  stepWorlds(
    worlds: readonly (World | string)[],
    options: StepWorldsOptions = {},
  ): Promise<WorldStates> {
    return stepWorlds(this.#connection, worlds, options);
  }

  /** Has the daemon read a .json, .gltf or .glb file. Only the name's ending matters. */
  async importScene(
    fileName: string,
    content: Uint8Array,
    options: ImportOptions = {},
  ): Promise<{ scene: v1.Scene; warnings: string[] }> {
    const parts: Uint8Array[] = [];
    const warnings: string[] = [];
    const [limit, fields] = Limit.split(options);
    const request = { ...fields, fileName, content };
    const responses = this.#connection.stream<v1.ImportSceneResponse>(
      "importScene",
      undefined,
      request,
      limit,
    );
    for await (const response of responses) {
      if (response.scenePart) parts.push(response.scenePart.data);
      warnings.push(...response.warnings);
    }
    const scene = decode(SceneSchema, joinParts(parts)) as v1.Scene;
    return { scene, warnings };
  }

  /** Drops the connection and closes the sessions. Only an open session keeps Node.js running. */
  close(): void {
    this.#platform.close?.();
  }

  async #create(name: string, request: object, limit: Limit): Promise<CreatedWorld> {
    const { world, bodyIds, jointIds, warnings } =
      await this.#connection.call<v1.CreateWorldResponse>(
        "createWorld",
        shardOf(name),
        { ...request, name },
        limit,
      );
    const handle = new World(this.#connection, name, world?.fence);
    return Object.assign(handle, { bodyIds, jointIds, warnings });
  }

  async #place(
    daemons: v1.Daemon[],
    name: string,
    request: object,
    limit: Limit,
  ): Promise<CreatedWorld> {
    const refusals = daemons.map((daemon) => daemon.refusal).filter(Boolean);
    for (const daemon of rankForPlacement(daemons)) {
      try {
        return await this.#create(nameOn(daemon, name), request, limit);
      } catch (error) {
        // After any other failure the world may exist, so no other shard is tried.
        if (!hasCode(error, Code.ResourceExhausted)) throw error;
        refusals.push((error as PhysdError).rawMessage);
      }
    }
    const reasons = [...new Set(refusals)].join("; ");
    throw new PhysdError(`no shard takes a new world: ${reasons}`, Code.ResourceExhausted);
  }

  async #search(daemons: v1.Daemon[], bareName: string, limit: Limit): Promise<World | undefined> {
    const searches = daemons.map(async (daemon) => {
      const world = this.world(nameOn(daemon, bareName));
      try {
        await this.#connection.call("getWorld", daemon.shard, { name: world.name }, limit);
        return world;
      } catch (error) {
        limit.check();
        const passedOver = isUnreachable(error) || hasCode(error, Code.PermissionDenied);
        if (hasCode(error, Code.NotFound) || (passedOver && daemons.length > 1)) return undefined;
        throw error;
      }
    });
    return (await Promise.all(searches)).find(Boolean);
  }
}
