// Chooses the part of a world that is worth looking at.
import { Box3, Vector3 } from "three";
import type { ShownBody } from "../model/replica";
import type { BodyMeshes } from "./bodies";

// What is this many times farther out than most bodies has fallen off, or is a backdrop.
const OUTLIER = 8;
// In a view this many times its size, even the largest thing is a speck, so the view goes to it.
const SCATTERED = 300;
// What is this many times smaller than the view covers less than a pixel, so it needs no room in it.
const INVISIBLE = 1000;

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1];
}

function medianPoint(points: Vector3[]): Vector3 {
  const along = (axis: number): number => median(points.map((point) => point.getComponent(axis)));
  return points.length > 0 ? new Vector3(along(0), along(1), along(2)) : new Vector3();
}

const sizeOf = (box: Box3): number => box.getSize(new Vector3()).length();
const centerOf = (box: Box3): Vector3 => box.getCenter(new Vector3());

export function unionOf(boxes: Iterable<Box3>): Box3 {
  const union = new Box3();
  for (const box of boxes) union.union(box);
  return union;
}

/** A point among the bodies that move, or else among all. */
export function middleOf(bodies: ShownBody[]): Vector3 {
  const movers = bodies.filter((body) => !body.isStatic);
  return medianPoint((movers.length > 0 ? movers : bodies).map((body) => body.position));
}

/** The bodies that move, without strays, and the scenery of about their scale. */
export function interestingBounds(meshes: BodyMeshes): Box3 {
  const movers: Box3[] = [];
  const scenery: Box3[] = [];
  for (const [id, body] of meshes.replica.bodies) {
    for (const box of meshes.boundsOf(id)) (body.isStatic ? scenery : movers).push(box);
  }
  const whole = boundsAround(movers, scenery);
  if (whole.isEmpty()) return whole;
  const visible = movers.filter((box) => INVISIBLE * sizeOf(box) > sizeOf(whole));
  const bounds = visible.length > 0 ? boundsAround(visible, scenery) : whole;
  const largest = [...movers, ...scenery].reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a));
  const size = sizeOf(largest);
  if (sizeOf(bounds) < SCATTERED * size) return bounds;
  const isNear = (box: Box3): boolean => largest.distanceToPoint(centerOf(box)) < OUTLIER * size;
  return boundsAround(movers.filter(isNear), scenery.filter(isNear));
}

function boundsAround(movers: Box3[], scenery: Box3[]): Box3 {
  if (movers.length === 0) return unionOf(scenery);
  const middle = medianPoint(movers.map(centerOf));
  const reach = (box: Box3): number => centerOf(box).distanceTo(middle) + sizeOf(box) / 2;
  const usual = median(movers.map(reach));
  const bounds = unionOf(
    movers.filter((box) => box.distanceToPoint(middle) <= 4 * OUTLIER * usual),
  );
  const limit = OUTLIER * sizeOf(bounds);
  bounds.union(unionOf(scenery.filter((box) => reach(box) <= limit)));
  // A few bodies need room around them to move in.
  const room = 5 * median(movers.map(sizeOf)) - sizeOf(bounds);
  return bounds.expandByScalar(Math.max(0, room) / (2 * Math.sqrt(3)));
}
