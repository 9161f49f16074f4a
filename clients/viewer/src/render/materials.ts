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
import type { Surface } from "./pieces";

/** A ghost is seen through, and clicks pass through it. */
export type Finish = "opaque" | "sensor" | "water" | "field" | "ghost";

const OPACITY: Record<Finish, number> = {
  opaque: 1,
  sensor: 0.35,
  water: 0.6,
  field: 0.16,
  ghost: 0.1,
};
const DYNAMIC = ["#f08a5d", "#ffc15e", "#5aa9f0", "#ee6f8f", "#7fd1c7", "#f5a65b"].map(
  (hex) => new Color(hex),
);
const KINEMATIC = new Color("#b292f5");
const STATIC = new Color("#8694ab");
const GROUND = new Color("#414d61");
const SENSOR = new Color("#4dff9f");
const WATER = new Color("#2f95dd");
const FIELD = new Color("#ffd966");
const ICE = new Color("#c9f1ff");
const MATERIALS = ["#566072", "#5f9459", "#c9b27c", "#b5674f", "#8a76ad", "#4f9a94"].map(
  (hex) => new Color(hex),
);
// A material with no more friction than this looks like ice.
const ICY_FRICTION = 0.2;
// Steps of this share of the circle of hues never come back near each other.
const GOLDEN_SHARE = 0.382;
const ASLEEP = new Color("#8492ad");
const WHITE = new Color("#ffffff");

/** Grid lines from the middle of a plane to its edge. */
export const gridLines = { value: 100 };

const VARYINGS = "varying vec3 unit;\nvarying float upward;";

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
  // A dark tyre, and a hub whose spokes show spin.
  wheel: `
    float reach = length(unit.xy);
    float hub = 1.0 - smoothstep(0.6, 0.6 + fwidth(reach), reach);
    float spoke = max(step(0.0, sin(3.0 * atan(unit.y, unit.x))), step(reach, 0.2));
    diffuseColor.rgb *= mix(0.025, mix(0.2, 0.8, spoke), hub);`,
  // A grid that fades before it can shimmer, on a plane that fades before its edge.
  ground: `
    vec2 cells = unit.xz * gridLines;
    vec2 width = max(fwidth(cells), 1e-6);
    vec2 lines = (1.0 - min(abs(fract(cells + 0.5) - 0.5) / width, 1.0)) * max(1.0 - 4.0 * width, 0.0);
    diffuseColor.rgb *= 1.0 + 0.55 * max(lines.x, lines.y);
    diffuseColor.a *= 1.0 - smoothstep(0.1, 1.0, length(unit));`,
};

// Each comes after the pattern. `upward` is the y of the unit normal, in the world's axes.
const FINISHES: Partial<Record<Finish, string>> = {
  // The surface is denser than the sides.
  water: `diffuseColor.a *= mix(0.3, 1.0, smoothstep(0.5, 0.9, upward));`,
  // Hatched, on the screen.
  field: `diffuseColor.a *= mix(0.25, 1.0, step(0.75, fract((gl_FragCoord.x + gl_FragCoord.y) / 12.0)));`,
};
// In a planar world, a body is seen through both the front and the back of the water.
const PLANAR_WATER = "diffuseColor.a *= 0.5;";
// There the edges of a box of water are bright, its surface among them.
const WATER_EDGES = `
    vec2 pixels = (1.0 - abs(unit.xy)) / max(fwidth(unit.xy), 1e-5);
    diffuseColor = mix(vec4(0.5, 0.8, 1.0, 1.0), diffuseColor, smoothstep(1.0, 2.0, min(pixels.x, pixels.y)));`;

function patternOf(surface: Surface, finish: Finish, planar: boolean): string {
  if (planar && finish === "water") return PLANAR_WATER + (surface === "box" ? WATER_EDGES : "");
  const plain = planar ? surface === "ground" : finish === "water" && surface === "ball";
  return ((plain ? undefined : PATTERNS[surface]) ?? "") + (FINISHES[finish] ?? "");
}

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
  material.side = faceted || planar || finish === "water" ? DoubleSide : FrontSide;
  material.forceSinglePass = true;
  material.opacity = OPACITY[finish];
  material.transparent = finish !== "opaque" || surface === "ground";
  material.depthWrite = finish === "opaque";
  // The sides of water and of fields often lie in a wall or a floor, which should hide them.
  material.polygonOffset = !planar && (finish === "water" || finish === "field");
  material.polygonOffsetFactor = material.polygonOffsetUnits = 1;
  const pattern = patternOf(surface, finish, planar);
  material.customProgramCacheKey = (): string => pattern;
  material.onBeforeCompile = (shader): void => {
    shader.uniforms.gridLines = gridLines;
    shader.vertexShader = shader.vertexShader.replace(
      "void main() {",
      `${VARYINGS}
      void main() {
        unit = position;
        upward = normalize(mat3(instanceMatrix) * normal).y;`,
    );
    shader.fragmentShader = shader.fragmentShader
      .replace("void main() {", `${VARYINGS}\nuniform float gridLines;\n$&`)
      .replace("#include <color_fragment>", `$&\n${pattern}`);
  };
  return material;
}

export function finishOf(body: ShownBody, collider: Collider, xRay: boolean): Finish {
  if (body.definition.disabled) return "ghost";
  if (collider.sensor && collider.water) return "water";
  if (collider.sensor && collider.field) return "field";
  if (collider.sensor) return "sensor";
  return body.isStatic && (xRay || /\bglass\b/i.test(collider.name ?? "")) ? "ghost" : "opaque";
}

// Floors are darker, so that the walls on them stand out.
function isFloor({ shape }: Collider): boolean {
  const size = shape?.box?.halfExtents;
  return size ? 10 * size.y < Math.min(size.x, size.z) : shape?.plane !== undefined;
}

function materialColor(collider: Collider, material: number, color: Color): void {
  const listed = MATERIALS.at(material);
  if (listed) color.copy(listed);
  else color.setHSL((material * GOLDEN_SHARE) % 1, 0.35, 0.3);
  const friction = collider.materials.at(material)?.friction ?? collider.friction ?? 1;
  if (friction <= ICY_FRICTION) color.lerp(ICE, 0.85);
}

const css = (color: Color): string => `#${color.getHexString()}`;
const faded = (color: Color, opacity: string): string => css(color) + opacity;
const stripes = (colors: Color[]): string => `linear-gradient(90deg, ${colors.map(css).join()})`;
const REACTIVE = STATIC.clone().lerp(DYNAMIC[3], 0.6);

/** What each look means, with the CSS background that stands for it. */
export const BODY_KEY: [string, string][] = [
  [stripes(DYNAMIC.slice(0, 3)), "Dynamic, in any bright colour"],
  [css(DYNAMIC[0].clone().lerp(ASLEEP, 0.8)), "Asleep, when greyed"],
  [css(KINEMATIC), "Kinematic"],
  [stripes([STATIC, GROUND]), "Static"],
  [css(REACTIVE), "Static, with a reaction"],
  [faded(STATIC, "40"), "Disabled, or glass"],
  [faded(SENSOR, "90"), "Sensor"],
  [faded(WATER, "b0"), "Water"],
  [faded(FIELD, "70"), "Field"],
  [stripes(MATERIALS.slice(1, 4)), "A mesh's materials"],
  [css(ICE), "A slippery material"],
];

/** The colour of a body as a whole, in CSS. */
export function swatchOf(body: ShownBody): string {
  const color = bodyColor(body, new Color());
  return body.definition.disabled ? faded(color, "40") : css(color);
}

function bodyColor({ definition: { id, type }, isStatic }: ShownBody, color: Color): Color {
  if (isStatic) return color.copy(STATIC);
  return color.copy(type === "BODY_TYPE_KINEMATIC" ? KINEMATIC : DYNAMIC[id % DYNAMIC.length]);
}

export function colorOf(
  body: ShownBody,
  collider: Collider,
  material: number | undefined,
  selected: boolean,
  color: Color,
): Color {
  const { type } = body.definition;
  if (collider.sensor && collider.water) color.copy(WATER);
  else if (collider.sensor) color.copy(collider.field ? FIELD : SENSOR);
  else if (material !== undefined) materialColor(collider, material, color);
  else if (body.isStatic && isFloor(collider)) color.copy(GROUND);
  else if (collider.reaction && body.isStatic) color.copy(REACTIVE);
  else bodyColor(body, color);
  if (body.sleeping) color.lerp(ASLEEP, type === "BODY_TYPE_KINEMATIC" ? 0.4 : 0.8);
  return selected ? color.lerp(WHITE, body.isStatic ? 0.04 : 0.2) : color;
}
