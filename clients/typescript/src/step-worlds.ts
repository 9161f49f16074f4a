// Steps many paused worlds in one call for each shard, with packed arrays both ways.
import { shardOf, type Connection } from "./connection.js";
import { fromCall, invalid, PhysdError, toCode } from "./errors.js";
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

// All but the worlds, their fences and their values.
type Plan = Omit<StepWorldsOptions, keyof CallOptions | "values" | "fences">;

interface Request extends Plan {
  worlds: string[];
  fences: ArrayLike<unknown>;
  values: Float64Array;
}

type Result = WorldStates & { failures: v1.WorldFailure[] };

const ARRAYS = ["poses", "velocities", "jointStates"] as const;

export async function stepWorlds(
  connection: Connection,
  handles: readonly (World | string)[],
  options: StepWorldsOptions,
): Promise<WorldStates> {
  const [limit, { values = [], fences = handles.map(fenceOf), ...plan }] = Limit.split(options);
  const worlds = handles.map(nameOf);
  const request = { ...plan, worlds, fences, values: Float64Array.from(values) };
  const step = stepShard.bind(undefined, connection, limit);
  const parts = rowsByShard(worlds);
  const { failures, ...states } = await (parts.length > 1
    ? stepShards(step, request, parts)
    : step(request));
  if (failures.length > 0) throw new StepWorldsError(worlds[failures[0].index], failures, states);
  return states;
}

function rowsByShard(worlds: string[]): number[][] {
  const parts = new Map<number | undefined, number[]>();
  worlds.forEach((world, row) => {
    const shard = shardOf(world);
    if (!parts.get(shard)?.push(row)) parts.set(shard, [row]);
  });
  return [...parts.values()];
}

async function stepShard(connection: Connection, limit: Limit, request: Request): Promise<Result> {
  const response = await connection.call<v1.StepWorldsResponse>(
    "stepWorlds",
    shardOf(request.worlds[0] ?? ""),
    { ...request, values: new Uint8Array(request.values.buffer) },
    limit,
  );
  return {
    poses: new Float64Array(response.poses.buffer),
    velocities: new Float64Array(response.velocities.buffer),
    jointStates: new Float64Array(response.jointStates.buffer),
    ticks: response.ticks,
    failures: response.failures,
  };
}

// A call that fails counts as a failure of each of its worlds, unless every call does.
async function stepShards(
  step: (request: Request) => Promise<Result>,
  request: Request,
  parts: number[][],
): Promise<Result> {
  checkRows(request);
  const outcomes = await Promise.allSettled(parts.map((rows) => step(partOf(request, rows))));
  if (outcomes[0].status === "rejected" && outcomes.every(({ status }) => status === "rejected"))
    throw outcomes[0].reason;
  const [none, ticks] = [new Float64Array(), request.worlds.map(() => 0)];
  const all: Result = { poses: none, velocities: none, jointStates: none, ticks, failures: [] };
  outcomes.forEach((outcome, part) => {
    if (outcome.status === "fulfilled") place(outcome.value, parts[part], all);
    else all.failures.push(...parts[part].map((row) => failureOf(outcome.reason, row)));
  });
  all.failures.sort((a, b) => a.index - b.index);
  return all;
}

// No daemon sees the whole request, so none could find these faults.
function checkRows({ worlds, values, fences, actions, resets }: Request): void {
  const count = worlds.length;
  const needed = count * (actions ?? []).reduce((sum, each) => sum + (each.fields?.length ?? 0), 0);
  if (values.length !== needed) throw invalid("values", `must have ${needed} numbers`);
  if (![0, count].includes(fences.length)) throw invalid("fences", "must have one for each world");
  resets?.forEach(({ index }, place) => {
    if (!((index ?? 0) in worlds))
      throw invalid(`resets[${place}].index`, `must be below ${count}`);
  });
}

function partOf(request: Request, rows: number[]): Request {
  const width = request.values.length / request.worlds.length;
  const values = new Float64Array(rows.length * width);
  rows.forEach((row, index) => {
    values.set(request.values.subarray(row * width, (row + 1) * width), index * width);
  });
  const places = new Map(rows.map((row, index) => [row, index]));
  const resets = request.resets
    ?.map((reset) => ({ ...reset, index: places.get(reset.index ?? 0) }))
    .filter(({ index }) => index !== undefined);
  const worlds = rows.map((row) => request.worlds[row]);
  const fences = rows.map((row) => request.fences[row] ?? 0);
  return { ...request, worlds, fences, values, resets };
}

// Copies a shard's rows and failures to their places among those of all the worlds.
function place(part: Result, rows: number[], all: Result): void {
  for (const name of ARRAYS) {
    const width = part[name].length / rows.length;
    if (all[name].length === 0) all[name] = new Float64Array(width * all.ticks.length).fill(NaN);
    rows.forEach((row, index) => {
      all[name].set(part[name].subarray(index * width, (index + 1) * width), row * width);
    });
  }
  rows.forEach((row, index) => (all.ticks[row] = part.ticks[index]));
  for (const each of part.failures) all.failures.push({ ...each, index: rows[each.index] });
}

function failureOf(error: unknown, index: number): v1.WorldFailure {
  const { code, rawMessage, reason, info } = fromCall(error);
  return { index, code, message: rawMessage, error: { reason, domain: "physd", metadata: info } };
}
