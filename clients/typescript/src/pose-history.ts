import type { Pose, Quaternion, Vector3 } from "./generated/types.js";

const CAPACITY = 8;
// A sample is a tick, a position and a rotation.
const STRIDE = 8;

/** A body's latest few poses. */
export class PoseHistory {
  readonly #samples = new Array<number>(CAPACITY * STRIDE).fill(0);
  #count = 0;

  /** `since` is the last tick at which the body is known to have had its previous pose. */
  add(tick: number, since: number, position: Vector3, rotation: Quaternion): void {
    const samples = this.#samples;
    const last = this.#offset(0);
    if (this.#count > 0 && samples[last] < since && since < tick) {
      ++this.#count;
      samples.copyWithin(this.#offset(0), last, last + STRIDE);
      samples[this.#offset(0)] = since;
    }
    if (this.#count === 0 || samples[last] !== tick) ++this.#count;
    const at = this.#offset(0);
    samples[at] = tick;
    samples[at + 1] = position.x;
    samples[at + 2] = position.y;
    samples[at + 3] = position.z;
    samples[at + 4] = rotation.x;
    samples[at + 5] = rotation.y;
    samples[at + 6] = rotation.z;
    samples[at + 7] = rotation.w;
  }

  /** Outside the samples it gives the nearest, and never extrapolates. */
  at(tick: number): Required<Pose> {
    const samples = this.#samples;
    const oldest = Math.min(this.#count, CAPACITY) - 1;
    let age = 0;
    while (age < oldest && samples[this.#offset(age)] > tick) ++age;
    const from = this.#offset(age);
    const to = this.#offset(Math.max(0, age - 1));
    const span = samples[to] - samples[from];
    const share = span > 0 ? Math.max(0, (tick - samples[from]) / span) : 0;
    const mix = (index: number): number =>
      samples[from + index] + (samples[to + index] - samples[from + index]) * share;
    const [x, y, z, w] = slerp(
      samples.slice(from + 4, from + 8),
      samples.slice(to + 4, to + 8),
      share,
    );
    return { position: { x: mix(1), y: mix(2), z: mix(3) }, rotation: { x, y, z, w } };
  }

  #offset(age: number): number {
    return ((this.#count - 1 - age + CAPACITY) % CAPACITY) * STRIDE;
  }
}

// Turns evenly, and the short way round.
function slerp(from: number[], to: number[], share: number): number[] {
  const cosine = from.reduce((sum, part, index) => sum + part * to[index], 0);
  const angle = Math.acos(Math.min(1, Math.abs(cosine)));
  const weight = (part: number): number =>
    angle < 1e-3 ? part : Math.sin(part * angle) / Math.sin(angle);
  const toWeight = cosine < 0 ? -weight(share) : weight(share);
  return from.map((part, index) => part * weight(1 - share) + to[index] * toWeight);
}
