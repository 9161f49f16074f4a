import { Replica, type Change } from "./replica";

// About 30 seconds in which something moves.
const MAX_FRAMES = 1800;
const MAX_BYTES = 128 * 2 ** 20;

/** The recent frames of a world, and a replica that shows one of them. */
export class Timeline {
  readonly replica = new Replica();
  /** Whether it follows the world, or is held in the past. */
  live = true;
  readonly #changes: Change[] = [];
  #applied = 0;
  #bytes = 0;
  #firstTick: number;

  constructor(whole: Change) {
    this.replica.forward(whole);
    this.#firstTick = whole.tick;
  }

  get length(): number {
    return this.#changes.length;
  }

  /** From 0, the oldest frame, to `length`. */
  get position(): number {
    return this.#applied;
  }

  get tick(): number {
    return this.#applied > 0 ? this.#changes[this.#applied - 1].tick : this.#firstTick;
  }

  add(change: Change): void {
    this.#changes.push(change);
    this.#bytes += change.bytes;
    while (this.length > MAX_FRAMES || (this.#bytes > MAX_BYTES && this.length > 1)) {
      if (this.#applied === 0) this.#moveTo(1);
      const [oldest] = this.#changes.splice(0, 1);
      this.#bytes -= oldest.bytes;
      this.#firstTick = oldest.tick;
      --this.#applied;
    }
  }

  /** The end of the timeline is live, and anywhere else holds still. */
  seek(position: number): void {
    this.live = position >= this.length;
    this.#moveTo(Math.min(Math.max(position, 0), this.length));
  }

  /** If live, shows a fractional tick. No move is spread over more than `longestGap` ticks. */
  play(tick: number, longestGap: number): void {
    const upcoming = (): Change | undefined =>
      this.live ? this.#changes.at(this.#applied) : undefined;
    while ((upcoming()?.tick ?? Infinity) <= tick) this.#moveTo(this.#applied + 1);
    const next = upcoming();
    const gap = next ? Math.min(next.tick - this.tick, longestGap) : 0;
    this.replica.blend(next, next && gap > 0 ? Math.max(0, 1 - (next.tick - tick) / gap) : 0);
  }

  #moveTo(position: number): void {
    while (this.#applied < position) this.replica.forward(this.#changes[this.#applied++]);
    while (this.#applied > position) this.replica.backward(this.#changes[--this.#applied]);
  }
}
