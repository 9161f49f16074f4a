// Events in words.
import { Code, type BatchFinished, type CollisionEnded, type Contact, type Event } from "physd";
import type { Names } from "./names";

/** The page's own words, and the names that users gave. A body's name comes with its id. */
export type Phrase = (string | { name: string; body?: number })[];

export const bodiesIn = (phrase: Phrase): number[] =>
  phrase.flatMap((part) => (typeof part === "string" ? [] : (part.body ?? [])));

export const textOf = (phrase: Phrase): string =>
  phrase.map((part) => (typeof part === "string" ? part : part.name)).join("");

export const isCollision = (event: Event): boolean =>
  Boolean(event.collisionStarted ?? event.collisionEnded ?? event.impact ?? event.characterHit);

export const wasCancelled = ({ code }: BatchFinished): boolean => code === Code.Canceled.valueOf();

function describeBatch(batch: BatchFinished): string {
  if (wasCancelled(batch)) return "A queued batch was taken back";
  if (batch.code) return `A batch was refused: ${batch.message}`;
  return ["A batch was applied", ...batch.warnings].join("; ");
}

export function describeEvent(event: Event, names: Names, lengthUnit: number): Phrase {
  const side = (body = 0, collider = 0): Phrase => {
    const name = names.collider(collider);
    return [{ body, name: names.body(body) }, ...(name ? [" ", { name: `(${name})` }] : [])];
  };
  type Pair = Partial<
    Pick<Contact | CollisionEnded, "bodyA" | "bodyB" | "colliderA" | "colliderB">
  >;
  const pair = ({ bodyA, bodyB, colliderA, colliderB }: Pair, word: string): Phrase => [
    ...side(bodyA, colliderA),
    ` ${word} `,
    ...side(bodyB, colliderB),
  ];
  const { collisionEnded, jointBroken, deepOverlap, batchFinished, bodyLost } = event;
  const hit = event.collisionStarted ?? event.impact;
  if (hit?.sensor) return [...pair(hit, "×"), ", overlap"];
  const speed = ((hit ?? event.characterHit)?.approachSpeed ?? 0) / lengthUnit;
  const how = speed < 0.05 ? ", touching" : `, ${speed.toFixed(1)}\u00a0m/s`;
  if (hit) return [...pair(hit, "×"), how];
  if (event.characterHit) {
    const { body, contact } = event.characterHit;
    return [...side(body), " hit ", ...side(contact?.body, contact?.collider), how];
  }
  if (collisionEnded) return [...pair(collisionEnded, "×"), ", parted"];
  if (jointBroken)
    return [
      { name: names.joint(jointBroken.joint) },
      " broke, between ",
      ...pair(jointBroken, "and"),
    ];
  if (deepOverlap)
    return [...pair(deepOverlap, "is inside"), ` by ${Number(deepOverlap.depth.toPrecision(3))}`];
  if (event.characterCrushed) {
    const { body, crushingBody, crushingCollider } = event.characterCrushed;
    return [...side(body), " is crushed by ", ...side(crushingBody, crushingCollider)];
  }
  if (event.bodyDisabled) return [...side(event.bodyDisabled.body), " was disabled"];
  if (event.bodyRemoved) return [...side(event.bodyRemoved.body), " was removed"];
  if (bodyLost)
    return [...side(bodyLost.body), bodyLost.nonFinite ? " blew up" : " left the world's bounds"];
  if (batchFinished) return [describeBatch(batchFinished)];
  return ["An event of a kind that this viewer does not know"];
}
