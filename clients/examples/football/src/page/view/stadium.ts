// What lies beyond the walls: the evening sky, the stands and the lights.
import {
  AdditiveBlending,
  BackSide,
  BufferGeometry,
  CatmullRomCurve3,
  Color,
  CylinderGeometry,
  DirectionalLight,
  DoubleSide,
  Float32BufferAttribute,
  Group,
  HemisphereLight,
  LatheGeometry,
  Mesh,
  MeshBasicMaterial,
  Points,
  PointsMaterial,
  SphereGeometry,
  Sprite,
  SpriteMaterial,
  Vector2,
  Vector3,
  type Object3D,
} from "three";
import { ARENA } from "../../shared/scene.js";
import { GLOW, paint, TEAM_COLORS } from "./materials.js";

const ROWS = 14;
const SEATS_IN_A_ROW = 520;

/** A point on a rounded rectangle, `out` metres behind the front row. */
function around(angle: number, out: number, y: number): Vector3 {
  const squared = (value: number): number => Math.sign(value) * Math.abs(value) ** 0.4;
  const [x, z] = [ARENA.halfWidth + 11 + out, ARENA.halfLength + 17 + out];
  return new Vector3(x * squared(Math.sin(angle)), y, z * squared(Math.cos(angle)));
}

/** Sweeps a profile of [out, y] round the stadium. */
function ring(profile: number[][], color: string): Mesh {
  const segments = 96;
  const points = Array.from({ length: segments + 1 }, (_, segment) =>
    profile.map(([out, y]) => around((2 * Math.PI * segment) / segments, out, y)),
  );
  const geometry = new LatheGeometry(
    profile.map(() => new Vector2()),
    segments,
  ).setFromPoints(points.flat());
  return new Mesh(geometry, new MeshBasicMaterial({ color, side: DoubleSide }));
}

function sky(): Mesh {
  const map = paint(1, 256, (context) => {
    const fade = context.createLinearGradient(0, 0, 0, 128);
    for (const [stop, color] of [
      [0.3, "#0a1033"],
      [0.62, "#232b6b"],
      [0.78, "#7a4590"],
      [0.9, "#f08a62"],
    ] as const)
      fade.addColorStop(stop, color);
    context.fillStyle = fade;
    context.fillRect(0, 0, 1, 256);
  });
  return new Mesh(new SphereGeometry(300, 24, 24), new MeshBasicMaterial({ map, side: BackSide }));
}

/** Most people wear the colour of their end. */
function crowd(): Points {
  const [places, colors]: [Vector3[], number[]] = [[], []];
  for (let row = 0; row < ROWS; ++row) {
    const outline = Array.from({ length: 97 }, (_, step) =>
      around((2 * Math.PI * step) / 96, 1.1 * row + 0.5, 3.3 + 0.75 * row),
    );
    const path = new CatmullRomCurve3(outline);
    for (const place of path.getSpacedPoints(SEATS_IN_A_ROW)) {
      if (Math.random() < 0.2) continue;
      const shirt = Math.random() < 0.6 ? TEAM_COLORS[Number(place.z > 0)] : new Color("#d9d2e6");
      places.push(place.setY(place.y + 0.3 * Math.random()));
      colors.push(
        ...shirt
          .clone()
          .multiplyScalar(0.08 + 0.5 * Math.random() ** 2)
          .toArray(),
      );
    }
  }
  const geometry = new BufferGeometry().setFromPoints(places);
  geometry.setAttribute("color", new Float32BufferAttribute(colors, 3));
  const look = { size: 1.7, map: GLOW, alphaTest: 0.3, vertexColors: true };
  return new Points(geometry, new PointsMaterial(look));
}

function floodlight(angle: number): Object3D[] {
  const top = around(angle, 17, 26);
  const mast = new Mesh(
    new CylinderGeometry(0.25, 0.5, top.y, 6),
    new MeshBasicMaterial({ color: "#12162e" }),
  );
  mast.position.copy(top).setY(top.y / 2);
  const material = new SpriteMaterial({ map: GLOW, blending: AdditiveBlending, depthWrite: false });
  const glares = [
    [18, 18],
    [6, 6],
    [34, 2],
  ].map(([width, height]) => {
    const glare = new Sprite(material);
    glare.position.copy(top).multiplyScalar(0.98);
    glare.scale.set(width, height, 1);
    return glare;
  });
  return [mast, ...glares];
}

function lights(): Object3D[] {
  const key = new DirectionalLight("#fff3df", 2.3);
  key.position.set(-38, 60, 14);
  key.castShadow = true;
  key.shadow.mapSize.set(2048, 2048);
  key.shadow.normalBias = 0.08;
  Object.assign(key.shadow.camera, { left: -50, right: 50, top: 38, bottom: -38, far: 130 });
  return [key, new HemisphereLight("#b4c2ff", "#46604c", 1.4)];
}

export function stadium(): Group {
  const [depth, height] = [1.1 * ROWS, 2.6 + 0.75 * ROWS];
  const ground = new Mesh(
    new CylinderGeometry(90, 90, 0.2, 12),
    new MeshBasicMaterial({ color: "#141a30" }),
  );
  ground.position.y = -0.2;
  return new Group().add(
    ...[sky(), ground, crowd(), ...lights()],
    ring(
      [
        [0, 0],
        [0, 2.3],
      ],
      "#1d2446",
    ),
    ring(
      [
        [0, 2.3],
        [0, 2.5],
      ],
      "#8f9be0",
    ),
    ring(
      [
        [0, 2.5],
        [depth, height],
        [depth, height + 2],
      ],
      "#11152c",
    ),
    ring(
      [
        [depth, height + 2],
        [depth, height + 2.3],
      ],
      "#ffe2b0",
    ),
    ...[0.3, 1.35, Math.PI - 1.35, Math.PI - 0.3].flatMap((angle) =>
      [angle, -angle].flatMap(floodlight),
    ),
  );
}
