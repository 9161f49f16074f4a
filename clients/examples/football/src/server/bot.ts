// A driver for an empty seat. It thinks in the plane of the pitch.
import type { PackedPoses } from "physd";
import { MathUtils, Vector2 } from "three";
import { STEER_STEPS, type Controls } from "../shared/controls.js";
import type { Input } from "../shared/messages.js";
import { ARENA, attackOf, BALL, CARS, GOAL, teamOf, TICK_RATE, WHEEL } from "../shared/scene.js";

const { clamp } = MathUtils;

/** A bot decides this often. */
export const THINKING_TICKS = 6;
// It acts this long after it has looked, as a person does. A page that predicts no further ahead
// therefore has its inputs already, and need not guess them.
const REACTION_TICKS = 15;

// Roughly what a car can do, in metres and seconds.
const ACCELERATION = 13;
const TOP_SPEED = 20;
const SIDEWAYS_GRIP = 30;

const IDLE: Controls = { throttle: 0, steer: 0, boost: false, jump: false };

/** A body from above: a vector's y is the world's z. Angles grow to the right. */
interface Motion {
  place: Vector2;
  velocity: Vector2;
  height: number;
  heading: number;
  /** Along the heading. */
  speed: number;
}

function motionOf(poses: PackedPoses, id: number): Motion {
  const row = poses.indexOf(id);
  const [x, height, z] = poses.positions.subarray(3 * row);
  const [vx, , vz] = poses.linearVelocities.subarray(3 * row);
  const [qx, qy, qz, qw] = poses.rotations.subarray(4 * row);
  const heading = Math.atan2(1 - 2 * (qx * qx + qy * qy), 2 * (qx * qz + qw * qy));
  const speed = vx * Math.cos(heading) + vz * Math.sin(heading);
  return { place: new Vector2(x, z), velocity: new Vector2(vx, vz), height, heading, speed };
}

/** In radians a second, by the bicycle model, up to what the tyres can hold. */
function turnRate(speed: number, steer: number): number {
  const most = SIDEWAYS_GRIP / Math.max(Math.abs(speed), 1);
  return clamp((speed * Math.tan(steer * WHEEL.maxSteerAngle)) / (2 * WHEEL.z), -most, most);
}

/** Where a rolling ball will be, with its bounces off the side walls. */
function ballAfter(ball: Motion, seconds: number): Vector2 {
  const place = ball.place.clone().addScaledVector(ball.velocity, seconds / (1 + 0.15 * seconds));
  const edge = new Vector2(ARENA.halfWidth - BALL.radius, ARENA.halfLength - BALL.radius);
  const inside = place.clone().clamp(edge.clone().negate(), edge);
  return inside.clone().addScaledVector(place.sub(inside), -0.5);
}

function bearing(car: Motion, target: Vector2): number {
  const angle = target.clone().sub(car.place).angle() - car.heading;
  return Math.atan2(Math.sin(angle), Math.cos(angle));
}

export class Bot {
  readonly #attack: number;
  // Its inputs that still have an effect to come, oldest first.
  #inputs: Input[] = [];
  #slowThoughts = 0;
  #reversingThoughts = 0;

  constructor(private readonly car: number) {
    this.#attack = attackOf(teamOf(car));
  }

  think(now: number, poses: PackedPoses, inPlay: (tick: number) => boolean): Input {
    const tick = now + REACTION_TICKS;
    const controls = inPlay(tick) ? this.#play(now, poses) : IDLE;
    this.#inputs = this.#inputs.filter((input) => input.tick > now - THINKING_TICKS);
    this.#inputs.push({ tick, controls });
    return { tick, controls };
  }

  #play(now: number, poses: PackedPoses): Controls {
    const [seen, ball] = [motionOf(poses, this.car), motionOf(poses, BALL.id)];
    const stuck = this.#isStuck(seen);
    const car = this.#foresee(seen, now);
    const rank = this.#rank(poses, ball);
    const target = this.#leaveGoal(
      car,
      rank === 0 ? this.#approach(car, ball) : this.#cover(ball, rank),
    );
    const [angle, distance] = [bearing(car, target), car.place.distanceTo(target)];
    const steer = Math.round(clamp(1.6 * angle, -1, 1) * STEER_STEPS);
    if (stuck) return { ...IDLE, throttle: -1, steer: -Math.sign(angle) * STEER_STEPS };
    // The tightest turn is wider at speed, so it brakes for a target that it would circle.
    const turnable = Math.sqrt((SIDEWAYS_GRIP * distance) / (2 * Math.abs(Math.sin(angle)) + 0.01));
    const wanted = rank === 0 ? Math.max(turnable, 8) : Math.min(turnable, 2 + distance);
    const near = car.place.distanceTo(ballAfter(ball, REACTION_TICKS / TICK_RATE)) < 7;
    return {
      throttle: car.speed < wanted ? 1 : car.speed > wanted + 3 ? -1 : 0,
      steer,
      boost: Math.abs(angle) < 0.25 && (rank === 0 || distance > 25),
      jump: rank === 0 && near && Math.abs(angle) < 0.4 && ball.height > 3 && ball.height < 5,
    };
  }

  /** Where the car will be when this thought takes effect, given the inputs that are on their way. */
  #foresee(seen: Motion, now: number): Motion {
    const car = { ...seen, place: seen.place.clone() };
    for (let tick = now; tick < now + REACTION_TICKS + THINKING_TICKS / 2; ++tick) {
      const due = this.#inputs.filter((input) => input.tick <= tick);
      const { throttle, steer } = due.at(-1)?.controls ?? IDLE;
      if (car.speed * throttle < TOP_SPEED) car.speed += (throttle * ACCELERATION) / TICK_RATE;
      car.heading += turnRate(car.speed, steer / STEER_STEPS) / TICK_RATE;
      car.place.x += (car.speed * Math.cos(car.heading)) / TICK_RATE;
      car.place.y += (car.speed * Math.sin(car.heading)) / TICK_RATE;
    }
    return car;
  }

  /** How many of its team are better placed to play the ball. */
  #rank(poses: PackedPoses, ball: Motion): number {
    const target = ballAfter(ball, 0.6);
    const cost = (id: number): number => {
      const car = motionOf(poses, id);
      const pastBall = Math.max(this.#attack * (car.place.y - target.y), 0);
      return car.place.distanceTo(target) + 5 * Math.abs(bearing(car, target)) + pastBall;
    };
    const team = CARS.filter((id) => teamOf(id) === teamOf(this.car));
    return team.filter((id) => cost(id) < cost(this.car)).length;
  }

  /** A point behind the ball as seen from the goal, which closes in as the car does. */
  #approach(car: Motion, ball: Motion): Vector2 {
    const reaction = REACTION_TICKS / TICK_RATE;
    let place = ballAfter(ball, reaction);
    for (let pass = 0; pass < 3; ++pass) {
      const travel = Math.max(car.place.distanceTo(place) - 3, 0) / Math.max(car.speed, 14);
      place = ballAfter(ball, reaction + Math.min(travel, 1.5));
    }
    const shot = new Vector2(0, this.#attack * (ARENA.halfLength + 2)).sub(place).normalize();
    const run = place.clone().sub(car.place);
    const target = place.addScaledVector(shot, -clamp(0.55 * run.length(), 1, 12));
    // From the wrong side it goes round, and not through the ball.
    if (run.dot(shot) < 0) target.x -= 4 * Math.sign(run.x);
    const edge = new Vector2(ARENA.halfWidth - 1.5, ARENA.halfLength - 1.5);
    return target.clamp(edge.clone().negate(), edge);
  }

  /** A place between the ball and its own goal: the further back, the higher its rank. */
  #cover(ball: Motion, rank: number): Vector2 {
    const goal = new Vector2(0, -this.#attack * (ARENA.halfLength - 5));
    return new Vector2(0.3 * ball.place.x, ball.place.y).lerp(goal, rank === 1 ? 0.35 : 0.8);
  }

  #leaveGoal(car: Motion, target: Vector2): Vector2 {
    if (Math.abs(car.place.y) < ARENA.halfLength + 1) return target;
    const x = clamp(target.x, 3 - GOAL.halfWidth, GOAL.halfWidth - 3);
    return new Vector2(x, Math.sign(car.place.y) * (ARENA.halfLength - 4));
  }

  /** A car that has pushed for a while and not moved backs away. */
  #isStuck({ velocity }: Motion): boolean {
    const pushing = this.#inputs.at(-1)?.controls.throttle === 1;
    this.#slowThoughts = pushing && velocity.length() < 2 ? this.#slowThoughts + 1 : 0;
    if (this.#slowThoughts > 7) this.#reversingThoughts = 8;
    return --this.#reversingThoughts > 0;
  }
}
