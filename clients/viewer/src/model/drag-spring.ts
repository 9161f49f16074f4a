import { Code, ConnectError, type JointInit, type Mirror } from "physd";
import type { Vector3 } from "three";
import { sleep } from "../polling";
import { fromVector, toVector } from "../vectors";
import type { Session } from "./session";
import { SPRING_NAME } from "./spring-tracker";

// Radians per second. What hangs on the spring sags by g over its square, which is 3 cm.
const LEAST_FREQUENCY = 19;
// In a close view the spring is stiffer, so that the sag is at most this share of the view's radius.
const MOST_SAG = 0.02;
// The most that it accelerates its load, so that it cannot force a body through a wall: so many
// times gravity, and so many radii of the view per second squared.
const MOST_GRAVITIES = 5;
const MOST_VIEW_RADII = 20;
// Per second. Without it, a body that is held off its centre would swing for ever.
const SPIN_DAMPING = 5;
// It is removed this long after the page last renewed it, and a few round trips more.
const LEASE_SECONDS = 2;
const LEASE_ROUND_TRIPS = 4;
const RENEWAL_MS = 400;
// Its id is a random one from here up to twice this, which is the last that a client may choose.
const FIRST_ID = 2 ** 30;

/** The mass of a body and of all the dynamic bodies that joints tie to it. */
function hangingMass({ bodies, joints }: Mirror, id: number): number {
  const neighbours = new Map<number, number[]>();
  const tie = (from = 0, to = 0): void => {
    if (!neighbours.get(from)?.push(to)) neighbours.set(from, [to]);
  };
  for (const { bodyA, bodyB } of joints.values()) {
    tie(bodyA, bodyB);
    tie(bodyB, bodyA);
  }
  let mass = 0;
  const reached = new Set([id]);
  for (const each of reached) {
    const body = bodies.get(each);
    if (body?.type !== "BODY_TYPE_DYNAMIC" || body.disabled) continue;
    mass += body.massProperties?.mass ?? 0;
    for (const other of neighbours.get(each) ?? []) reached.add(other);
  }
  return mass;
}

/**
 * Pulls a point of a body towards a goal, with a joint to the world. The daemon works it at every
 * step, however seldom the goal arrives. A queued batch removes it, and the page keeps putting
 * that off, so the spring ends by itself if the page goes away.
 */
export class DragSpring {
  readonly #id = FIRST_ID + Math.floor(Math.random() * FIRST_ID);
  /** The queued batch that removes it, once there is one. */
  #removal: number[] = [];
  /** After a reset, the id of that batch could be another's. */
  readonly #epoch: number | undefined;
  #released = false;
  #renewing: Promise<unknown> | undefined;

  /** `anchor` is in the body's frame. */
  constructor(
    private readonly session: Session,
    private readonly bodyId: number,
    private readonly anchor: Vector3,
    private readonly viewRadius: number,
  ) {
    this.#epoch = session.mirror?.epoch;
  }

  /** Says whether the spring holds. It does not if it came too late, has expired or was reset. */
  async pull(goal: Vector3): Promise<boolean> {
    const { world, mirror } = this.session;
    const frameA = { position: fromVector(goal) };
    if (!mirror || mirror.epoch !== this.#epoch) return false;
    if (this.#renewing) {
      const commands = [{ updateJoint: { id: this.#id, frameA } }];
      return !(await world.apply(commands, { skipMissing: true })).results[0].skipped;
    }
    try {
      // The removal is queued first, and a spring that would arrive after it is refused.
      const lastTick = (await this.#putOffRemoval()) - 1;
      const addJoint = { ...this.#definition(mirror), frameA };
      await world.apply([{ addJoint }], { epoch: this.#epoch, lastTick });
    } catch (error) {
      if (ConnectError.from(error).code === Code.OutOfRange) return false;
      throw error;
    }
    // If this fails the spring expires, and the next pull finds that out.
    this.#renewing = this.#keepRenewing().catch(() => undefined);
    return true;
  }

  /** It does not fail, since a spring that is not removed expires. */
  async release(): Promise<void> {
    this.#released = true;
    const cancelled = this.#removal;
    await this.#remove().catch(() => undefined);
    // A renewal that was under way has queued one more batch.
    await this.#renewing;
    if (this.#removal !== cancelled) await this.#remove().catch(() => undefined);
  }

  #definition(mirror: Mirror): JointInit {
    const mass = hangingMass(mirror, this.bodyId) || 1;
    const { gravity } = mirror.settings;
    const g = toVector(gravity).length();
    const frequency = Math.max(LEAST_FREQUENCY, Math.sqrt(g / (MOST_SAG * this.viewRadius)));
    // Critically damped: k = m w^2 and c = 2 m w.
    const spring = {
      stiffness: mass * frequency ** 2,
      damping: 2 * mass * frequency,
      maxForce: mass * (MOST_GRAVITIES * g + MOST_VIEW_RADII * this.viewRadius),
    };
    return {
      id: this.#id,
      name: SPRING_NAME,
      bodyB: this.bodyId,
      frameB: { position: fromVector(this.anchor) },
      sixAxis: { linearX: { spring }, linearY: { spring }, linearZ: { spring } },
      drive: { softness: { damping: SPIN_DAMPING, perUnitMass: true } },
    };
  }

  async #keepRenewing(): Promise<void> {
    for (;;) {
      await sleep(RENEWAL_MS);
      if (this.#released) return;
      await this.#putOffRemoval();
    }
  }

  /** Returns the tick of the removal. */
  async #putOffRemoval(): Promise<number> {
    const { presentTick, tickRate, roundTripSeconds } = this.session;
    const seconds = LEASE_SECONDS + LEASE_ROUND_TRIPS * roundTripSeconds;
    const tick = presentTick + 1 + Math.ceil(seconds * tickRate);
    this.#removal = [await this.#remove(tick)];
    return tick;
  }

  /** Now or at a tick, in place of the removal that is queued. Returns the batch's id. */
  async #remove(tick?: number): Promise<number> {
    this.session.springs.noteDrag();
    const options = { epoch: this.#epoch, tick, skipMissing: true, cancelBatches: this.#removal };
    return (await this.session.world.apply([{ removeJoint: { id: this.#id } }], options)).batchId;
  }
}
