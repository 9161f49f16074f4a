import { WorldService } from "../generated/physd/v1/world_service_pb.js";
import type * as v1 from "../generated/types.js";
import type { Instance } from "./instance.js";
import { LocalWorld } from "./local-world.js";
import { load, type Build, type LoadOptions } from "./module.js";

/** A world that was just made, with the ids of what its scene held. */
export type CreatedLocalWorld = LocalWorld & Omit<v1.CreateWorldResponse, "world">;

/** The daemon's engine, in this process. Calls that fail throw a PhysdError. */
export class Engine {
  readonly #instance: Instance;

  private constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** Each engine has a memory and worlds of its own. */
  static async load(options: LoadOptions = {}): Promise<Engine> {
    return new Engine(await load(options));
  }

  get build(): Build {
    return this.#instance.build;
  }

  /** Builds a world from a scene or from the bytes of a snapshot. */
  createWorld(name: string, source: v1.SceneInit | Uint8Array = {}): CreatedLocalWorld {
    const request = { name, [source instanceof Uint8Array ? "snapshot" : "scene"]: source };
    const response = this.#instance.write(WorldService.method.createWorld, request);
    const { bodyIds, jointIds, warnings } = response as v1.CreateWorldResponse;
    return Object.assign(LocalWorld.open(this.#instance, name), { bodyIds, jointIds, warnings });
  }

  /** Lets go of its memory and all its worlds. */
  close(): void {
    this.#instance.close();
  }
}
