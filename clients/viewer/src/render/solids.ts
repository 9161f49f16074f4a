// Turns shapes into instances of shared meshes.
import type { Collider, Cone, Polyline, Shape, TaperedCapsule, Vector3 as Point } from "physd";
import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";
import { HOLE, piece, unit, type Piece } from "./pieces";
import { roundedPoints } from "./rounding";
import { heightFieldPieces, meshPieces } from "./terrain";

const SEGMENTS = 24;
const POLYLINE_WIDTH_METRES = 0.1;

const BOX = unit("box", "box", () => new THREE.BoxGeometry(2, 2, 2));
const BAR = unit("bar", "smooth", BOX.build);
const BALL = unit("ball", "ball", () => new THREE.SphereGeometry(1, SEGMENTS, 14));
const DOME = unit(
  "dome",
  "ball",
  () => new THREE.SphereGeometry(1, SEGMENTS, 6, 0, 2 * Math.PI, 0, Math.PI / 2),
);
const TUBE = unit("tube", "cylinder", () => new THREE.CylinderGeometry(1, 1, 2, SEGMENTS, 1, true));
const CYLINDER = unit(
  "cylinder",
  "cylinder",
  () => new THREE.CylinderGeometry(1, 1, 2, 2 * SEGMENTS),
);
const GROUND = unit("ground", "ground", () =>
  new THREE.PlaneGeometry(2, 2, 16, 16).rotateX(-Math.PI / 2),
);
const HALF_PLANE = unit("half plane", "ground", () =>
  new THREE.PlaneGeometry(2, 1).translate(0, -0.5, 0),
);

/** A kind of shape from a later release has no pieces. */
export function piecesOf(collider: Collider, planar: boolean, lengthUnit: number): Piece[] {
  const { shape = {}, scale = { x: 1, y: 1, z: 1 } } = collider;
  const { sphere, box, capsule, cylinder, triangleMesh, heightField, convexHull } = shape;
  if (sphere) return [piece(BALL, sphere.radius)];
  if ((box ?? convexHull)?.radius) return [roundedPiece(shape, scale, planar)];
  if (box?.halfExtents) {
    const { x, y, z } = box.halfExtents;
    return [piece(BOX, x, y, planar ? Math.min(x, y) : z)];
  }
  if (capsule) return capsulePieces(capsule.radius, capsule.halfHeight);
  if (cylinder) return [piece(CYLINDER, cylinder.radius, cylinder.halfHeight)];
  if (shape.taperedCapsule) return [taperedPiece(shape.taperedCapsule)];
  if (shape.cone) return [conePiece(shape.cone)];
  if (shape.plane) return [piece(planar ? HALF_PLANE : GROUND)];
  if (shape.polyline) return polylinePieces(shape.polyline, POLYLINE_WIDTH_METRES * lengthUnit);
  if (convexHull)
    return [hullPiece(coordinates(convexHull.points, convexHull.packedPoints), planar)];
  if (heightField) return heightFieldPieces(heightField);
  return triangleMesh ? meshPieces(triangleMesh) : [];
}

// In three pieces, so that capsules of all proportions share their meshes.
function capsulePieces(radius: number, halfHeight: number): Piece[] {
  const top = piece(DOME, radius, radius, radius, halfHeight);
  const bottom = piece(DOME, -radius, -radius, radius, -halfHeight);
  return halfHeight > 0 ? [top, bottom, piece(TUBE, radius, halfHeight)] : [top, bottom];
}

function proportions(sizes: number[]): { size: number; shares: number[] } {
  const size = Math.max(...sizes);
  return { size, shares: sizes.map((each) => Number((each / size).toPrecision(3))) };
}

function conePiece({ radius, topRadius, halfHeight }: Cone): Piece {
  const { size, shares } = proportions([topRadius, radius]);
  const build = (): THREE.BufferGeometry =>
    new THREE.CylinderGeometry(shares[0], shares[1], 2, 2 * SEGMENTS);
  return piece(unit(`cone ${shares.join()}`, "smooth", build), size, halfHeight);
}

function taperedPiece({ bottomRadius, topRadius, halfHeight }: TaperedCapsule): Piece {
  const { size, shares } = proportions([bottomRadius, topRadius, halfHeight]);
  const [bottom, top, half] = shares;
  // The latitude at which the side touches both spheres.
  const tangent = Math.asin(THREE.MathUtils.clamp((bottom - top) / (2 * half || 1e-9), -1, 1));
  const arc = (radius: number, y: number, from: number, to: number): THREE.Vector2[] =>
    new THREE.ArcCurve(0, y, radius, from, to).getPoints(8);
  const outline = (): THREE.Vector2[] => [
    ...(tangent > -Math.PI / 2 ? arc(bottom, -half, -Math.PI / 2, tangent) : []),
    ...(tangent < Math.PI / 2 ? arc(top, half, tangent, Math.PI / 2) : []),
  ];
  const build = (): THREE.BufferGeometry => new THREE.LatheGeometry(outline(), SEGMENTS);
  return piece(unit(`tapered ${shares.join()}`, "smooth", build), size);
}

function polylinePieces({ points, closed, materials }: Polyline, width: number): Piece[] {
  const ends = closed ? [...points.slice(1), points[0]] : points.slice(1);
  const bars = ends.map((end, index) => {
    const start = points[index];
    const [x, y] = [end.x - start.x, end.y - start.y];
    const matrix = new THREE.Matrix4()
      .makeRotationZ(Math.atan2(y, x))
      .scale(new THREE.Vector3(Math.hypot(x, y) + width, width, width).multiplyScalar(0.5))
      .setPosition(start.x + x / 2, start.y + y / 2, 0);
    return { solid: BAR, matrix, material: materials.at(index) };
  });
  return bars.filter(({ material }) => material !== HOLE);
}

function coordinates(points: Point[], packed: number[]): number[] {
  return packed.length > 0 ? packed : points.flatMap(({ x, y, z }) => [x, y, z]);
}

function hullPiece(packed: number[], planar: boolean, radius = 0): Piece {
  const build = (): THREE.BufferGeometry => {
    const points = Array.from({ length: packed.length / 3 }, (_, index) =>
      new THREE.Vector3().fromArray(packed, 3 * index),
    );
    const prism = (point: THREE.Vector3): THREE.Vector3[] => [
      point.clone().setZ(-1),
      point.setZ(1),
    ];
    const corners = planar ? points.flatMap(prism) : points;
    return new ConvexGeometry(radius > 0 ? roundedPoints(corners, radius, planar) : corners);
  };
  return piece(unit(`hull ${radius} ${packed.join()}`, "faceted", build));
}

function roundedBoxPiece(half: THREE.Vector3, radius: number, planar: boolean): Piece {
  const { size, shares } = proportions([half.x, half.y, planar ? 0 : half.z, radius]);
  const [x, y, z, round] = shares;
  const build = (): THREE.BufferGeometry => new RoundedBoxGeometry(2 * x, 2 * y, 2 * z, 4, round);
  const solid = planar
    ? hullPiece([-x, -y, 0, x, -y, 0, x, y, 0, -x, y, 0], planar, round).solid
    : unit(`rounded ${shares.join()}`, "smooth", build);
  return piece(solid, size);
}

// The rounding stays round at any scale, so the solid is built at its size in the world.
function roundedPiece({ box, convexHull }: Shape, scale: Point, planar: boolean): Piece {
  const factors = [scale.x, scale.y, planar ? 1 : scale.z].map(Math.abs);
  const least = Math.min(...factors.slice(0, planar ? 2 : 3));
  const radius = least * ((box ?? convexHull)?.radius ?? 0);
  const points = coordinates(convexHull?.points ?? [], convexHull?.packedPoints ?? []);
  const [x, y, z] = factors;
  const made = box?.halfExtents
    ? roundedBoxPiece(new THREE.Vector3(x, y, z).multiply(box.halfExtents), radius, planar)
    : hullPiece(
        points.map((value, index) => value * factors[index % 3]),
        planar,
        radius,
      );
  made.matrix.premultiply(new THREE.Matrix4().makeScale(1 / x, 1 / y, 1 / z));
  return made;
}
