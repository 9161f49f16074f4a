// Draws what a predictor shows.
import type { Predictor } from "physd/embedded";
import { PCFSoftShadowMap, Scene, WebGLRenderer, type Object3D } from "three";
import { BALL, CARS, teamOf, type Team } from "../../shared/scene.js";
import { arenaHalf } from "./arena.js";
import { ballMarker, ballModel } from "./ball.js";
import { Burst } from "./burst.js";
import { ChaseCamera } from "./camera.js";
import { CarModel } from "./car.js";
import { TEAM_COLORS } from "./materials.js";
import { pitch } from "./pitch.js";
import { stadium } from "./stadium.js";

function place(model: Object3D, { poses }: Predictor, id: number): void {
  const row = poses.indexOf(id);
  model.position.fromArray(poses.positions, 3 * row);
  model.quaternion.fromArray(poses.rotations, 4 * row);
}

export class View {
  /** In the order of CARS. */
  readonly cars = CARS.map((car) => new CarModel(TEAM_COLORS[teamOf(car)]));
  readonly #ball = ballModel();
  readonly #marker = ballMarker();
  readonly #burst = new Burst();
  readonly #camera = new ChaseCamera();
  readonly #scene = new Scene();
  readonly #renderer: WebGLRenderer;
  #drawnAt = performance.now();

  constructor(canvas: HTMLCanvasElement) {
    this.#renderer = new WebGLRenderer({ canvas, antialias: true });
    Object.assign(this.#renderer.shadowMap, { enabled: true, type: PCFSoftShadowMap });
    this.#scene.add(stadium(), pitch(), arenaHalf(0), arenaHalf(1));
    this.#scene.add(...this.cars, this.#ball, this.#marker, this.#burst);
    this.#resize();
    addEventListener("resize", this.#resize.bind(this));
  }

  celebrate(team: Team): void {
    this.#burst.start(this.#ball.position, TEAM_COLORS[team]);
  }

  stopCelebrating(): void {
    this.#burst.visible = false;
  }

  draw(predictor: Predictor, ownCar: number, watchesBall: boolean): void {
    const seconds = (performance.now() - this.#drawnAt) / 1000;
    this.#drawnAt += 1000 * seconds;
    CARS.forEach((id, index) => {
      place(this.cars[index], predictor, id);
      this.cars[index].showState(predictor.body(id));
    });
    place(this.#ball, predictor, BALL.id);
    this.#ball.visible = this.#marker.visible = !predictor.body(BALL.id).disabled;
    this.#marker.position.copy(this.#ball.position).setY(0.03);
    this.#burst.advance(seconds);
    const target = watchesBall ? this.#ball.position : undefined;
    this.#camera.follow(this.cars[CARS.indexOf(ownCar)], target, seconds);
    this.#renderer.render(this.#scene, this.#camera);
  }

  #resize(): void {
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#renderer.setSize(innerWidth, innerHeight, false);
    this.#camera.aspect = innerWidth / innerHeight;
    this.#camera.updateProjectionMatrix();
  }
}
