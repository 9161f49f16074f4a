import {
  IcosahedronGeometry,
  Mesh,
  MeshBasicMaterial,
  MeshPhongMaterial,
  RingGeometry,
  SphereGeometry,
  Vector3,
} from "three";
import { BALL } from "../../shared/scene.js";
import { paint } from "./materials.js";

// A football is a truncated icosahedron. A hexagon lies in each of the icosahedron's triangles, and
// a pentagon at each corner, 2.7% further from the centre.
const TRIANGLES = new IcosahedronGeometry().attributes.position;
const CORNERS = Array.from({ length: TRIANGLES.count }, (_, index) =>
  new Vector3().fromBufferAttribute(TRIANGLES, index),
);
const PENTAGONS = CORNERS.filter((corner, index) =>
  CORNERS.slice(0, index).every((other) => other.distanceTo(corner) > 0.01),
).map((corner) => corner.clone().divideScalar(1.027));
const HEXAGONS = CORNERS.flatMap((corner, index) =>
  index % 3
    ? []
    : corner
        .clone()
        .add(CORNERS[index + 1])
        .add(CORNERS[index + 2])
        .normalize(),
);
const PANELS = [...PENTAGONS, ...HEXAGONS];

/** From 0 to 255. A direction meets the panel that it is most in line with, or a seam if two tie. */
function shadeAt(direction: Vector3): number {
  const alignments = PANELS.map((panel) => panel.dot(direction));
  const best = Math.max(...alignments);
  const panel = alignments.indexOf(best);
  alignments[panel] = 0;
  if (panel < PENTAGONS.length) return 35;
  return Math.min(70 + 14_000 * (best - Math.max(...alignments)), 250);
}

export function ballModel(): Mesh {
  const [width, height] = [384, 192];
  const map = paint(width, height, (context) => {
    const image = context.createImageData(width, height);
    const direction = new Vector3();
    for (let pixel = 0; pixel < width * height; ++pixel) {
      const [u, v] = [(pixel % width) / width, Math.floor(pixel / width) / height];
      const shade = shadeAt(direction.setFromSphericalCoords(1, Math.PI * v, 2 * Math.PI * u));
      image.data.set([shade, shade, shade + 8, 255], 4 * pixel);
    }
    context.putImageData(image, 0, 0);
  });
  const material = new MeshPhongMaterial({
    map,
    emissiveMap: map,
    emissive: "#777",
    shininess: 50,
  });
  const ball = new Mesh(new SphereGeometry(BALL.radius, 32, 20), material);
  ball.castShadow = true;
  return ball;
}

/** A ring on the ground that shows what a flying ball is above. */
export function ballMarker(): Mesh {
  const ring = new RingGeometry(BALL.radius, BALL.radius + 0.15, 40).rotateX(-Math.PI / 2);
  return new Mesh(ring, new MeshBasicMaterial({ transparent: true, opacity: 0.55 }));
}
