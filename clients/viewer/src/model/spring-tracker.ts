import type { Frame, Joint } from "physd";
import { isWhole } from "./frames";

export const SPRING_NAME = "viewer drag";
// A drag's last batch may be taken back a round trip after its spring has gone.
const RECENT_MS = 3000;

/** Whether a joint is the spring with which this page or another drags a body. */
export const isDragSpring = ({ name }: Joint): boolean => name === SPRING_NAME;

/** The drag springs in a world, which lists and counts leave out. */
export class SpringTracker {
  readonly #ids = new Set<number>();
  #lastSeenMs = -Infinity;

  get count(): number {
    return this.#ids.size;
  }

  /** Whether a drag is under way, or has only just ended. */
  get recent(): boolean {
    return this.count > 0 || performance.now() - this.#lastSeenMs < RECENT_MS;
  }

  /** A drag calls this too, since it may be so short that no frame shows its spring. */
  noteDrag(): void {
    this.#lastSeenMs = performance.now();
  }

  take(frame: Frame): void {
    if (this.count > 0) this.noteDrag();
    if (isWhole(frame)) this.#ids.clear();
    for (const id of frame.removedJoints) this.#ids.delete(id);
    for (const joint of frame.joints) if (isDragSpring(joint)) this.#ids.add(joint.id);
  }
}
