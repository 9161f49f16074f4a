import { Replica, type Change } from "./replica";

// About 30 seconds in which something moves.
const MAX_FRAMES = 1800;
const MAX_BYTES = 128 * 2 ** 20;
// While it is held it forgets nothing, and may grow to this many times those limits.
const HELD_ROOM = 2;

/** The recent frames of a world, and a replica that shows one of them. */
export class Timeline {
  readonly replica = new Replica();
  #live = true;
  readonly #changes: Change[] = [];
  #applied = 0;
  #bytes = 0;
  #firstTick: number;

  constructor(
    readonly epoch: number,
    whole: Change,
  ) {
    this.replica.forward(whole);
    this.#firstTick = whole.tick;
  }

  /** Whether it follows the world, or is held. */
  get live(): boolean {
    return this.#live;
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

  /** Adds a frame, and says whether there was room for it. There always is while it is live. */
  add(change: Change): boolean {
    if (!this.#live && this.#exceeds(HELD_ROOM)) return false;
    this.#changes.push(change);
    this.#bytes += change.bytes;
    while (this.#live && this.#exceeds(1)) this.#forgetOldest();
    return true;
  }

  /** The position of the first frame to have reached a tick, if the timeline covers it. */
  positionOf(tick: number): number | undefined {
    if (tick <= this.#firstTick) return tick === this.#firstTick ? 0 : undefined;
    const index = this.#changes.findIndex((change) => change.tick >= tick);
    return index < 0 ? undefined : index + 1;
  }

  hold(position: number): void {
    this.#live = false;
    this.#moveTo(Math.min(Math.max(position, 0), this.length));
  }

  release(): void {
    this.#live = true;
    this.#moveTo(this.length);
  }

  /** If live, shows a fractional tick. No move is spread over more than `longestGap` ticks. */
  play(tick: number, longestGap: number): void {
    const upcoming = (): Change | undefined =>
      this.#live ? this.#changes.at(this.#applied) : undefined;
    while ((upcoming()?.tick ?? Infinity) <= tick) this.#moveTo(this.#applied + 1);
    const next = upcoming();
    const gap = next ? Math.min(next.tick - this.tick, longestGap) : 0;
    this.replica.blend(next, next && gap > 0 ? Math.max(0, 1 - (next.tick - tick) / gap) : 0);
  }

  #exceeds(times: number): boolean {
    return this.length > times * MAX_FRAMES || (this.#bytes > times * MAX_BYTES && this.length > 1);
  }

  #forgetOldest(): void {
    if (this.#applied === 0) this.#moveTo(1);
    const [oldest] = this.#changes.splice(0, 1);
    this.#bytes -= oldest.bytes;
    this.#firstTick = oldest.tick;
    --this.#applied;
  }

  #moveTo(position: number): void {
    while (this.#applied < position) this.replica.forward(this.#changes[this.#applied++]);
    while (this.#applied > position) this.replica.backward(this.#changes[--this.#applied]);
  }
}
