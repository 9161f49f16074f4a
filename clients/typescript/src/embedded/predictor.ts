import {
  CreatePredictorRequestSchema,
  PredictRequestSchema,
  PredictResponseSchema,
  ReceiveUpdateRequestSchema,
} from "../generated/physd/v1/prediction_pb.js";
import type * as v1 from "../generated/types.js";
import { load, type Build, type LoadOptions } from "./module.js";
import { ReadableWorld } from "./readable-world.js";

const CREATE = { name: "CreatePredictor", input: CreatePredictorRequestSchema };
const RECEIVE = { name: "ReceiveUpdate", input: ReceiveUpdateRequestSchema };
const PREDICT = { name: "Predict", input: PredictRequestSchema, output: PredictResponseSchema };
// It is alone in its engine.
const NAME = "predictor";

export type PredictorOptions = Omit<v1.CreatePredictorRequestInit, "name"> & LoadOptions;

const now = (): number => performance.now() / 1000;

/**
 * Follows a daemon's world on a player's machine, and runs ahead of it with the player's input.
 * Its `poses` are those to draw, as of the last `predict`. Times are seconds on any steady clock.
 */
export class Predictor extends ReadableWorld {
  static async create(options: PredictorOptions = {}): Promise<Predictor> {
    const { build, modules, ...fields } = options;
    const instance = await load({ build, modules });
    instance.write(CREATE, { ...fields, name: NAME });
    return new Predictor(instance, NAME);
  }

  get build(): Build {
    return this.instance.build;
  }

  /** Takes a frame's `playerUpdate`, as the game server has relayed it. */
  receive(bytes: Uint8Array | ArrayBuffer, time: number = now()): void {
    const update = bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes;
    this.instance.write(RECEIVE, { name: NAME, update, time });
  }

  /** Call it once for each picture, with what the player is doing now. */
  predict(commands: readonly v1.CommandInit[] = [], time: number = now()): v1.PredictResponse {
    return this.instance.write(PREDICT, { name: NAME, time, commands }) as v1.PredictResponse;
  }

  /** Lets go of its memory. */
  close(): void {
    this.instance.close();
  }
}
