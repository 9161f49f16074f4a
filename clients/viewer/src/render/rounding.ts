// A rounded hull is the hull with its faces moved in by the radius, and then swept by a ball.
import { Plane, Triangle, Vector3 } from "three";
import { ConvexHull } from "three/addons/math/ConvexHull.js";

const DIRECTIONS_IN_SPACE = 600;
const DIRECTIONS_IN_PLANE = 64;
// Of lengths, as a share of the radius.
const TOLERANCE = 1e-4;

function facesOf(points: Vector3[]): Triangle[] {
  return new ConvexHull()
    .setFromPoints(points)
    .faces.map(
      ({ edge }) => new Triangle(edge.head().point, edge.next.head().point, edge.prev.head().point),
    );
}

// The mean of the centroids of the tetrahedra from one corner to each face, weighted by volume.
function centroidOf(faces: Triangle[]): Vector3 {
  const apex = faces[0].a;
  const sum = new Vector3();
  let volume = 0;
  for (const face of faces) {
    const weight = -face.getArea() * face.getPlane(new Plane()).distanceToPoint(apex);
    sum.addScaledVector(apex.clone().add(face.a).add(face.b).add(face.c), weight / 4);
    volume += weight;
  }
  return sum.divideScalar(volume);
}

/** The planes of a hull's faces, of which those that are cut into triangles count once. */
function planesOf(faces: Triangle[]): Plane[] {
  const planes = faces.map((face) => face.getPlane(new Plane()));
  const key = ({ normal }: Plane): string =>
    normal.clone().multiplyScalar(1e5).round().toArray().join();
  return [...new Map(planes.map((plane) => [key(plane), plane])).values()];
}

// Polar duality about the origin turns the plane n . x = d into the point n / d, and the corners of
// an intersection of half-spaces into the faces of the hull of those points.
const dualOf = ({ normal, constant }: Plane): Vector3 => normal.clone().divideScalar(-constant);

function directions(planar: boolean): Vector3[] {
  const count = planar ? DIRECTIONS_IN_PLANE : DIRECTIONS_IN_SPACE;
  // In space, a Fibonacci spiral spreads them evenly.
  const turn = planar ? (2 * Math.PI) / count : Math.PI * (3 - Math.sqrt(5));
  return Array.from({ length: count }, (_, index) => {
    const z = planar ? 0 : 1 - (2 * index + 1) / count;
    const across = Math.sqrt(1 - z * z);
    return new Vector3(across * Math.cos(index * turn), across * Math.sin(index * turn), z);
  });
}

/** Points whose hull is that of `points`, rounded. A planar one is a prism, whose ends stay flat. */
export function roundedPoints(points: Vector3[], radius: number, planar: boolean): Vector3[] {
  const faces = facesOf(points);
  const middle = centroidOf(faces);
  const planes = planesOf(faces).map((plane) => plane.translate(middle.clone().negate()));
  const moved = planes.filter(({ normal }) => !planar || Math.abs(normal.z) < 0.5);
  for (const plane of moved) plane.constant += radius;
  if (moved.some(({ constant }) => constant >= 0)) return points;
  const core = planesOf(facesOf(planes.map(dualOf))).map(dualOf);
  return [...moved.map(({ normal }) => normal), ...directions(planar)].flatMap((direction) => {
    const reach = core.reduce((most, corner) => Math.max(most, corner.dot(direction)), -Infinity);
    return core
      .filter((corner) => corner.dot(direction) > reach - TOLERANCE * radius)
      .map((corner) => corner.clone().addScaledVector(direction, radius).add(middle));
  });
}
