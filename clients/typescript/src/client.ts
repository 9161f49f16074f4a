import { fromBinary } from "@bufbuild/protobuf";
import { Code, ConnectError, type Transport } from "@connectrpc/connect";
import { allPages, Connection, joinParts, shardOf, type Stub } from "./connection.js";
import { hasCode, isUnreachable } from "./errors.js";
import { discover, nameOn, rankForPlacement, type Fleet } from "./fleet.js";
import { SceneSchema } from "./generated/physd/v1/scene_pb.js";
import type * as v1 from "./generated/types.js";
import { toPlain } from "./plain.js";
import { World } from "./world.js";

export type CreateOptions = Pick<
  v1.CreateWorldRequestInit,
  "paused" | "leaseSeconds" | "durable" | "recoverPaused" | "validateOnly"
>;

/** A world that was just made, with the ids of what its scene held. */
export type CreatedWorld = World & Omit<v1.CreateWorldResponse, "world">;

export interface WorldList {
  /** By shard, and then by name. */
  worlds: v1.WorldStatus[];
  /** The shards whose worlds are missing, because they did not answer. */
  unreachable: number[];
}

export interface ImportOptions {
  /** The files that a glTF's buffers refer to, each under its `uri`. */
  buffers?: Record<string, Uint8Array>;
  /** Loads a glTF that has no physics data as static geometry. */
  meshesAsStatic?: boolean;
}

/** A daemon, or a fleet behind its proxy. Calls that fail throw a ConnectError. */
export class Client {
  /** The generated client, for what this layer leaves out. Its ids are bigints. */
  readonly stub: Stub;
  readonly #connection: Connection;
  readonly #close: (() => void) | undefined;

  /** Use `connect`, unless you have a transport of your own. */
  constructor(transport: Transport, close?: () => void) {
    this.#connection = new Connection(transport);
    this.stub = this.#connection.stub;
    this.#close = close;
  }

  /** A handle to the world of exactly this name. It makes no call. */
  world(name: string): World {
    return new World(this.#connection, name);
  }

  /** The world of this name. In a fleet, a bare name is looked for on every shard. */
  async findWorld(name: string): Promise<World> {
    if (shardOf(name) !== undefined) {
      await this.world(name).status();
      return this.world(name);
    }
    const { daemons, unreachable } = await this.fleet();
    const found = await this.#search(daemons, name);
    if (found) return found;
    if (unreachable.length === 0) throw new ConnectError(`no world "${name}"`, Code.NotFound);
    const message = `no world "${name}", but shards ${unreachable.join(", ")} did not answer`;
    throw new ConnectError(message, Code.Unavailable);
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
    const request = { ...options, [source instanceof Uint8Array ? "snapshot" : "scene"]: source };
    if (shardOf(name) !== undefined) return this.#create(name, request);
    const { daemons } = await this.fleet();
    if (daemons.length === 1) return this.#create(nameOn(daemons[0], name), request);
    const taken = await this.#search(daemons, name);
    if (taken) throw new ConnectError(`name: "${taken.name}" exists`, Code.AlreadyExists);
    return this.#place(daemons, name, request);
  }

  async listWorlds(): Promise<WorldList> {
    const { daemons, unreachable } = await this.fleet();
    const lists = daemons.map(async ({ shard }) => {
      try {
        return await allPages(
          (pageToken) =>
            this.#connection.call<v1.ListWorldsResponse>("listWorlds", shard, { pageToken }),
          (page) => page.worlds,
        );
      } catch (error) {
        if (shard === undefined || !isUnreachable(error)) throw error;
        unreachable.push(shard);
        return [];
      }
    });
    const worlds = (await Promise.all(lists)).flat();
    return { worlds, unreachable: unreachable.sort((a, b) => a - b) };
  }

  /** The status of each daemon behind the address. */
  fleet(): Promise<Fleet> {
    return discover(this.#connection);
  }

  /** Has the daemon read a .json, .gltf or .glb file. Only the name's ending matters. */
  async importScene(
    fileName: string,
    content: Uint8Array,
    options: ImportOptions = {},
  ): Promise<{ scene: v1.Scene; warnings: string[] }> {
    const parts: Uint8Array[] = [];
    const warnings: string[] = [];
    for await (const response of this.stub.importScene({ ...options, fileName, content })) {
      if (response.scenePart) parts.push(response.scenePart.data);
      warnings.push(...response.warnings);
    }
    const scene = toPlain(SceneSchema, fromBinary(SceneSchema, joinParts(parts))) as v1.Scene;
    return { scene, warnings };
  }

  /** Drops the connection. An idle one does not keep Node.js running, so this is optional. */
  close(): void {
    this.#close?.();
  }

  async #create(name: string, request: object): Promise<CreatedWorld> {
    const { bodyIds, jointIds, warnings } = await this.#connection.call<v1.CreateWorldResponse>(
      "createWorld",
      shardOf(name),
      { ...request, name },
    );
    return Object.assign(this.world(name), { bodyIds, jointIds, warnings });
  }

  async #place(daemons: v1.Daemon[], name: string, request: object): Promise<CreatedWorld> {
    const refusals = daemons.map((daemon) => daemon.refusal).filter(Boolean);
    for (const daemon of rankForPlacement(daemons)) {
      try {
        return await this.#create(nameOn(daemon, name), request);
      } catch (error) {
        // After any other failure the world may exist, so no other shard is tried.
        if (!hasCode(error, Code.ResourceExhausted)) throw error;
        refusals.push(ConnectError.from(error).rawMessage);
      }
    }
    const reasons = [...new Set(refusals)].join("; ");
    throw new ConnectError(`no shard takes a new world: ${reasons}`, Code.ResourceExhausted);
  }

  async #search(daemons: v1.Daemon[], bareName: string): Promise<World | undefined> {
    const searches = daemons.map(async (daemon) => {
      const world = this.world(nameOn(daemon, bareName));
      try {
        await world.status();
        return world;
      } catch (error) {
        const passedOver = isUnreachable(error) || hasCode(error, Code.PermissionDenied);
        if (hasCode(error, Code.NotFound) || (passedOver && daemons.length > 1)) return undefined;
        throw error;
      }
    });
    return (await Promise.all(searches)).find(Boolean);
  }
}
