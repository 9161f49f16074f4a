// Every body's pose in packed arrays, and enough of the past to interpolate.
import type * as v1 from "../generated/types.js";
import { PoseHistory, type PoseColumns } from "./pose-history.js";

/**
 * A row for each body, in no set order. When bodies come or go the rows move and the arrays are
 * replaced, so take them and the rows anew after each frame.
 */
export interface PackedPoses {
  readonly ids: Float64Array;
  /** x, y and z of each. */
  readonly positions: Float64Array;
  /** x, y, z and w of each. */
  readonly rotations: Float64Array;
  /** x, y and z of each. They are kept up to date only with `includeVelocities`. */
  readonly linearVelocities: Float64Array;
  readonly angularVelocities: Float64Array;
  /** 1 for each that is asleep. */
  readonly sleeping: Uint8Array;
  /** A body's row, or -1. */
  readonly indexOf: (id: number) => number;
}

type Motion = "position" | "rotation" | "linearVelocity" | "angularVelocity" | "sleeping";

/** A body as the stream last gave it. Its velocities are kept only with `includeVelocities`. */
export type MirroredBody = Omit<v1.Body, Motion> & Readonly<Required<Pick<v1.Body, Motion>>>;

/** How a frame stands in time. */
export interface Timing {
  tick: number;
  /** The last tick at which a body that slept is known to have been still. */
  wakeTick: number;
  /** Nothing before this will be asked for. */
  horizon: number;
}

const COLUMNS = [
  ["ids", 1],
  ["positions", 3],
  ["rotations", 4],
  ["linearVelocities", 3],
  ["angularVelocities", 3],
  ["sleeping", 1],
] as const;

class Columns {
  ids: Float64Array;
  positions: Float64Array;
  rotations: Float64Array;
  linearVelocities: Float64Array;
  angularVelocities: Float64Array;
  sleeping: Uint8Array;

  constructor(rows: number) {
    this.ids = new Float64Array(rows);
    this.positions = new Float64Array(3 * rows);
    this.rotations = new Float64Array(4 * rows);
    this.linearVelocities = new Float64Array(3 * rows);
    this.angularVelocities = new Float64Array(3 * rows);
    this.sleeping = new Uint8Array(rows);
  }

  copyRow(row: number, source: Columns, sourceRow: number): void {
    for (const [name, width] of COLUMNS) copy(source[name], sourceRow, this[name], row, width);
  }
}

/** Where a body's numbers are. */
class Track {
  history: PoseHistory | undefined;
  isStatic = false;

  constructor(
    public columns: Columns,
    public row: number,
    /** That of its latest pose. */
    public tick: number,
  ) {}
}

const TRACK = Symbol("track");
type Tracked = { [TRACK]: Track };

function getter(read: (columns: Columns, row: number) => unknown): PropertyDescriptor {
  return {
    enumerable: true,
    get(this: Tracked): unknown {
      return read(this[TRACK].columns, this[TRACK].row);
    },
  };
}

// A body makes its vectors only when they are read, so a frame allocates nothing for it. They are
// its own properties, so that it can be copied or sent back like any other.
const MOTION: Record<Motion, PropertyDescriptor> = {
  position: getter(({ positions }, row) => vectorAt(positions, row)),
  rotation: getter(({ rotations }, row) => quaternionAt(rotations, row)),
  linearVelocity: getter(({ linearVelocities }, row) => vectorAt(linearVelocities, row)),
  angularVelocity: getter(({ angularVelocities }, row) => vectorAt(angularVelocities, row)),
  sleeping: getter(({ sleeping }, row) => sleeping[row] === 1),
};

const scratch = new Columns(1);

export class PoseTable {
  readonly #tracks = new Map<number, Track>();
  #columns = new Columns(0);
  #packed: PackedPoses | undefined;

  get packed(): PackedPoses {
    return (this.#packed ??= this.#pack());
  }

  /** Its bodies keep the old columns, and so their last poses. */
  clear(): void {
    this.#tracks.clear();
    this.#columns = new Columns(0);
    this.#packed = undefined;
  }

  remove(id: number): void {
    const track = this.#tracks.get(id);
    if (!track) return;
    const { columns, row } = track;
    // Whoever still holds the body reads its last pose.
    Object.assign(track, { columns: new Columns(1), row: 0, history: undefined });
    track.columns.copyRow(0, columns, row);
    this.#tracks.delete(id);
    const lastRow = this.#tracks.size;
    const last = this.#tracks.get(columns.ids[lastRow]);
    if (last) columns.copyRow((last.row = row), columns, lastRow);
    this.#packed = undefined;
  }

  /** Adds or replaces a body, and returns a copy of it that follows the table. */
  put(body: v1.Body, timing: Timing, jumps: boolean): MirroredBody {
    const { position, rotation, linearVelocity, angularVelocity, sleeping, ...rest } = body;
    const known = this.#tracks.get(body.id);
    const track = known ?? this.#add(body.id, timing.tick);
    const history = known && this.#beforeMove(known, timing, jumps);
    const { columns, row } = track;
    putVector(columns.positions, row, position);
    const { x, y, z, w } = rotation ?? { x: 0, y: 0, z: 0, w: 1 };
    columns.rotations.set([x, y, z, w], 4 * row);
    putVector(columns.linearVelocities, row, linearVelocity);
    putVector(columns.angularVelocities, row, angularVelocity);
    columns.sleeping[row] = Number(sleeping);
    track.isStatic = body.type === "BODY_TYPE_STATIC";
    history?.add(timing.tick, timing.horizon, columns, row);
    Object.defineProperty(rest, TRACK, { value: track });
    return Object.defineProperties(rest, MOTION) as MirroredBody;
  }

  move(poses: v1.Poses, timing: Timing, jumping: ReadonlySet<number>): void {
    const columns = this.#columns;
    for (let index = 0; index < poses.ids.length; ++index) {
      const track = this.#tracks.get(poses.ids[index]);
      if (!track) continue;
      const history = this.#beforeMove(track, timing, jumping.has(poses.ids[index]));
      const { row } = track;
      copyPose(poses, index, columns, row);
      columns.sleeping[row] = 0;
      history.add(timing.tick, timing.horizon, columns, row);
    }
    for (const id of poses.sleepingIds) {
      const track = this.#tracks.get(id);
      if (track) columns.sleeping[track.row] = 1;
    }
  }

  poseAt(id: number, tick: number): Required<v1.Pose> | undefined {
    const track = this.#tracks.get(id);
    if (!track) return undefined;
    track.history?.read(tick, scratch, 0);
    const [{ positions, rotations }, row] = track.history
      ? [scratch, 0]
      : [track.columns, track.row];
    return { position: vectorAt(positions, row), rotation: quaternionAt(rotations, row) };
  }

  /** A copy, in the rows of `packed`. */
  posesAt(tick: number): PoseColumns {
    const { positions, rotations } = this.packed;
    const poses = { positions: positions.slice(), rotations: rotations.slice() };
    for (const { history, row } of this.#tracks.values()) history?.read(tick, poses, row);
    return poses;
  }

  // Records that the body stayed where it is until it jumped or woke.
  #beforeMove(track: Track, { tick, wakeTick, horizon }: Timing, jumps: boolean): PoseHistory {
    const { columns, row } = track;
    if (!track.history) (track.history = new PoseHistory()).add(track.tick, horizon, columns, row);
    const wasStill = track.isStatic || columns.sleeping[row] === 1;
    const start = jumps ? tick : wasStill ? wakeTick : track.tick;
    if (start > track.tick) track.history.add(start, horizon, columns, row);
    track.tick = tick;
    return track.history;
  }

  #add(id: number, tick: number): Track {
    const columns = this.#columns;
    const row = this.#tracks.size;
    if (row === columns.ids.length) {
      const larger = new Columns(Math.max(8, 2 * row));
      for (const [name] of COLUMNS) larger[name].set(columns[name]);
      Object.assign(columns, larger);
    }
    columns.ids[row] = id;
    const track = new Track(columns, row, tick);
    this.#tracks.set(id, track);
    this.#packed = undefined;
    return track;
  }

  #pack(): PackedPoses {
    const rows = this.#tracks.size;
    const views = COLUMNS.map(([name, width]) => [
      name,
      this.#columns[name].subarray(0, width * rows),
    ]);
    const indexOf = (id: number): number => this.#tracks.get(id)?.row ?? -1;
    return { ...(Object.fromEntries(views) as Omit<PackedPoses, "indexOf">), indexOf };
  }
}

function copyPose(poses: v1.Poses, index: number, columns: Columns, row: number): void {
  for (let axis = 0; axis < 3; ++axis)
    columns.positions[3 * row + axis] = poses.positions[3 * index + axis];
  for (let axis = 0; axis < 4; ++axis)
    columns.rotations[4 * row + axis] = poses.rotations[4 * index + axis];
  if (poses.linearVelocities.length === 0) return;
  for (let axis = 0; axis < 3; ++axis) {
    columns.linearVelocities[3 * row + axis] = poses.linearVelocities[3 * index + axis];
    columns.angularVelocities[3 * row + axis] = poses.angularVelocities[3 * index + axis];
  }
}

function copy(
  source: ArrayLike<number>,
  sourceRow: number,
  target: Float64Array | Uint8Array,
  row: number,
  width: number,
): void {
  for (let part = 0; part < width; ++part)
    target[width * row + part] = source[width * sourceRow + part];
}

function putVector(packed: Float64Array, row: number, vector: v1.Vector3 | undefined): void {
  packed.set(vector ? [vector.x, vector.y, vector.z] : [0, 0, 0], 3 * row);
}

function vectorAt(packed: Float64Array, row: number): v1.Vector3 {
  return { x: packed[3 * row], y: packed[3 * row + 1], z: packed[3 * row + 2] };
}

function quaternionAt(packed: Float64Array, row: number): v1.Quaternion {
  const at = 4 * row;
  return { x: packed[at], y: packed[at + 1], z: packed[at + 2], w: packed[at + 3] };
}
