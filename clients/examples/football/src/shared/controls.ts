// What a driver may do, and the commands that do it. The page and the server both run this, and
// must get the same commands from the same controls.
import type { CommandInit } from "physd";
import { CAR_MASS, TICK_RATE } from "./scene.js";

export const STEER_STEPS = 4;

export interface Controls {
  /** -1, 0 or 1. */
  throttle: number;
  /** A whole number from -STEER_STEPS, full left, to STEER_STEPS. */
  steer: number;
  boost: boolean;
  jump: boolean;
}

// An input runs out after this many ticks, so the car of a lost player stops.
const ticks = TICK_RATE / 2;

export function commandsFor(id: number, { throttle, steer, boost, jump }: Controls): CommandInit[] {
  return [
    { driveVehicle: { id, throttle, steer: steer / STEER_STEPS, ticks } },
    { applyForce: { id, force: { z: boost ? 18 * CAR_MASS : 0 }, local: true, ticks } },
    ...(jump ? [{ applyImpulse: { id, impulse: { y: 8 * CAR_MASS } } }] : []),
  ];
}

// In ticks of boost.
const FULL_TANK = 2 * TICK_RATE;
const REFILL_PER_TICK = 0.25;
// Longer than a jump lasts, so that nobody climbs by jumping.
const TICKS_BETWEEN_JUMPS = 1.25 * TICK_RATE;

/** Rations boost and jumps. It depends on the inputs alone, so the page's agrees with the server's. */
export class Stamina {
  #fuel = FULL_TANK;
  #boosting = false;
  #ticksToJump = 0;
  #lastTick: number | undefined;

  /** From 0 to 1. */
  get fuel(): number {
    return Math.max(this.#fuel, 0) / FULL_TANK;
  }

  /** What is left of the controls for the next input. A boost needs a quarter of a tank to start. */
  allow(wanted: Controls): Controls {
    const boost = wanted.boost && this.fuel > (this.#boosting ? 0 : 0.25);
    return { ...wanted, boost, jump: wanted.jump && this.#ticksToJump <= 0 };
  }

  spend({ boost, jump }: Controls, tick: number): void {
    const passed = Math.max(tick - (this.#lastTick ?? tick), 0);
    // The last input of a boost may take more than was left. That is paid back first.
    const burnt = this.#boosting ? Math.min(passed, ticks) : 0;
    this.#fuel = Math.min(this.#fuel - burnt + (passed - burnt) * REFILL_PER_TICK, FULL_TANK);
    this.#ticksToJump = jump ? TICKS_BETWEEN_JUMPS : this.#ticksToJump - passed;
    this.#boosting = boost;
    this.#lastTick = tick;
  }
}
