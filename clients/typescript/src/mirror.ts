import { CollisionTracker } from "./collision-tracker.js";
import type { Stub } from "./connection.js";
import { FrameStream, type MirrorOptions } from "./frame-stream.js";
import type * as v1 from "./generated/types.js";
import { editHeightField, withOwnHeightField } from "./height-fields.js";
import { PoseHistory } from "./pose-history.js";

export type { MirrorOptions };

// Playback stays this many frames behind, so that the next is there before it is needed.
const FRAMES_OF_DELAY = 2;
// Seconds per second by which the estimate of the network's delay may rise.
const CLOCK_DRIFT = 0.02;

/** A body as the stream last gave it. Its velocities are kept only with `includeVelocities`. */
export type MirroredBody = v1.Body & Required<v1.Pose>;

interface Reading {
  stop: AbortController;
  frames: AsyncGenerator<v1.Frame, void>;
}

/**
 * A copy of a world, which advances as you iterate over its frames or its events. A stream that
 * breaks is resumed. Leaving the loop stops the stream, and a later loop goes on from there.
 */
export class Mirror implements AsyncIterable<v1.Frame> {
  readonly shapes = new Map<string, v1.Shape>();
  /** With their latest states, such as `vehicleState`, and without their colliders. */
  readonly bodies = new Map<number, MirroredBody>();
  /** An edit of a height field changes its collider's own `shape` in place. */
  readonly colliders = new Map<number, v1.Collider>();
  readonly joints = new Map<number, v1.Joint>();
  settings: v1.WorldSettings = { velocityIterations: [] };
  epoch = 0;
  tick = 0;
  paused = false;
  deleted = false;
  overrunning = false;
  stopReason = "";

  readonly #stream: FrameStream;
  readonly #every: number;
  readonly #collisions = new CollisionTracker();
  readonly #histories = new Map<number, PoseHistory>();
  #reading: Reading | undefined;
  // It has been applied, but no loop has been given it yet.
  #first: v1.Frame | undefined;
  #serverTime = 0;
  #clockOffset = Infinity;

  private constructor(stub: Stub, world: string, options: MirrorOptions) {
    this.#stream = new FrameStream(stub, world, options);
    this.#every = options.every ?? 1;
  }

  /** Use `World.mirror`. */
  static async open(stub: Stub, world: string, options: MirrorOptions): Promise<Mirror> {
    const mirror = new Mirror(stub, world, options);
    const { value } = await mirror.#read().frames.next();
    if (value) mirror.#first = mirror.#apply(value);
    return mirror;
  }

  /** The collisions that have started and not ended, each as it started. */
  get contacts(): v1.Contact[] {
    return [...this.#collisions.open.values()];
  }

  /**
   * Each frame, once it has been applied, with compact poses expanded. A whole frame has the
   * starts and ends that were missed, and its `whole` says why.
   */
  async *[Symbol.asyncIterator](): AsyncGenerator<v1.Frame, void> {
    if (this.deleted && !this.#reading) return;
    const reading = this.#reading ?? this.#read();
    const first = this.#first;
    this.#first = undefined;
    try {
      if (first) yield first;
      for await (const frame of reading.frames) yield this.#apply(frame);
    } finally {
      if (this.#reading === reading) this.close();
    }
  }

  /** The events of every frame. Leaving this loop skips the rest of the current frame's. */
  async *events(): AsyncGenerator<v1.Event, void> {
    for await (const frame of this) yield* frame.events;
  }

  /** Stops the stream, and ends any loop over it. */
  close(): void {
    this.#reading?.stop.abort();
    this.#reading = undefined;
  }

  /** The fractional tick to draw now: a little in the past, and rising smoothly. */
  playbackTick(): number {
    if (this.paused) return this.tick;
    const elapsed = performance.now() / 1000 - this.#clockOffset - this.#serverTime;
    const ahead = elapsed * (this.settings.tickRateHz ?? 0) - FRAMES_OF_DELAY * this.#every;
    return this.tick + Math.min(0, ahead);
  }

  /** A body's pose at a fractional tick, interpolated within its last eight frames. */
  pose(id: number, tick: number = this.playbackTick()): Required<v1.Pose> | undefined {
    return this.#histories.get(id)?.at(tick);
  }

  #read(): Reading {
    const stop = new AbortController();
    return (this.#reading = { stop, frames: this.#stream.frames(stop.signal) });
  }

  #apply(frame: v1.Frame): v1.Frame {
    if (frame.deleted && frame.tick === 0) {
      // It went while the stream was broken, so the daemon no longer knows these.
      Object.assign(frame, { tick: this.tick, paused: this.paused });
    }
    this.#collisions.reconcile(frame);
    this.#keepTime(frame);
    this.#editHeightFields(frame);
    this.#remove(frame);
    // A world with nothing awake sends no frames, so the one before may be long past.
    const since = Math.max(this.tick, frame.tick - FRAMES_OF_DELAY * this.#every);
    this.#add(frame, since);
    this.#addStates(frame);
    if (frame.poses) this.#move(frame.poses, frame.tick, since);
    const { epoch, tick, paused, deleted, overrunning, stopReason } = frame;
    Object.assign(this, { epoch, tick, paused, deleted, overrunning, stopReason });
    return frame;
  }

  // The quickest frame tells how the daemon's clock relates to ours.
  #keepTime({ serverTime, epoch }: v1.Frame): void {
    const drift =
      epoch === this.epoch ? CLOCK_DRIFT * Math.abs(serverTime - this.#serverTime) : Infinity;
    this.#clockOffset = Math.min(this.#clockOffset + drift, performance.now() / 1000 - serverTime);
    this.#serverTime = serverTime;
  }

  #editHeightFields(frame: v1.Frame): void {
    for (const edit of frame.heightFieldEdits) {
      let collider = this.colliders.get(edit.id);
      if (collider?.shapeName !== undefined) {
        collider = withOwnHeightField(collider, this.shapes.get(collider.shapeName));
        this.colliders.set(edit.id, collider);
      }
      if (collider?.shape?.heightField) editHeightField(collider.shape.heightField, edit);
    }
  }

  #remove(frame: v1.Frame): void {
    if (frame.whole !== "WHOLE_REASON_UNSPECIFIED") {
      const all = [this.shapes, this.bodies, this.colliders, this.joints, this.#histories];
      for (const map of all) map.clear();
    }
    for (const name of frame.removedShapes) this.shapes.delete(name);
    for (const id of frame.removedColliders) this.colliders.delete(id);
    for (const id of frame.removedJoints) this.joints.delete(id);
    for (const id of [...frame.removedBodies, ...frame.leftBodies]) {
      this.bodies.delete(id);
      this.#histories.delete(id);
    }
  }

  #add(frame: v1.Frame, since: number): void {
    this.settings = frame.settings ?? this.settings;
    for (const [name, shape] of Object.entries(frame.shapes)) this.shapes.set(name, shape);
    // Later edits must not change a frame that the caller has kept.
    for (const collider of frame.colliders)
      this.colliders.set(collider.id, withOwnHeightField(collider, collider.shape));
    for (const joint of frame.joints) this.joints.set(joint.id, joint);
    for (const body of frame.bodies) {
      const position = { x: 0, y: 0, z: 0, ...body.position };
      const rotation = { x: 0, y: 0, z: 0, w: 1, ...body.rotation };
      this.bodies.set(body.id, { ...body, position, rotation });
      const history = this.#histories.get(body.id) ?? new PoseHistory();
      history.add(frame.tick, since, position, rotation);
      this.#histories.set(body.id, history);
    }
  }

  #addStates(frame: v1.Frame): void {
    const keep = <Key extends keyof MirroredBody>(
      id: number,
      key: Key,
      state: MirroredBody[Key],
    ): void => {
      const body = this.bodies.get(id);
      if (body) body[key] = state;
    };
    for (const state of frame.characters) keep(state.id, "characterState", state);
    for (const state of frame.vehicles) keep(state.id, "vehicleState", state);
    for (const state of frame.attachments) keep(state.id, "attachmentState", state);
    for (const state of frame.forces)
      keep(state.id, "forcesState", state.slots.length > 0 ? state : undefined);
    for (const state of frame.submersions)
      keep(state.id, "submersion", state.water === 0 ? undefined : state);
  }

  #move(poses: v1.Poses, tick: number, since: number): void {
    const sleeping = new Set(poses.sleepingIds);
    const { rotations } = poses;
    poses.ids.forEach((id, index) => {
      const body = this.bodies.get(id);
      if (!body) return;
      const at = 4 * index;
      body.position = vectorAt(poses.positions, index);
      body.rotation = {
        x: rotations[at],
        y: rotations[at + 1],
        z: rotations[at + 2],
        w: rotations[at + 3],
      };
      body.sleeping = sleeping.has(id);
      if (poses.linearVelocities.length > 0) {
        body.linearVelocity = vectorAt(poses.linearVelocities, index);
        body.angularVelocity = vectorAt(poses.angularVelocities, index);
      }
      this.#histories.get(id)?.add(tick, since, body.position, body.rotation);
    });
  }
}

function vectorAt(packed: number[], index: number): v1.Vector3 {
  return { x: packed[3 * index], y: packed[3 * index + 1], z: packed[3 * index + 2] };
}
