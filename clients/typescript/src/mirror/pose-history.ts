// A sample is a tick, a position and a rotation.
const STRIDE = 8;

/** The columns of a table in which each body has a row. */
export interface PoseColumns {
  readonly positions: Float64Array;
  readonly rotations: Float64Array;
}

/** A body's recent poses, in a ring that grows to fit. Two samples of one tick make a jump. */
export class PoseHistory {
  #samples = new Float64Array(4 * STRIDE);
  #oldest = 0;
  #count = 0;

  /** Keeps a row's pose as that of `tick`, and forgets what is not needed from `horizon` on. */
  add(tick: number, horizon: number, { positions, rotations }: PoseColumns, row: number): void {
    while (this.#count > 1 && this.#samples[this.#offset(1)] <= horizon) {
      this.#oldest = this.#offset(1);
      --this.#count;
    }
    // Of the edits to a paused world, only the poses before the first and after the last matter.
    if (this.#count > 1 && this.#samples[this.#offset(this.#count - 2)] === tick) --this.#count;
    if (this.#count * STRIDE === this.#samples.length) this.#grow();
    const samples = this.#samples;
    const at = this.#offset(this.#count++);
    samples[at] = tick;
    for (let axis = 0; axis < 3; ++axis) samples[at + 1 + axis] = positions[3 * row + axis];
    for (let axis = 0; axis < 4; ++axis) samples[at + 4 + axis] = rotations[4 * row + axis];
  }

  /** Writes the pose at a tick into a row. Outside the samples it is the nearest. */
  read(tick: number, { positions, rotations }: PoseColumns, row: number): void {
    const samples = this.#samples;
    let index = this.#count - 1;
    while (index > 0 && samples[this.#offset(index)] > tick) --index;
    const from = this.#offset(index);
    const to = this.#offset(Math.min(index + 1, this.#count - 1));
    const span = samples[to] - samples[from];
    const share = span > 0 ? Math.max(0, (tick - samples[from]) / span) : 0;
    for (let axis = 0; axis < 3; ++axis) {
      const start = samples[from + 1 + axis];
      positions[3 * row + axis] = start + (samples[to + 1 + axis] - start) * share;
    }
    // It turns evenly, and the short way round (Shoemake 1985).
    let cosine = 0;
    for (let axis = 4; axis < 8; ++axis) cosine += samples[from + axis] * samples[to + axis];
    const angle = Math.acos(Math.min(1, Math.abs(cosine)));
    const fromWeight = arcWeight(1 - share, angle);
    const toWeight = arcWeight(share, angle) * (cosine < 0 ? -1 : 1);
    for (let axis = 0; axis < 4; ++axis)
      rotations[4 * row + axis] =
        samples[from + 4 + axis] * fromWeight + samples[to + 4 + axis] * toWeight;
  }

  #offset(index: number): number {
    return (this.#oldest + index * STRIDE) & (this.#samples.length - 1);
  }

  #grow(): void {
    const larger = new Float64Array(2 * this.#samples.length);
    larger.set(this.#samples.subarray(this.#oldest));
    larger.set(this.#samples.subarray(0, this.#oldest), this.#samples.length - this.#oldest);
    this.#samples = larger;
    this.#oldest = 0;
  }
}

function arcWeight(share: number, angle: number): number {
  return angle < 1e-3 ? share : Math.sin(share * angle) / Math.sin(angle);
}
