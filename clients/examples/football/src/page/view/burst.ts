// The sparks of a goal.
import {
  AdditiveBlending,
  BufferGeometry,
  Points,
  PointsMaterial,
  Vector3,
  type Color,
} from "three";
import { GLOW } from "./materials.js";

const SPARKS = 600;
const RADIUS = 20;
const SECONDS = 2.2;

export class Burst extends Points<BufferGeometry, PointsMaterial> {
  #age = 0;

  constructor() {
    const sparks = Array.from({ length: SPARKS }, () =>
      new Vector3().randomDirection().multiplyScalar(Math.sqrt(Math.random())),
    );
    const glowing = { blending: AdditiveBlending, transparent: true, depthWrite: false };
    super(
      new BufferGeometry().setFromPoints(sparks),
      new PointsMaterial({ size: 2.2, map: GLOW, ...glowing }),
    );
    this.visible = false;
  }

  start(place: Vector3, color: Color): void {
    this.position.copy(place);
    this.material.color.copy(color).multiplyScalar(1.5).addScalar(0.05);
    this.visible = true;
    this.#age = 0;
  }

  advance(seconds: number): void {
    this.#age += seconds;
    this.visible &&= this.#age < SECONDS;
    this.scale.setScalar(RADIUS * (1 - Math.exp(-3 * this.#age)));
    this.material.opacity = 1 - (this.#age / SECONDS) ** 2;
  }
}
