import type { Collider } from "physd";
import {
  Color,
  DoubleSide,
  FrontSide,
  MeshBasicMaterial,
  MeshLambertMaterial,
  type Material,
} from "three";
import type { ShownBody } from "../model/replica";
import type { Surface } from "./solids";

/** A ghost is seen through, and clicks pass through it. */
export type Finish = "opaque" | "sensor" | "ghost";

const OPACITY: Record<Finish, number> = { opaque: 1, sensor: 0.35, ghost: 0.1 };
const DYNAMIC = ["#f08a5d", "#ffc15e", "#5aa9f0", "#ee6f8f", "#7fd1c7", "#f5a65b"].map(
  (hex) => new Color(hex),
);
const KINEMATIC = new Color("#b292f5");
const STATIC = new Color("#8694ab");
const GROUND = new Color("#414d61");
const SENSOR = new Color("#4dff9f");
const ASLEEP = new Color("#8492ad");
const WHITE = new Color("#ffffff");

/** Grid lines from the middle of a plane to its edge. */
export const gridLines = { value: 100 };

// Each darkens or lightens `diffuseColor` by the point `unit` of the unscaled solid.
const PATTERNS: Partial<Record<Surface, string>> = {
  // Edges, about a pixel wide. The middle one of the three distances is that to the nearest edge.
  box: `
    vec3 pixels = (1.0 - abs(unit)) / max(fwidth(unit), 1e-5);
    float toEdge = max(min(pixels.x, pixels.y), min(max(pixels.x, pixels.y), pixels.z));
    diffuseColor.rgb *= mix(0.5, 1.0, smoothstep(0.3, 1.3, toEdge));`,
  // Quarters, which show spin.
  ball: `
    float side = unit.x * unit.y;
    diffuseColor.rgb *= mix(0.75, 1.0, clamp(0.5 + side / max(fwidth(side), 1e-6), 0.0, 1.0));`,
  // A grid that fades before it can shimmer, on a plane that fades before its edge.
  ground: `
    vec2 cells = unit.xz * gridLines;
    vec2 width = max(fwidth(cells), 1e-6);
    vec2 lines = (1.0 - min(abs(fract(cells + 0.5) - 0.5) / width, 1.0)) * max(1.0 - 4.0 * width, 0.0);
    diffuseColor.rgb *= 1.0 + 0.55 * max(lines.x, lines.y);
    diffuseColor.a *= 1.0 - smoothstep(0.1, 1.0, length(unit));`,
};

const materials = new Map<string, Material>();

export function materialFor(surface: Surface, finish: Finish, planar: boolean): Material {
  const key = [surface, finish, planar].join();
  const material = materials.get(key) ?? makeMaterial(surface, finish, planar);
  materials.set(key, material);
  return material;
}

function makeMaterial(surface: Surface, finish: Finish, planar: boolean): Material {
  const faceted = surface === "faceted";
  const material = planar
    ? new MeshBasicMaterial()
    : new MeshLambertMaterial({ flatShading: faceted });
  material.side = faceted || planar ? DoubleSide : FrontSide;
  material.forceSinglePass = true;
  material.opacity = OPACITY[finish];
  material.transparent = finish !== "opaque" || surface === "ground";
  material.depthWrite = finish === "opaque";
  const pattern = (planar && surface === "ground" ? undefined : PATTERNS[surface]) ?? "";
  material.customProgramCacheKey = (): string => pattern;
  material.onBeforeCompile = (shader): void => {
    shader.uniforms.gridLines = gridLines;
    shader.vertexShader = shader.vertexShader.replace(
      "void main() {",
      "varying vec3 unit;\nvoid main() {\nunit = position;",
    );
    shader.fragmentShader = shader.fragmentShader
      .replace("void main() {", "varying vec3 unit;\nuniform float gridLines;\n$&")
      .replace("#include <color_fragment>", `$&\n${pattern}`);
  };
  return material;
}

export function finishOf(body: ShownBody, collider: Collider, xRay: boolean): Finish {
  if (body.definition.disabled) return "ghost";
  if (collider.sensor) return "sensor";
  return body.isStatic && (xRay || /\bglass\b/i.test(collider.name ?? "")) ? "ghost" : "opaque";
}

// Floors are darker, so that the walls on them stand out.
function isFloor({ shape }: Collider): boolean {
  const size = shape?.box?.halfExtents;
  return size ? 10 * size.y < Math.min(size.x, size.z) : shape?.plane !== undefined;
}

export function colorOf(
  body: ShownBody,
  collider: Collider,
  selected: boolean,
  color: Color,
): Color {
  const { id, type } = body.definition;
  if (collider.sensor) color.copy(SENSOR);
  else if (body.isStatic && isFloor(collider)) color.copy(GROUND);
  else if (collider.reaction && body.isStatic) color.copy(STATIC).lerp(DYNAMIC[3], 0.6);
  else if (body.isStatic) color.copy(STATIC);
  else if (type === "BODY_TYPE_KINEMATIC") color.copy(KINEMATIC);
  else color.copy(DYNAMIC[id % DYNAMIC.length]);
  if (body.sleeping) color.lerp(ASLEEP, type === "BODY_TYPE_KINEMATIC" ? 0.4 : 0.8);
  return selected ? color.lerp(WHITE, body.isStatic ? 0.04 : 0.2) : color;
}
