import type * as v1 from "../generated/types.js";
import { CollisionTracker } from "./collision-tracker.js";
import { editHeightField, withOwnHeightField } from "./height-fields.js";
import { PoseTable, type MirroredBody, type PackedPoses } from "./pose-table.js";
import { isShared } from "./unpacker.js";

const HISTORY_SECONDS = 1;
// Playback stays this many frames behind, so that the next is there before it is needed.
const FRAMES_OF_DELAY = 2;
// Seconds per second by which the estimate of the network's delay may rise.
const CLOCK_DRIFT = 0.02;
const NO_IDS: ReadonlySet<number> = new Set();

/** A stream or a subscription, which applies each frame to its mirror as the frame is taken. */
export interface FrameSource {
  frames(): AsyncGenerator<v1.Frame, void>;
  close(): void;
}

/** A copy of a world, which advances as its frames are taken. A stream that breaks is resumed. */
export class Mirror implements AsyncIterable<v1.Frame> {
  readonly shapes = new Map<string, v1.Shape>();
  /** With their latest poses and states, such as `vehicleState`, and without their colliders. */
  readonly bodies = new Map<number, MirroredBody>();
  /** An edit of a height field changes its collider's own `shape` in place. */
  readonly colliders = new Map<number, v1.Collider>();
  readonly joints = new Map<number, v1.Joint>();
  settings: v1.WorldSettings = { velocityIterations: [] };
  /** The latest answers to the standing queries. */
  queryResults: v1.QueryResult[] = [];
  epoch = 0;
  tick = 0;
  paused = false;
  deleted = false;
  overrunning = false;
  stopReason = "";
  /** @internal The ticks from one frame to the next. */
  every: number;

  readonly #source: FrameSource;
  readonly #collisions: CollisionTracker;
  readonly #table = new PoseTable();
  #idle = true;
  #serverTime = 0;
  #clockOffset = Infinity;

  /** Use `World.mirror` or `Session.watch`. */
  constructor(source: FrameSource, every = 1, contacts: readonly v1.Contact[] = []) {
    this.#source = source;
    this.every = every;
    this.#collisions = new CollisionTracker(contacts);
  }

  /** The collisions that have started and not ended, each as it started. */
  get contacts(): v1.Contact[] {
    return [...this.#collisions.open.values()];
  }

  /** The latest poses of all bodies. The arrays are the mirror's own, so frames change them. */
  get poses(): PackedPoses {
    return this.#table.packed;
  }

  /**
   * Each frame, once it has been applied, with compact poses expanded. A whole frame has the
   * starts and ends that were missed, and its `whole` says why. Leaving the loop stops the stream
   * of a mirror that has its own, and a later loop goes on from there.
   */
  [Symbol.asyncIterator](): AsyncGenerator<v1.Frame, void> {
    return this.#source.frames();
  }

  /** The events of every frame. Leaving this loop skips the rest of the current frame's. */
  async *events(): AsyncGenerator<v1.Event, void> {
    for await (const frame of this) yield* frame.events;
  }

  /** Stops the stream or the subscription, and ends any loop over it. */
  close(): void {
    this.#source.close();
  }

  /** The fractional tick to draw now, which rises evenly, `delay` seconds behind the frames. */
  renderTick(delay = 0.05): number {
    const rate = this.settings.tickRateHz;
    if (this.paused || !rate) return this.tick;
    const elapsed = performance.now() / 1000 - this.#clockOffset - this.#serverTime;
    return Math.max(0, this.tick + Math.min(0, (elapsed - delay) * rate));
  }

  /** `renderTick` with a delay of two frames, however far apart those are. */
  playbackTick(): number {
    return this.renderTick((FRAMES_OF_DELAY * this.every) / (this.settings.tickRateHz ?? 1));
  }

  /** A body's pose at a fractional tick of the last second. It never extrapolates. */
  pose(id: number, tick: number = this.playbackTick()): Required<v1.Pose> | undefined {
    return this.#table.poseAt(id, tick);
  }

  /** The same for all bodies, as new arrays in the rows of `poses`. */
  posesAt(tick: number = this.playbackTick()): Pick<PackedPoses, "positions" | "rotations"> {
    return this.#table.posesAt(tick);
  }

  /** @internal */
  apply(frame: v1.Frame): v1.Frame {
    if (frame.deleted && frame.tick === 0) {
      // It went while the stream was broken, so the daemon no longer knows these.
      Object.assign(frame, { tick: this.tick, paused: this.paused });
    }
    this.#collisions.reconcile(frame);
    this.#keepTime(frame);
    if (frame.whole !== "WHOLE_REASON_UNSPECIFIED") this.#clear();
    for (const edit of frame.heightFieldEdits) this.#editHeightField(edit);
    this.#remove(frame);
    this.#add(frame);
    this.#move(frame);
    this.#addStates(frame);
    this.queryResults = frame.queryResults;
    this.epoch = frame.epoch;
    this.tick = frame.tick;
    this.paused = frame.paused;
    this.deleted = frame.deleted;
    this.overrunning = frame.overrunning;
    this.stopReason = frame.stopReason;
    return frame;
  }

  // The quickest frame tells how the daemon's clock relates to ours.
  #keepTime({ serverTime, epoch }: v1.Frame): void {
    const drift =
      epoch === this.epoch ? CLOCK_DRIFT * Math.abs(serverTime - this.#serverTime) : Infinity;
    this.#clockOffset = Math.min(this.#clockOffset + drift, performance.now() / 1000 - serverTime);
    this.#serverTime = serverTime;
  }

  #clear(): void {
    for (const all of [this.shapes, this.bodies, this.colliders, this.joints, this.#table])
      all.clear();
  }

  #editHeightField(edit: v1.HeightFieldEdit): void {
    let collider = this.colliders.get(edit.id);
    if (!collider) return;
    if (collider.shapeName !== undefined || isShared(collider.shape)) {
      const shape = collider.shape ?? this.shapes.get(collider.shapeName ?? "");
      this.colliders.set(edit.id, (collider = withOwnHeightField(collider, shape)));
    }
    if (collider.shape?.heightField) editHeightField(collider.shape.heightField, edit);
  }

  #remove(frame: v1.Frame): void {
    for (const name of frame.removedShapes) this.shapes.delete(name);
    for (const id of frame.removedColliders) this.colliders.delete(id);
    for (const id of frame.removedJoints) this.joints.delete(id);
    for (const id of frame.removedBodies) this.#removeBody(id);
    for (const id of frame.leftBodies) this.#removeBody(id);
  }

  #removeBody(id: number): void {
    this.bodies.delete(id);
    this.#table.remove(id);
  }

  #add(frame: v1.Frame): void {
    this.settings = frame.settings ?? this.settings;
    for (const name in frame.shapes) this.shapes.set(name, frame.shapes[name]);
    for (const collider of frame.colliders) {
      // Later edits must not change a frame that the caller has kept. The first copies a shared one.
      const { id, shape } = collider;
      this.colliders.set(id, isShared(shape) ? collider : withOwnHeightField(collider, shape));
    }
    for (const joint of frame.joints) this.joints.set(joint.id, joint);
  }

  #move({ tick, bodies, poses, teleportedBodies, enteredBodies }: v1.Frame): void {
    const timing = {
      tick,
      // A world with nothing awake sends no frames, so the one before may be long past.
      wakeTick: this.#idle ? Math.max(this.tick, tick - this.every) : this.tick,
      horizon: tick - HISTORY_SECONDS * (this.settings.tickRateHz ?? 0),
    };
    const anyJump = teleportedBodies.length + enteredBodies.length > 0;
    const jumping = anyJump ? new Set([...teleportedBodies, ...enteredBodies]) : NO_IDS;
    for (const body of bodies)
      this.bodies.set(body.id, this.#table.put(body, timing, jumping.has(body.id)));
    if (poses) this.#table.move(poses, timing, jumping);
    this.#idle = (!poses || poses.ids.length === poses.sleepingIds.length) && bodies.every(isStill);
  }

  #addStates(frame: v1.Frame): void {
    for (const state of frame.characters) this.#keep(state.id, "characterState", state);
    for (const state of frame.vehicles) this.#keep(state.id, "vehicleState", state);
    for (const state of frame.attachments) this.#keep(state.id, "attachmentState", state);
    for (const { bodyForce, bodyTorque, ...state } of frame.forces) {
      this.#keep(state.id, "forcesState", state.slots.length > 0 ? state : undefined);
      this.#keep(state.id, "force", bodyForce ?? { x: 0, y: 0, z: 0 });
      this.#keep(state.id, "torque", bodyTorque ?? { x: 0, y: 0, z: 0 });
    }
    for (const state of frame.submersions)
      this.#keep(state.id, "submersion", state.water === 0 ? undefined : state);
  }

  #keep<Key extends keyof MirroredBody>(id: number, key: Key, state: MirroredBody[Key]): void {
    const body = this.bodies.get(id);
    if (body) body[key] = state;
  }
}

function isStill(body: v1.Body): boolean {
  return body.sleeping || body.type === "BODY_TYPE_STATIC";
}
