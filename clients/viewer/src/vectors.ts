// Converts between the API's vectors and rotations, which may be missing, and those of three.js.
import type { Pose, Vector3 as ApiVector } from "physd";
import { Quaternion, Vector3 } from "three";

export function toVector(vector: ApiVector | undefined): Vector3 {
  return new Vector3(vector?.x, vector?.y, vector?.z);
}

export function toQuaternion(rotation: Pose["rotation"]): Quaternion {
  return new Quaternion(rotation?.x, rotation?.y, rotation?.z, rotation?.w);
}

export function fromVector({ x, y, z }: Vector3): ApiVector {
  return { x, y, z };
}
