import type { Event, Frame, WholeReason } from "physd";
import { byId, element, inputById } from "../dom";
import type { Session } from "../model/session";

// Of collisions, and again of other events, so that a pile of bodies cannot bury a broken joint.
const MAX_ENTRIES = 100;
const GAPS: Partial<Record<WholeReason, string>> = {
  WHOLE_REASON_LAGGED: "The page fell behind, and missed events",
  WHOLE_REASON_EXPIRED: "Rejoined; events may have been missed",
  WHOLE_REASON_RESTORED: "The world was restored",
};

interface Entry {
  order: number;
  tick: number;
  text: string;
  notable: boolean;
  row?: HTMLElement;
}

const isCollision = (event: Event): boolean =>
  Boolean(event.collisionStarted ?? event.collisionEnded ?? event.impact ?? event.characterHit);
const rounded = (value: number): number => Number(value.toPrecision(3));

/** The latest events, newest first. */
export class EventLog {
  #collisions: Entry[] = [];
  #others: Entry[] = [];
  #count = 0;
  #stale = true;

  constructor(private readonly session: Session) {
    session.onFrame.push(this.#take.bind(this));
    inputById("log-collisions").addEventListener("change", () => (this.#stale = true), {
      signal: session.stop,
    });
  }

  update(): void {
    if (!this.#stale) return;
    this.#stale = false;
    const entries = [
      ...this.#others,
      ...(inputById("log-collisions").checked ? this.#collisions : []),
    ];
    const rows = entries
      .sort((a, b) => b.order - a.order)
      .map((entry) => (entry.row ??= rowOf(entry)));
    byId("events").replaceChildren(...rows);
  }

  #take(frame: Frame): void {
    const gap = GAPS[frame.whole];
    if (gap)
      this.#others.push({ order: this.#count++, tick: frame.tick, text: gap, notable: true });
    // The events of a whole frame or a last one are made up, to keep starts and ends paired.
    const events = frame.whole === "WHOLE_REASON_UNSPECIFIED" && !frame.deleted ? frame.events : [];
    if (!gap && events.length === 0) return;
    const latest = (collisions: boolean): Entry[] =>
      events
        .filter((event) => isCollision(event) === collisions)
        .slice(-MAX_ENTRIES)
        .map((event) => ({
          order: this.#count++,
          tick: event.tick,
          text: this.#describe(event),
          notable: !collisions,
        }));
    this.#collisions = [...this.#collisions, ...latest(true)].slice(-MAX_ENTRIES);
    this.#others = [...this.#others, ...latest(false)].slice(-MAX_ENTRIES);
    this.#stale = true;
  }

  #describe(event: Event): string {
    const name = (id: number): string => this.session.nameOf(id);
    const pair = ({ bodyA, bodyB }: { bodyA: number; bodyB: number }, word: string): string =>
      `${name(bodyA)} ${word} ${name(bodyB)}`;
    const { collisionEnded, jointBroken, deepOverlap, batchFinished, bodyLost } = event;
    const hit = event.collisionStarted ?? event.impact;
    if (hit?.sensor) return `${pair(hit, "×")}, overlap`;
    const speed = ((hit ?? event.characterHit)?.approachSpeed ?? 0) / this.session.lengthUnit;
    const how = speed < 0.05 ? "touching" : `${speed.toFixed(1)}\u00a0m/s`;
    if (hit) return `${pair(hit, "×")}, ${how}`;
    if (event.characterHit) {
      const { body, contact } = event.characterHit;
      return `${name(body)} hit ${name(contact?.body ?? 0)}, ${how}`;
    }
    if (collisionEnded) return `${pair(collisionEnded, "×")}, parted`;
    if (jointBroken) return `Joint ${jointBroken.joint} broke, between ${pair(jointBroken, "and")}`;
    if (deepOverlap) return `${pair(deepOverlap, "is inside")} by ${rounded(deepOverlap.depth)}`;
    if (event.characterCrushed) {
      const { body, crushingBody } = event.characterCrushed;
      return `${name(body)} is crushed by ${name(crushingBody)}`;
    }
    if (event.bodyDisabled) return `${name(event.bodyDisabled.body)} was disabled`;
    if (event.bodyRemoved) return `${name(event.bodyRemoved.body)} was removed`;
    if (bodyLost)
      return `${name(bodyLost.body)} ${bodyLost.nonFinite ? "blew up" : "left the world's bounds"}`;
    if (batchFinished?.code) return `A batch was refused: ${batchFinished.message}`;
    if (batchFinished) return ["A batch was applied", ...batchFinished.warnings].join("; ");
    return "An event of a kind that this viewer does not know";
  }
}

function rowOf({ tick, text, notable }: Entry): HTMLElement {
  const parts = [element("span", { className: "hint" }, String(tick)), element("span", {}, text)];
  return element("li", { className: notable ? "notable" : "" }, ...parts);
}
