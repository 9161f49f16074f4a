import type { Collider, Frame, Joint } from "physd";
import { isWhole } from "./frames";

const JOINT_KINDS = {
  fixed: "weld",
  distance: "distance",
  spherical: "ball and socket",
  revolute: "hinge",
  prismatic: "slider",
  sixAxis: "six axes",
  wheel: "wheel",
  gear: "gear",
  rack: "rack",
  pulley: "pulley",
} as const;

/** Turns "linearDamping" or "linear_damping" into "linear damping". */
export function inWords(identifier: string): string {
  return identifier.replace(/_|(?=[A-Z])/g, " ").toLowerCase();
}

export function kindOfShape({ shape }: Pick<Collider, "shape">): string {
  return inWords(Object.keys(shape ?? {}).join());
}

export function kindOfJoint(joint: Joint): string {
  return Object.entries(JOINT_KINDS).find(([key]) => key in joint)?.[1] ?? "joint";
}

/** Gives nothing for a name that is missing or blank, since a row would have nothing to click. */
export function visibleName(name: string | undefined): string | undefined {
  return name?.trim() ? name : undefined;
}

/** The present names of bodies, joints and colliders, and of those that the latest frame removed. */
export class Names {
  readonly #bodies = new Map<number, string | undefined>();
  readonly #joints = new Map<number, string | undefined>();
  readonly #colliders = new Map<number, Pick<Collider, "name" | "bodyId">>();
  readonly #colliderCounts = new Map<number, number>();
  #latest: Frame | undefined;

  take(frame: Frame): void {
    if (isWhole(frame)) {
      for (const all of [this.#bodies, this.#joints, this.#colliders, this.#colliderCounts])
        all.clear();
    } else if (this.#latest) {
      this.#forgetRemoved(this.#latest);
    }
    for (const { id, name } of frame.bodies) this.#bodies.set(id, name);
    for (const { id, name } of frame.joints) this.#joints.set(id, name);
    for (const { id, name, bodyId } of frame.colliders) {
      this.#forgetCollider(id);
      this.#colliders.set(id, { name, bodyId });
      this.#colliderCounts.set(bodyId, (this.#colliderCounts.get(bodyId) ?? 0) + 1);
    }
    this.#latest = frame;
  }

  body(id: number, name = this.#bodies.get(id)): string {
    return visibleName(name) ?? (id === 0 ? "the world" : `body ${id}`);
  }

  joint(id: number): string {
    return visibleName(this.#joints.get(id)) ?? `joint ${id}`;
  }

  /** Empty if it would say no more than the name of its body does. */
  collider(id: number): string {
    const { name, bodyId = 0 } = this.#colliders.get(id) ?? {};
    if (name?.trim()) return name === this.#bodies.get(bodyId) ? "" : name;
    return (this.#colliderCounts.get(bodyId) ?? 0) > 1 ? `collider ${id}` : "";
  }

  // A frame may remove an id and add it again.
  #forgetRemoved(frame: Frame): void {
    const gone = (removed: number[], added: { id: number }[]): number[] => {
      const again = new Set(removed.length > 0 ? added.map(({ id }) => id) : []);
      return removed.filter((id) => !again.has(id));
    };
    for (const id of gone(frame.removedBodies, frame.bodies)) this.#bodies.delete(id);
    for (const id of gone(frame.removedJoints, frame.joints)) this.#joints.delete(id);
    for (const id of gone(frame.removedColliders, frame.colliders)) this.#forgetCollider(id);
  }

  #forgetCollider(id: number): void {
    const bodyId = this.#colliders.get(id)?.bodyId ?? 0;
    this.#colliders.delete(id);
    const left = (this.#colliderCounts.get(bodyId) ?? 0) - 1;
    if (left > 0) this.#colliderCounts.set(bodyId, left);
    else this.#colliderCounts.delete(bodyId);
  }
}
