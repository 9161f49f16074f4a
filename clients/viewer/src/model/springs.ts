import type { Frame, Joint } from "physd";

export const SPRING_NAME = "viewer drag";
// A drag's last batch may be taken back a round trip after its spring has gone.
const AFTERMATH_MS = 3000;

/** Whether a joint is the spring with which this page or another drags a body. */
export const isDragSpring = ({ name }: Joint): boolean => name === SPRING_NAME;

/** The drag springs in a world, which lists and counts leave out. */
export class Springs {
  readonly #ids = new Set<number>();
  #lastSeenMs = -Infinity;

  get count(): number {
    return this.#ids.size;
  }

  /** Whether a drag is under way, or has only just ended. */
  get recent(): boolean {
    return this.count > 0 || performance.now() - this.#lastSeenMs < AFTERMATH_MS;
  }

  /** For a drag so short that no frame may show its spring. */
  expect(): void {
    this.#lastSeenMs = performance.now();
  }

  take({ whole, removedJoints, joints }: Frame): void {
    if (this.count > 0) this.expect();
    if (whole !== "WHOLE_REASON_UNSPECIFIED") this.#ids.clear();
    for (const id of removedJoints) this.#ids.delete(id);
    for (const joint of joints) if (isDragSpring(joint)) this.#ids.add(joint.id);
  }
}
