import type { CollisionEnded, Contact, EndReason, Frame } from "../generated/types.js";

function keyOf(pair: Contact | CollisionEnded): string {
  return `${pair.bodyA},${pair.bodyB},${pair.colliderA},${pair.colliderB}`;
}

/** Keeps every start paired with one end, across whole frames and up to a world's deletion. */
export class CollisionTracker {
  readonly open: Map<string, Contact>;

  /** It starts with the pairs that another process had seen start, if it takes over from one. */
  constructor(contacts: readonly Contact[]) {
    this.open = new Map(contacts.map((contact) => [keyOf(contact), contact]));
  }

  /** Adds to the frame the events that the subscriber missed. */
  reconcile(frame: Frame): void {
    const handedOver = frame.whole === "WHOLE_REASON_HANDED_OVER";
    if (frame.whole !== "WHOLE_REASON_UNSPECIFIED" && !handedOver) this.#addMissedEvents(frame);
    for (const { collisionStarted, collisionEnded } of frame.events) {
      if (collisionStarted) this.open.set(keyOf(collisionStarted), collisionStarted);
      if (collisionEnded) this.open.delete(keyOf(collisionEnded));
    }
    if (!frame.deleted) return;
    for (const contact of this.open.values()) addEnd(frame, contact, "END_REASON_REMOVED");
    this.open.clear();
  }

  #addMissedEvents(frame: Frame): void {
    const touching = new Set(frame.contacts.map(keyOf));
    const colliders = new Set(frame.colliders.map(({ id }) => id));
    for (const [key, contact] of this.open) {
      if (touching.has(key)) continue;
      const bothExist = colliders.has(contact.colliderA) && colliders.has(contact.colliderB);
      addEnd(frame, contact, bothExist ? "END_REASON_SEPARATED" : "END_REASON_REMOVED");
    }
    for (const contact of frame.contacts) {
      if (this.open.has(keyOf(contact))) continue;
      frame.events.push({ tick: frame.tick, collisionStarted: contact, synthetic: true });
    }
  }
}

function addEnd(frame: Frame, contact: Contact, reason: EndReason): void {
  const { bodyA, bodyB, colliderA, colliderB, sensor } = contact;
  const collisionEnded = { bodyA, bodyB, colliderA, colliderB, sensor, reason };
  frame.events.push({ tick: frame.tick, collisionEnded, synthetic: true });
}
