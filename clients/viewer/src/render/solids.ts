// Turns shapes into instances of shared meshes.
import type { Cone, HeightField, Polyline, Shape, TaperedCapsule, Vector3 as Point } from "physd";
import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";

const SEGMENTS = 24;
const POLYLINE_WIDTH_METRES = 0.1;

/** Picks a solid's material, and the formula for its bounds. */
export type Surface = "box" | "ball" | "cylinder" | "smooth" | "faceted" | "ground";

/** A mesh that is drawn once for all who share its key. */
export interface Solid {
  key: unknown;
  surface: Surface;
  build: () => THREE.BufferGeometry;
}

export interface Piece {
  solid: Solid;
  /** From the solid to the shape's frame. */
  matrix: THREE.Matrix4;
}

function unit(key: string, surface: Surface, build: Solid["build"]): Solid {
  return { key, surface, build };
}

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

function piece(solid: Solid, x = 1, y = x, z = x, height = 0): Piece {
  return { solid, matrix: new THREE.Matrix4().makeScale(x, y, z).setPosition(0, height, 0) };
}

/** A kind of shape from a later release has no pieces. */
export function piecesOf(shape: Shape, planar: boolean, lengthUnit: number): Piece[] {
  const { sphere, box, capsule, cylinder, triangleMesh, heightField, convexHull } = shape;
  if (sphere) return [piece(BALL, sphere.radius)];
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
  if (heightField) return [meshPiece(heightField, () => terrain(heightField))];
  if (!triangleMesh) return [];
  const { vertices, packedVertices, indices } = triangleMesh;
  return [meshPiece(triangleMesh, () => triangles(coordinates(vertices, packedVertices), indices))];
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

function polylinePieces({ points, closed }: Polyline, width: number): Piece[] {
  const ends = closed ? [...points.slice(1), points[0]] : points.slice(1);
  return ends.map((end, index) => {
    const start = points[index];
    const [x, y] = [end.x - start.x, end.y - start.y];
    const matrix = new THREE.Matrix4()
      .makeRotationZ(Math.atan2(y, x))
      .scale(new THREE.Vector3(Math.hypot(x, y) + width, width, width).multiplyScalar(0.5))
      .setPosition(start.x + x / 2, start.y + y / 2, 0);
    return { solid: BAR, matrix };
  });
}

function coordinates(points: Point[], packed: number[]): number[] {
  return packed.length > 0 ? packed : points.flatMap(({ x, y, z }) => [x, y, z]);
}

function hullPiece(packed: number[], planar: boolean): Piece {
  return meshPiece(`hull ${packed.join()}`, () => {
    const points = Array.from({ length: packed.length / 3 }, (_, index) =>
      new THREE.Vector3().fromArray(packed, 3 * index),
    );
    const prism = (point: THREE.Vector3): THREE.Vector3[] => [
      point.clone().setZ(-1),
      point.setZ(1),
    ];
    return new ConvexGeometry(planar ? points.flatMap(prism) : points);
  });
}

function meshPiece(key: unknown, build: Solid["build"]): Piece {
  return piece({ key, surface: "faceted", build });
}

function triangles(packed: number[], indices: number[]): THREE.BufferGeometry {
  const positions = new THREE.Float32BufferAttribute(packed, 3);
  const geometry = new THREE.BufferGeometry().setAttribute("position", positions).setIndex(indices);
  geometry.computeVertexNormals();
  return geometry;
}

function terrain({ columns, rows, heights }: HeightField): THREE.BufferGeometry {
  const packed = heights.flatMap((y, index) => [index % columns, y, Math.floor(index / columns)]);
  const indices: number[] = [];
  for (let row = 0; row + 1 < rows; ++row) {
    for (let near = row * columns; near + 1 < (row + 1) * columns; ++near) {
      const far = near + columns;
      indices.push(near, far, near + 1, near + 1, far, far + 1);
    }
  }
  return triangles(packed, indices);
}
