// The grass and its markings.
import { Mesh, MeshLambertMaterial, PlaneGeometry } from "three";
import { ARENA, attackOf, GOAL, type Team } from "../../shared/scene.js";
import { paint, TEAM_COLORS } from "./materials.js";

const WIDTH = 2 * ARENA.halfWidth;
const LENGTH = 2 * (ARENA.halfLength + GOAL.depth);
const PIXELS_PER_METRE = 23;

function mow(context: CanvasRenderingContext2D): void {
  const stripe = ARENA.halfLength / 8;
  context.fillStyle = "#2c8040";
  context.fillRect(-WIDTH / 2, -LENGTH / 2, WIDTH, LENGTH);
  context.fillStyle = "#389449";
  for (let z = -10 * stripe; z < LENGTH / 2; z += 2 * stripe)
    context.fillRect(-WIDTH / 2, z, WIDTH, stripe);
  // Tufts, which show the speed.
  for (let tuft = 0; tuft < 40_000; ++tuft) {
    context.fillStyle = tuft % 2 ? "#ffffa010" : "#00200014";
    context.fillRect((Math.random() - 0.5) * WIDTH, (Math.random() - 0.5) * LENGTH, 0.1, 0.16);
  }
}

/** The half that a team defends, drawn as if that were towards +z. */
function markHalf(context: CanvasRenderingContext2D, team: Team): void {
  const { halfWidth, halfLength } = ARENA;
  const box = { halfWidth: GOAL.halfWidth + 3, depth: 13 };
  context.save();
  context.scale(1, -attackOf(team));
  context.fillStyle = `#${TEAM_COLORS[team].getHexString()}b0`;
  context.fillRect(-GOAL.halfWidth, halfLength, 2 * GOAL.halfWidth, GOAL.depth);
  context.fill(new Path2D("M -2.5 0 A 2.5 2.5 0 0 0 2.5 0"));
  const [x, z] = [halfWidth - 1.5, halfLength - box.depth];
  const lines = [
    `M ${-x} ${halfLength} V 0 H ${x} V ${halfLength} Z`,
    "M -8 0 A 8 8 0 0 0 8 0",
    `M ${-box.halfWidth} ${halfLength} V ${z} H ${box.halfWidth} V ${halfLength}`,
    `M -7 ${halfLength} v -5 h 14 v 5`,
    `M -5.5 ${z} A 6.5 6.5 0 0 1 5.5 ${z}`,
    `M -0.15 ${z + 3.5} a 0.15 0.15 0 1 0 0 -0.01`,
  ];
  Object.assign(context, { strokeStyle: "#e9f5ea", lineWidth: 0.28 });
  context.stroke(new Path2D(lines.join(" ")));
  context.restore();
}

export function pitch(): Mesh {
  const map = paint(WIDTH * PIXELS_PER_METRE, LENGTH * PIXELS_PER_METRE, (context) => {
    context.scale(PIXELS_PER_METRE, PIXELS_PER_METRE);
    context.translate(WIDTH / 2, LENGTH / 2);
    mow(context);
    markHalf(context, 0);
    markHalf(context, 1);
  });
  const geometry = new PlaneGeometry(WIDTH, LENGTH).rotateX(-Math.PI / 2);
  const mesh = new Mesh(geometry, new MeshLambertMaterial({ map }));
  mesh.receiveShadow = true;
  return mesh;
}
