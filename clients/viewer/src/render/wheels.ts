// The wheels of a vehicle, posed as vehicle.proto describes.
import type { Vehicle } from "physd";
import { CylinderGeometry, Matrix4, Vector3 } from "three";
import type { WheelPose } from "../model/states";
import { unit } from "./pieces";

/** Its axle is z, as a planar world needs. */
export const WHEEL = unit("wheel", "wheel", () =>
  new CylinderGeometry(1, 1, 2, 32).rotateX(Math.PI / 2),
);

const up = new Vector3();
const forward = new Vector3();
const left = new Vector3();
const turn = new Matrix4();

/** Sets `matrix` to lead from the solid to the body's frame. */
export function poseWheel(vehicle: Vehicle, index: number, pose: WheelPose, matrix: Matrix4): void {
  const { position, radius = 0, width = 0 } = vehicle.wheels[index];
  up.copy(vehicle.up ?? { x: 0, y: 1, z: 0 }).normalize();
  left.crossVectors(up, vehicle.forward ?? { x: 0, y: 0, z: 1 }).normalize();
  matrix.makeBasis(up, forward.crossVectors(left, up), left);
  matrix.multiply(turn.makeRotationX(-pose.steerAngle)).multiply(turn.makeRotationZ(pose.angle));
  matrix.multiply(turn.makeScale(radius, radius, width / 2));
  up.multiplyScalar(pose.compression);
  matrix.setPosition(position ? up.add(position) : up);
}
