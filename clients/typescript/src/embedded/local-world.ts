import { decode } from "../codec/decode.js";
import { FrameSchema } from "../generated/physd/v1/frame_pb.js";
import { SceneSchema } from "../generated/physd/v1/scene_pb.js";
import { WorldService } from "../generated/physd/v1/world_service_pb.js";
import type * as v1 from "../generated/types.js";
import type { ApplyOptions, RestoreSource, SourceOptions } from "../world.js";
import type { Instance, Method } from "./instance.js";
import { ReadableWorld } from "./readable-world.js";

const methods = WorldService.method;

export type LocalApplyOptions = Omit<ApplyOptions, "signal" | "timeoutMs" | "fence">;
type Source = Pick<SourceOptions, "save">;

/** What happened in some steps. */
export class Steps {
  readonly #frame: Uint8Array;
  #events: v1.Event[] | undefined;

  /** @internal */
  constructor(frame: Uint8Array) {
    this.#frame = frame;
  }

  /** They become objects only once they are asked for, since a replay has no use for them. */
  get events(): v1.Event[] {
    return (this.#events ??= (decode(FrameSchema, this.#frame) as v1.Frame).events);
  }
}

/** A world in this process. It is like a paused one in a daemon, but its calls are synchronous. */
export class LocalWorld extends ReadableWorld {
  /** @internal */
  static open(instance: Instance, name: string): LocalWorld {
    return new LocalWorld(instance, name);
  }

  /** Returns only the events. Read `poses` for the rest. */
  step(ticks?: number): Steps;
  /** Returns a frame or a report, as a daemon does. */
  step(ticks: number, options: { view: v1.StepView }): v1.StepWorldResponse;
  step(ticks = 1, options?: object): unknown {
    if (!options) return new Steps(this.instance.step(this.name, ticks));
    return this.instance.write(methods.stepWorld, { ...options, name: this.name, ticks });
  }

  /** As the `stateHash` of a status. */
  hash(): string {
    return this.instance.hash(this.name);
  }

  /** Applies a batch whole or not at all. */
  apply(
    commands: readonly v1.CommandInit[],
    options?: LocalApplyOptions,
  ): v1.ApplyCommandsResponse {
    return this.#write(methods.applyCommands, { ...options, commands }) as v1.ApplyCommandsResponse;
  }

  /** Keeps a copy in the engine, and returns its tick. */
  save(save: string): number {
    return (this.#write(methods.saveWorld, { save }) as v1.SaveWorldResponse).tick;
  }

  deleteSave(save: string): void {
    this.#write(methods.deleteSave, { save });
  }

  restore(source: RestoreSource): v1.RestoreWorldResponse {
    return this.#write(methods.restoreWorld, source) as v1.RestoreWorldResponse;
  }

  /** Goes back to what the world was created from. */
  reset(): v1.RestoreWorldResponse {
    return this.restore({ start: true });
  }

  fork(name: string, options: Source = {}): LocalWorld {
    this.#write(methods.forkWorld, { ...options, name });
    return new LocalWorld(this.instance, name);
  }

  /** The bytes of a snapshot file. */
  snapshot(options: Source = {}): Uint8Array {
    return this.#file(methods.snapshotWorld, options);
  }

  exportScene(options: Source = {}): v1.Scene {
    return decode(SceneSchema, this.#file(methods.exportScene, options)) as v1.Scene;
  }

  delete(): void {
    this.instance.write(methods.deleteWorld, { name: this.name });
  }

  #write(method: Method, request: object): unknown {
    return this.instance.write(method, { ...request, world: this.name });
  }

  #file(method: Method, options: Source): Uint8Array {
    const response = this.instance.read(method, { ...options, world: this.name });
    return (response as { part: v1.Part }).part.data;
  }
}
