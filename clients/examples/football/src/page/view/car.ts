// A car's model. It faces +z.
import type { Body } from "physd/embedded";
import {
  AdditiveBlending,
  BoxGeometry,
  ConeGeometry,
  CylinderGeometry,
  ExtrudeGeometry,
  Group,
  Mesh,
  MeshBasicMaterial,
  MeshPhongMaterial,
  Shape,
  Sprite,
  SpriteMaterial,
  Vector2,
  type Color,
  type Material,
} from "three";
import { WHEEL } from "../../shared/scene.js";
import { GLOW } from "./materials.js";

const DARK = new MeshPhongMaterial({ color: "#1c1e26", shininess: 20 });
const GLASS = new MeshPhongMaterial({ color: "#16233f", specular: "#9fb8ff", shininess: 60 });
const WHITE = new MeshPhongMaterial({ color: "#e8ecf5", shininess: 80 });
const HEADLIGHT = new MeshBasicMaterial({ color: "#fffbe0" });
const TAIL_LIGHT = new MeshBasicMaterial({ color: "#ff2b3a" });

// Side views, as z and y of each point in turn.
const BODY = [-1.6, -0.25, 1.65, -0.25, 1.7, -0.03, 1.3, 0.14, 0.6, 0.25, -1.3, 0.3, -1.68, 0.22];
const CABIN = [-1.15, 0.25, 0.75, 0.2, 0.15, 0.66, -0.65, 0.7];
const ROOF = [-0.68, 0.72, 0.15, 0.68, 0.1, 0.7, -0.65, 0.74];

type Triple = [number, number, number];

function extrude(profile: number[], width: number, material: Material): Mesh {
  const points = profile.flatMap((z, index) =>
    index % 2 ? [] : new Vector2(z, profile[index + 1]),
  );
  const bevel = { bevelSize: 0.1, bevelThickness: 0.12, bevelSegments: 3 };
  const geometry = new ExtrudeGeometry(new Shape(points), { depth: width, ...bevel });
  return new Mesh(geometry.translate(0, 0, -width / 2).rotateY(-Math.PI / 2), material);
}

function block(size: Triple, place: Triple, material: Material): Mesh {
  return new Mesh(new BoxGeometry(...size).translate(...place), material);
}

function shell(color: Color): Mesh[] {
  const lacquer = new MeshPhongMaterial({ color, specular: "#777", shininess: 70 });
  const nozzle = new CylinderGeometry(0.14, 0.19, 0.3, 12).rotateX(-Math.PI / 2);
  return [
    extrude(BODY, 1.45, lacquer),
    extrude(CABIN, 1.05, GLASS),
    extrude(ROOF, 1, lacquer),
    block([0.3, 0.02, 0.8], [0, 0.83, -0.27], WHITE),
    block([1.95, 0.06, 0.42], [0, 0.82, -1.65], lacquer),
    block([1.75, 0.14, 3.65], [0, -0.32, 0], DARK),
    block([1.4, 0.3, 0.1], [0, -0.1, -1.73], DARK),
    ...[-1, 1].flatMap((side) => [
      block([0.07, 0.45, 0.2], [0.55 * side, 0.58, -1.58], DARK),
      block([0.05, 0.24, 0.52], [0.98 * side, 0.84, -1.65], WHITE),
      block([0.42, 0.12, 0.12], [0.5 * side, 0, 1.76], HEADLIGHT),
      block([0.48, 0.1, 0.08], [0.5 * side, 0.2, -1.77], TAIL_LIGHT),
      new Mesh(nozzle.clone().translate(0.3 * side, -0.08, -1.85), WHITE),
    ]),
  ];
}

function wheel(): Group {
  const tyre = new CylinderGeometry(WHEEL.radius, WHEEL.radius, 0.42, 20).rotateZ(Math.PI / 2);
  const spokes = [0, 1, 2].map((spoke) =>
    block([0.44, 1.4 * WHEEL.radius, 0.08], [0, 0, 0], WHITE).rotateX((spoke * Math.PI) / 3),
  );
  return new Group().add(new Mesh(tyre, DARK), ...spokes);
}

/** Its origin is at the nozzles. */
function flames(): Group {
  const glowing = { blending: AdditiveBlending, transparent: true, depthWrite: false };
  const cone = (x: number, radius: number, length: number, color: string): Mesh => {
    const geometry = new ConeGeometry(radius, length, 10).rotateX(-Math.PI / 2);
    return new Mesh(
      geometry.translate(x, 0, -length / 2),
      new MeshBasicMaterial({ color, ...glowing }),
    );
  };
  const halo = new Sprite(new SpriteMaterial({ map: GLOW, color: "#ff7a20", ...glowing }));
  halo.scale.setScalar(1.5);
  halo.position.z = -0.4;
  const cones = [-0.3, 0.3].flatMap((x) => [
    cone(x, 0.24, 2.4, "#ff3c08"),
    cone(x, 0.14, 1.4, "#ffd890"),
  ]);
  const group = new Group().add(halo, ...cones);
  group.position.set(0, -0.08, -2);
  return group;
}

export class CarModel extends Group {
  readonly #wheels = [wheel(), wheel(), wheel(), wheel()];
  readonly #flames = flames();

  constructor(color: Color) {
    super();
    this.add(...shell(color), ...this.#wheels).traverse((part) => (part.castShadow = true));
    this.add(this.#flames);
  }

  /** Takes the wheels and the boost from the engine's own state. */
  showState({ vehicle, vehicleState, forcesState }: Body): void {
    this.#wheels.forEach((model, index) => {
      const { x = 0, y = 0, z = 0 } = vehicle?.wheels[index].position ?? {};
      const { compression = 0, steerAngle = 0, angle = 0 } = vehicleState?.wheels[index] ?? {};
      model.position.set(x, y + compression, z);
      model.rotation.set(angle, -steerAngle, 0, "YXZ");
    });
    this.#flames.visible = forcesState?.slots.some((force) => force.local) ?? false;
    this.#flames.scale.z = 0.8 + 0.4 * Math.random();
  }
}
