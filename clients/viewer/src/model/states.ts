// What steps change about a body, apart from its pose.
import type { Body, Frame, WheelState } from "physd";

// A rough size in memory of a body's states, and of each wheel's.
const STATE_BYTES = 300;

export type States = Pick<
  Body,
  "characterState" | "vehicleState" | "attachmentState" | "forcesState" | "submersion"
>;

export type WheelPose = Pick<WheelState, "compression" | "steerAngle" | "angle">;

export const WHEEL_AT_REST: WheelPose = { compression: 0, steerAngle: 0, angle: 0 };

export function statesOf(body: Body): States {
  const { characterState, vehicleState, attachmentState, forcesState, submersion } = body;
  return { characterState, vehicleState, attachmentState, forcesState, submersion };
}

export function idsWithNewStates(frame: Frame): number[] {
  const { characters, vehicles, attachments, forces, submersions } = frame;
  return [...characters, ...vehicles, ...attachments, ...forces, ...submersions].map(
    ({ id }) => id,
  );
}

export function bytesOfStates({ vehicleState }: States): number {
  return STATE_BYTES * (1 + (vehicleState?.wheels.length ?? 0));
}

/** A wheel rolls the shorter way round. */
export function blendWheels(from: WheelPose[], to: WheelPose[], share: number): WheelPose[] {
  return to.map((end, index) => {
    const start = from.at(index) ?? WHEEL_AT_REST;
    const turns = (end.angle - start.angle) / (2 * Math.PI);
    return {
      compression: start.compression + share * (end.compression - start.compression),
      steerAngle: start.steerAngle + share * (end.steerAngle - start.steerAngle),
      angle: start.angle + share * 2 * Math.PI * (turns - Math.round(turns)),
    };
  });
}

export function gearName(gear: number): string {
  if (gear < 0) return "R";
  return gear === 0 ? "N" : String(gear);
}
