import type { Collider } from "physd";
import { Vector3 } from "three";
import type { Replica, ShownBody } from "../model/replica";
import type { PlacedTouch, Placement } from "../model/touches";
import { toVector } from "../vectors";

const drawn = (body: ShownBody): Placement => ({
  position: body.drawnPosition,
  rotation: body.drawnRotation,
});

/** The point of a ball's surface in a direction, or nothing if the collider is no ball. */
function onBall(
  body: ShownBody,
  collider: Collider | undefined,
  way: Vector3,
): Vector3 | undefined {
  const { shape, position, scale } = collider ?? {};
  if (!shape?.sphere) return undefined;
  return toVector(position)
    .applyQuaternion(body.drawnRotation)
    .add(body.drawnPosition)
    .addScaledVector(way, shape.sphere.radius * Math.abs(scale?.x ?? 1));
}

/** Where each solid pair of a replica touches at its tick. */
export function* contactsOf(replica: Replica, tick: number, unit: number): Generator<PlacedTouch> {
  const { bodies, colliders, touches } = replica;
  for (const touch of touches.values()) {
    const { bodyA, bodyB, colliderA, colliderB, sensor } = touch.start;
    const [a, b] = [bodies.get(bodyA), bodies.get(bodyB)];
    if (sensor || !a || !b) continue;
    const [ofA, ofB] = [colliders.get(colliderA), colliders.get(colliderB)];
    const aMoves = b.isStatic || (!a.isStatic && ofA?.shape?.sphere !== undefined);
    const placed = touch.place(tick, drawn(a), drawn(b), aMoves ? "a" : "b", unit);
    // A point that went with a rolling ball would go over its top.
    const way = placed.normal.clone().multiplyScalar(aMoves ? 1 : -1);
    const rolled = placed.exact ? undefined : onBall(aMoves ? a : b, aMoves ? ofA : ofB, way);
    yield { ...placed, point: rolled ?? placed.point };
  }
}
