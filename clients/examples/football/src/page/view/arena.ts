// The walls, ramps and goals, where the scene has their colliders.
import {
  BoxGeometry,
  DoubleSide,
  Group,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  PlaneGeometry,
  Vector2,
  Vector3,
  type Color,
  type Material,
} from "three";
import { ARENA, attackOf, cornerOf, GOAL, RAMP, type Team } from "../../shared/scene.js";
import { paint, TEAM_COLORS } from "./materials.js";

const BOARD_HEIGHT = 1.4;
const GLASS_HEIGHT = 8;

const NET = paint(64, 64, (context) => {
  context.fillStyle = "#ffffff28";
  context.fillRect(0, 0, 64, 64);
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 4 });
  context.stroke(new Path2D("M 0 0 L 64 64 M 64 0 L 0 64"));
});
const CHEVRONS = paint(128, 128, (context) => {
  context.fillStyle = "#8a8fa3";
  context.fillRect(0, 0, 128, 128);
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 16 });
  context.stroke(new Path2D("M 20 90 L 64 42 L 108 90"));
});

/** Its corners are bottom left, bottom right, top left and top right. A texture repeats every `tile` metres. */
function quad(corners: Vector3[], material: Material, tile: number): Mesh {
  const [a, b, c, d] = corners;
  const geometry = new PlaneGeometry().setFromPoints([c, d, a, b]);
  const along = b.clone().sub(a).normalize();
  [c, d, a, b].forEach((corner, index) => {
    const offset = corner.clone().sub(a);
    const [u, v] = [offset.dot(along), offset.cross(along).length()];
    geometry.attributes.uv.setXY(index, u / tile, v / tile);
  });
  geometry.computeVertexNormals();
  return new Mesh(geometry, material);
}

/** An upright quad between two points of the pitch. */
function panel(from: Vector2, to: Vector2, heights: number[], material: Material, tile = 1): Mesh {
  const corners = heights.flatMap((y) => [from, to].map((end) => new Vector3(end.x, y, end.y)));
  return quad(corners, material, tile);
}

function netting(color: Color, opacity: number): Material {
  const clear = { transparent: true, depthWrite: false, opacity };
  return new MeshBasicMaterial({ color, map: NET, side: DoubleSide, ...clear });
}

/** A board with a strip of light, and glass above it. */
function wall(from: Vector2, to: Vector2, base: number, color: Color): Mesh[] {
  const board = new MeshBasicMaterial({
    color: color.clone().multiplyScalar(0.1),
    side: DoubleSide,
  });
  const light = new MeshBasicMaterial({
    color: color.clone().multiplyScalar(1.5),
    side: DoubleSide,
  });
  const top = base + BOARD_HEIGHT;
  return [
    panel(from, to, [0, top - 0.25], board),
    panel(from, to, [top - 0.25, top], light),
    panel(from, to, [top, GLASS_HEIGHT], netting(light.color, 0.22), 2.2),
    panel(from, to, [GLASS_HEIGHT, GLASS_HEIGHT + 0.1], light),
  ];
}

function corner(x: number, z: number, color: Color): Mesh[] {
  const points = cornerOf(x, z).ramp.map((point) => new Vector3().copy(point));
  const surface = new MeshLambertMaterial({ color, map: CHEVRONS, side: DoubleSide });
  const ramp = quad(points.slice(0, 4), surface, 2.7);
  ramp.receiveShadow = true;
  const [onEnd, onSide] = points.slice(2).map((point) => new Vector2(point.x, point.z));
  return [
    ramp,
    ...wall(new Vector2(x * GOAL.halfWidth, onEnd.y), onEnd, 0, color),
    ...wall(onEnd, onSide, RAMP.height, color),
    ...wall(onSide, new Vector2(onSide.x, 0), 0, color),
  ];
}

function goal(z: number, color: Color): Mesh[] {
  const { halfWidth, height, depth } = GOAL;
  const [front, back] = [z * ARENA.halfLength, z * (ARENA.halfLength + depth)];
  const [a, b] = [front, back].map((y) => new Vector2(-halfWidth, y));
  const [d, c] = [front, back].map((y) => new Vector2(halfWidth, y));
  const light = new MeshBasicMaterial({ color: color.clone().multiplyScalar(2.2) });
  const net = netting(light.color, 0.8);
  const bar = (size: [number, number, number], x: number, y: number): Mesh =>
    new Mesh(new BoxGeometry(...size).translate(x, y, front + z * 0.2), light);
  return [
    ...[
      [a, b],
      [b, c],
      [c, d],
    ].map(([from, to]) => panel(from, to, [0, height], net)),
    quad(
      [a, d, b, c].map(({ x, y }) => new Vector3(x, height, y)),
      net,
      1,
    ),
    ...[-1, 1].map((x) => bar([0.45, height, 0.45], x * (halfWidth + 0.2), height / 2)),
    bar([2 * halfWidth + 0.85, 0.45, 0.45], 0, height + 0.2),
    panel(a, d, [height, GLASS_HEIGHT], netting(light.color, 0.22), 2.2),
  ];
}

/** The half that a team defends. */
export function arenaHalf(team: Team): Group {
  const [z, color] = [-attackOf(team), TEAM_COLORS[team]];
  return new Group().add(...corner(-1, z, color), ...corner(1, z, color), ...goal(z, color));
}
