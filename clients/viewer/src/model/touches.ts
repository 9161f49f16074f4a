// Which colliders touch, and where. Events say exactly which pairs touch at each tick. The daemon
// gives a pair's point only as it starts or when asked, so in between the bodies carry the point.
import type { CollisionEnded, Contact, Frame, Mirror, Pose } from "physd";
import { Quaternion, Vector3 } from "three";
import { toQuaternion, toVector } from "../vectors";
import { isWhole } from "./frames";

// This many samples are kept for all pairs together, besides each pair's latest. The oldest go first.
const MAX_SAMPLES = 100_000;
// A point holds while its two bodies carry it to within this of each other.
const SLIP_METRES = 0.01;

export interface Placement {
  position: Vector3;
  rotation: Quaternion;
}

/** A contact as the daemon gave it at one tick, in the frames of its bodies. */
interface Sample {
  tick: number;
  onA: Vector3;
  onB: Vector3;
  normalOnA: Vector3;
  normalOnB: Vector3;
  /** False if the bodies' poses were known only for a later tick. */
  exact: boolean;
}

export interface PlacedTouch {
  point: Vector3;
  normal: Vector3;
  /** False if the bodies may have slid or rolled since the point was given. */
  exact: boolean;
}

/** By pair. A pair that has parted has no value. */
export type TouchChanges = Map<string, Touch | undefined>;

const keyOf = ({ colliderA, colliderB }: Contact | CollisionEnded): string =>
  `${colliderA},${colliderB}`;

function placementOf({ position, rotation }: Pose = {}): Placement {
  return {
    position: toVector(position),
    rotation: toQuaternion(rotation),
  };
}

function sampleOf(contact: Contact, tick: number, mirror: Mirror): Sample {
  const poseOf = (id: number): Pose | undefined =>
    tick < mirror.tick ? mirror.pose(id, tick) : mirror.bodies.get(id);
  const [a, b] = [contact.bodyA, contact.bodyB].map((id) => placementOf(poseOf(id)));
  const { point, normal } = contact;
  const [intoA, intoB] = [a.rotation.invert(), b.rotation.invert()];
  const [at, along] = [point, normal].map(toVector);
  return {
    tick,
    onA: at.clone().sub(a.position).applyQuaternion(intoA),
    onB: at.sub(b.position).applyQuaternion(intoB),
    normalOnA: along.clone().applyQuaternion(intoA),
    normalOnB: along.applyQuaternion(intoB),
    exact: true,
  };
}

const carried = (local: Vector3, { position, rotation }: Placement): Vector3 =>
  local.clone().applyQuaternion(rotation).add(position);

/** One pair of colliders, from its start to its end. */
export class Touch {
  /** In order of tick. */
  readonly samples: Sample[];

  constructor(
    readonly start: Contact,
    first: Sample,
  ) {
    this.samples = [first];
  }

  /**
   * Where it is at a tick, given its bodies' poses then. Once they have slipped, the point goes
   * with the `mover`, and the normal with the other body.
   */
  place(tick: number, a: Placement, b: Placement, mover: "a" | "b", unit: number): PlacedTouch {
    let index = this.samples.length - 1;
    while (index > 0 && this.samples[index].tick > tick) --index;
    const sample = this.samples[index];
    const [onA, onB] = [carried(sample.onA, a), carried(sample.onB, b)];
    const [normal, ground] = mover === "a" ? [sample.normalOnB, b] : [sample.normalOnA, a];
    return {
      point: mover === "a" ? onA : onB,
      normal: normal.clone().applyQuaternion(ground.rotation),
      exact: sample.exact && onA.distanceTo(onB) <= SLIP_METRES * unit,
    };
  }
}

/** The pairs that touch in the present. */
export class Touches {
  readonly #open = new Map<string, Touch>();
  /** Answers about ticks whose frames have not come yet. */
  #early: { tick: number; contacts: Contact[] } | undefined;
  /** The pair of each sample that was added, oldest first. */
  #sampled: Touch[] = [];

  all(): TouchChanges {
    return new Map(this.#open);
  }

  /** Returns what a frame changes. `mirror` must already have applied it. */
  take(frame: Frame, mirror: Mirror): TouchChanges {
    const changes: TouchChanges = new Map();
    const start = (contact: Contact, tick: number): void => {
      const sample = { ...sampleOf(contact, tick, mirror), exact: tick === frame.tick };
      changes.set(keyOf(contact), new Touch(contact, sample));
    };
    if (!isWhole(frame)) {
      for (const { tick, collisionStarted, collisionEnded } of frame.deleted ? [] : frame.events) {
        if (collisionStarted) start(collisionStarted, tick);
        if (collisionEnded) changes.set(keyOf(collisionEnded), undefined);
      }
    } else {
      this.#open.clear();
      this.#early = undefined;
      for (const contact of frame.contacts) start(contact, frame.tick);
    }
    for (const [key, touch] of changes) {
      if (touch) this.#open.set(key, touch);
      else this.#open.delete(key);
    }
    if (this.#early) this.measure(this.#early.tick, this.#early.contacts, mirror);
    return changes;
  }

  /** Takes in the answer to a query for contacts. */
  measure(tick: number, contacts: Contact[], mirror: Mirror): void {
    this.#early = tick > mirror.tick ? { tick, contacts } : undefined;
    for (const contact of this.#early ? [] : contacts) {
      const touch = this.#open.get(keyOf(contact));
      const last = touch?.samples.at(-1);
      if (!touch || !last || last.tick >= tick) continue;
      const sample = sampleOf(contact, tick, mirror);
      const moved = sample.onA.distanceTo(last.onA) + sample.onB.distanceTo(last.onB);
      if (last.exact && moved < (SLIP_METRES / 2) * (mirror.settings.lengthUnit ?? 1)) continue;
      touch.samples.push(sample);
      this.#sampled.push(touch);
    }
    const surplus = this.#sampled.length - MAX_SAMPLES;
    for (const touch of this.#sampled.splice(0, Math.max(0, surplus))) touch.samples.shift();
  }
}
