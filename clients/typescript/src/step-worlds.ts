// Steps many paused worlds in one call, with packed arrays both ways.
import { shardOf, type Connection } from "./connection.js";
import { PhysdError, toCode } from "./errors.js";
import type * as v1 from "./generated/types.js";
import { Limit, type CallOptions } from "./limit.js";
import { fenceOf, nameOf, type World } from "./world.js";

export interface StepWorldsOptions
  extends
    CallOptions,
    Pick<
      v1.StepWorldsRequestInit,
      "actions" | "ticks" | "resets" | "bodies" | "joints" | "fences"
    > {
  /** For each world in turn, a number for every one of the actions' `fields`. */
  values?: ArrayLike<number>;
}

/** Each array has a row for each world. What a world lacks is NaN. */
export interface WorldStates {
  /** Seven numbers for each body: its position and its rotation. */
  poses: Float64Array;
  /** Six for each body: its linear and its angular velocity. */
  velocities: Float64Array;
  /** Twelve for each joint, as in StepWorldsResponse. */
  jointStates: Float64Array;
  ticks: number[];
}

/** Some worlds failed, and the others were stepped. It has the code of the first failure. */
export class StepWorldsError extends PhysdError {
  constructor(
    world: string,
    readonly failures: v1.WorldFailure[],
    readonly states: WorldStates,
  ) {
    const [{ message, code, error }] = failures;
    super(
      `${message} (in world "${world}", the first of ${failures.length} to fail)`,
      toCode(code),
      error,
    );
  }
}

export async function stepWorlds(
  connection: Connection,
  handles: readonly (World | string)[],
  options: StepWorldsOptions,
): Promise<WorldStates> {
  const [limit, { values = [], fences = handles.map(fenceOf), ...fields }] = Limit.split(options);
  const worlds = handles.map(nameOf);
  const packed = new Uint8Array(Float64Array.from(values).buffer);
  const response = await connection.call<v1.StepWorldsResponse>(
    "stepWorlds",
    shardOf(worlds[0] ?? ""),
    { ...fields, worlds, fences, values: packed },
    limit,
  );
  const { failures, ticks } = response;
  const states = {
    poses: new Float64Array(response.poses.buffer),
    velocities: new Float64Array(response.velocities.buffer),
    jointStates: new Float64Array(response.jointStates.buffer),
    ticks,
  };
  if (failures.length > 0) throw new StepWorldsError(worlds[failures[0].index], failures, states);
  return states;
}
