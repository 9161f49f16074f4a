// Follows a car from behind.
import { MathUtils, PerspectiveCamera, Vector3, type Object3D } from "three";

const DISTANCE = 9.5;
const HEIGHT = 3.8;
// It looks at a point this far ahead of the car.
const AHEAD = 8;
// Per second.
const TURN_RATE = 7;
// A car that has moved further than this between two pictures was put back for a kick-off.
const JUMP = 10;

export class ChaseCamera extends PerspectiveCamera {
  #heading = 0;
  readonly #lastPlace = new Vector3(Infinity, 0, 0);

  constructor() {
    super(58, 1, 0.5, 500);
  }

  /** It faces where the car does, or else `target`. */
  follow(car: Object3D, target: Vector3 | undefined, seconds: number): void {
    const facing = target?.clone().sub(car.position) ?? car.getWorldDirection(new Vector3());
    const turn = Math.atan2(facing.x, facing.z) - this.#heading;
    const jumped = this.#lastPlace.distanceTo(car.position) > JUMP;
    this.#heading +=
      Math.atan2(Math.sin(turn), Math.cos(turn)) *
      (jumped ? 1 : 1 - Math.exp(-TURN_RATE * seconds));
    this.#lastPlace.copy(car.position);
    const forward = new Vector3(Math.sin(this.#heading), 0, Math.cos(this.#heading));
    // It rises less than the car does, so that a jump shows.
    const base = car.position.clone().setY(MathUtils.lerp(0.7, car.position.y, 0.6));
    this.position.copy(base).addScaledVector(forward, -DISTANCE).y += HEIGHT;
    this.lookAt(base.addScaledVector(forward, AHEAD).setY(base.y + 1.2));
  }
}
