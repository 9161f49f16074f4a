// What crosses the WebSocket. The server sends the daemon's updates as binary messages, and a
// Status as JSON. A page sends WATCH, or an input.
import { STEER_STEPS, type Controls } from "./controls.js";

/** Asks for updates from a new start. */
export const WATCH = "watch";

/** It comes first, and again whenever it changes. */
export interface Status {
  /** From 1 to `rooms`. */
  room: number;
  rooms: number;
  /** The page's own. */
  car: number;
  /** The cars that people drive. */
  people: number[];
  /** By team. */
  score: number[];
  /** When the match ends. */
  endTick: number;
}

export interface Input {
  tick: number;
  controls: Controls;
}

export function writeInput({ tick, controls: { throttle, steer, boost, jump } }: Input): string {
  return [tick, throttle, steer, Number(boost), Number(jump)].join();
}

/** Gives nothing for any text that writeInput could not have written. */
export function readInput(text: string): Input | undefined {
  if (!/^\d{1,15},(-1|0|1),(0|-?[1-9]),[01],[01]$/.test(text)) return undefined;
  const [tick, throttle, steer, boost, jump] = text.split(",").map(Number);
  if (Math.abs(steer) > STEER_STEPS) return undefined;
  return { tick, controls: { throttle, steer, boost: boost === 1, jump: jump === 1 } };
}
