// The arena, the cars and the ball, in metres. The pitch runs along z, and y is up.
import type { BodyInit, ColliderInit, CommandInit, Event, SceneInit } from "physd";

export const TICK_RATE = 60;
export const ARENA = { halfWidth: 25, halfLength: 38, height: 14 };
export const GOAL = { halfWidth: 10, height: 6, depth: 6 };
/** A ramp starts `foot` from its corner along each wall, and meets a slanted wall at `top`. */
export const RAMP = { foot: 14, top: 7, height: 2.2 };
export const BALL = { id: 7, radius: 1.3 };
export const WHEEL = { radius: 0.45, x: 0.95, y: -0.35, z: 1.15, maxSteerAngle: 0.42 };
export const CAR_MASS = 1000;
/** Their bodies' ids, which are their players' numbers too. */
export const CARS = [1, 2, 3, 4, 5, 6];

/** Blue or orange. */
export type Team = 0 | 1;
export const teamOf = (car: number): Team => (car % 2 === 1 ? 0 : 1);
/** The sign of z at the goal that a team attacks. */
export const attackOf = (team: Team): number => (team === 0 ? 1 : -1);

const SIDES = [-1, 1];
const BALL_LAYER = 2;
// The colliders in which each team scores.
const GOAL_SENSORS = [1001, 1002];

export interface Vector {
  x: number;
  y: number;
  z: number;
}
const vector = (x: number, y: number, z: number): Vector => ({ x, y, z });

function box(position: Vector, halfExtents: Vector): ColliderInit {
  return { position, shape: { box: { halfExtents } } };
}

/** The points of a ramp, and of the wall behind it. `x` and `z` are the signs of their corner. */
export function cornerOf(x: number, z: number): Record<"ramp" | "wall", Vector[]> {
  const across = (back: number, y: number): Vector[] => [
    vector(x * (ARENA.halfWidth - back), y, z * ARENA.halfLength),
    vector(x * ARENA.halfWidth, y, z * (ARENA.halfLength - back)),
  ];
  return {
    ramp: [...across(RAMP.foot, 0), ...across(RAMP.top, RAMP.height), ...across(RAMP.top, 0)],
    wall: [0, ARENA.height].flatMap((y) => [...across(RAMP.top, y), across(0, y)[0]]),
  };
}

/** The end that a team attacks. The engine itself takes a ball that has crossed the line away. */
function end(team: Team): ColliderInit[] {
  const { halfWidth, halfLength, height } = ARENA;
  const behind = (depth: number): number => attackOf(team) * (halfLength + depth);
  const half = vector(halfWidth, height, GOAL.depth / 2);
  return [
    ...SIDES.map((x) => box(vector(x * (GOAL.halfWidth + halfWidth), 0, behind(half.z)), half)),
    box(vector(0, GOAL.height + height, behind(half.z)), half),
    box(vector(0, 0, behind(GOAL.depth + half.z)), half),
    {
      ...box(vector(0, 0, behind(2 * BALL.radius + half.z)), half),
      id: GOAL_SENSORS[team],
      sensor: true,
      filter: { mask: BALL_LAYER },
      reaction: { other: "REACTION_EFFECT_DISABLE" },
    },
  ];
}

function arena(): BodyInit {
  const { halfWidth, halfLength, height } = ARENA;
  const hulls = SIDES.flatMap((x) => SIDES.flatMap((z) => Object.values(cornerOf(x, z))));
  const colliders: ColliderInit[] = [
    { shape: { plane: {} } },
    box(vector(0, height + 1, 0), vector(halfWidth, 1, halfLength)),
    ...SIDES.map((x) => box(vector(x * (halfWidth + 1), 0, 0), vector(1, height, halfLength))),
    ...hulls.map((points) => ({ shape: { convexHull: { points } } })),
    ...end(0),
    ...end(1),
  ];
  // Tyres take their grip from the ground.
  const gripping = colliders.map((collider) => ({ ...collider, friction: 2 }));
  return { id: 8, type: "BODY_TYPE_STATIC", colliders: gripping };
}

function car(id: number): BodyInit {
  const slippery: ColliderInit = { friction: 0.1, frictionCombine: "COMBINE_MODE_MINIMUM" };
  const wheels = [1, -1].flatMap((z) =>
    SIDES.map((x) => ({
      position: vector(x * WHEEL.x, WHEEL.y, z * WHEEL.z),
      ...{ radius: WHEEL.radius, travel: 0.35, frequencyHz: 2, dampingRatio: 0.7 },
    })),
  );
  // A pull up at the roof, and as much down at the centre, turn a car back on to its wheels.
  // The first is a little to one side, or a car could balance on its roof.
  const righting = { force: { y: 10 * CAR_MASS }, point: { x: 0.03, y: 1.2 }, ticks: 0, slot: 1 };
  return {
    ...{ id, ...startOf(id), mass: CAR_MASS, centerOfMass: { y: -0.4 } },
    ...{ maxLinearSpeed: 30, angularDamping: 2.5 },
    ...{ forcesState: { slots: [righting] }, force: { y: -righting.force.y } },
    colliders: [
      { ...slippery, shape: { box: { halfExtents: vector(1.05, 0.35, 1.8), radius: 0.25 } } },
      { ...slippery, shape: { sphere: { radius: 0.6 } }, position: { y: 0.3 } },
    ],
    vehicle: {
      ...{ wheels, maxSteerAngle: WHEEL.maxSteerAngle, engine: { maxTorque: 500 } },
      gearbox: { ratios: [1], reverseRatio: 1.3, finalDrive: 14 },
    },
  };
}

function ball(): BodyInit {
  const collider: ColliderInit = {
    ...{ shape: { sphere: { radius: BALL.radius } }, filter: { layers: BALL_LAYER } },
    ...{ friction: 0.3, frictionCombine: "COMBINE_MODE_MINIMUM" },
    ...{ restitution: 0.6, restitutionCombine: "COMBINE_MODE_MAXIMUM" },
  };
  const flight = { gravityScale: 0.8, linearDamping: 0.3, angularDamping: 0.3, maxLinearSpeed: 40 };
  return { id: BALL.id, position: { y: 4 }, mass: 60, ...flight, colliders: [collider] };
}

function startOf(car: number): Pick<BodyInit, "position" | "rotation"> {
  const attack = attackOf(teamOf(car));
  const { x, z } = [vector(0, 0, 24), vector(11, 0, 27), vector(-9, 0, 32)][(car - 1) >> 1];
  return {
    position: vector(attack * x, 0.7, -attack * z),
    rotation: attack > 0 ? { w: 1 } : { y: 1, w: 0 },
  };
}

export function scene(): SceneInit {
  const settings = { tickRateHz: TICK_RATE, gravity: { y: -16 } };
  return { settings, bodies: [...CARS.map(car), ball(), arena()] };
}

/** Puts the cars back, and drops the ball at `x` on the halfway line. */
export function kickOff(x: number): CommandInit[] {
  return [
    { updateBody: { id: BALL.id, disabled: false } },
    { teleport: { id: BALL.id, position: { x, y: 4 } } },
    ...CARS.map((id) => ({ teleport: { id, ...startOf(id) } })),
    ...CARS.map((id) => ({ updateBody: { id, vehicleState: {} } })),
    ...[...CARS, BALL.id].map((id) => ({ setVelocity: { id, linear: {}, angular: {} } })),
  ];
}

/** The team that has scored, if the event is a goal. */
export function scorerOf(event: Event | undefined): Team | undefined {
  const team = GOAL_SENSORS.indexOf(event?.bodyDisabled?.cause ?? 0);
  return team < 0 ? undefined : (team as Team);
}
