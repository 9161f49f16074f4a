import type { Frame, Mirror } from "physd";
import { isWhole } from "./frames";
import { Change } from "./replica";
import { Timeline } from "./timeline";
import { Touches } from "./touches";

/**
 * Chooses the moment that is shown. One that is held stays until the user leaves it: when its
 * timeline is full, or the world starts again, the present goes on in a new timeline.
 */
export class History {
  readonly touches = new Touches();
  #present: Timeline | undefined;
  /** A held timeline that gets no more frames. */
  #closed: Timeline | undefined;

  get shown(): Timeline | undefined {
    return this.#closed ?? this.#present;
  }

  get live(): boolean {
    return this.shown?.live ?? true;
  }

  /** Whether the timeline that is shown ends before the present. */
  get endsEarly(): boolean {
    return this.#closed !== undefined;
  }

  /** `mirror` must already have applied the frame. */
  take(frame: Frame, mirror: Mirror): void {
    const change = new Change(frame, mirror, this.touches.take(frame, mirror));
    const whole = isWhole(frame);
    if (!whole && this.#present?.add(change)) return;
    if (!this.live) this.#closed ??= this.#present;
    const start = whole ? change : new Change(asWhole(frame, mirror), mirror, this.touches.all());
    this.#present = new Timeline(frame.epoch, start);
  }

  goLive(): void {
    this.#closed = undefined;
    this.#present?.release();
  }

  /** Holds a frame of the timeline that is shown. The end of one that still grows is live. */
  seek(position: number): void {
    if (!this.endsEarly && position >= (this.shown?.length ?? 0)) this.goLive();
    else this.shown?.hold(position);
  }

  /** Holds the first frame that shows a tick, and says whether there still is one. */
  visit(epoch: number, tick: number): boolean {
    for (const timeline of [this.#closed, this.#present]) {
      const position = timeline?.epoch === epoch ? timeline.positionOf(tick) : undefined;
      if (position === undefined) continue;
      if (timeline !== this.#closed) this.#closed = undefined;
      timeline?.hold(position);
      return true;
    }
    return false;
  }
}

/** The latest frame, as if it had held the whole world. */
function asWhole(frame: Frame, { bodies, colliders, joints }: Mirror): Frame {
  return {
    ...frame,
    heightFieldEdits: [],
    poses: undefined,
    // A mirror changes its bodies and its height fields in place.
    bodies: [...bodies.values()].map((body) => ({ ...body })),
    colliders: [...colliders.values()].map((collider) =>
      collider.shape?.heightField ? structuredClone(collider) : collider,
    ),
    joints: [...joints.values()],
  };
}
