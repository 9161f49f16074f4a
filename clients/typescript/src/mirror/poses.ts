import type { CompactPoses, Poses } from "../generated/types.js";

/** Replaces `compact` by the ids, positions and rotations that it stands for. */
export function expandPoses(poses: Poses): void {
  const { compact } = poses;
  if (!compact) return;
  let id = 0;
  poses.ids = compact.idSteps.map((step) => (id += step));
  const sums = [0, 0, 0];
  poses.positions = compact.positionSteps.map(
    (step, index) => (sums[index % 3] += step) * compact.positionUnit,
  );
  poses.rotations = unpackRotations(compact);
  delete poses.compact;
}

// A rotation takes up to 50 bits: too many for bitwise operators, but exact in a double.
function unpackRotations({ rotations: bytes, rotationBits }: CompactPoses): number[] {
  const size = Math.floor((3 * rotationBits + 9) / 8);
  const range = 2 ** rotationBits;
  const rotations: number[] = [];
  for (let start = 0; start < bytes.length; start += size) {
    let packed = 0;
    for (let byte = size - 1; byte >= 0; --byte) packed = packed * 256 + bytes[start + byte];
    const largest = bytes[start] & 3;
    packed = Math.floor(packed / 4);
    let rest = 1;
    for (let axis = 0; axis < 4; ++axis) {
      if (axis === largest) {
        rotations.push(0);
        continue;
      }
      const higher = Math.floor(packed / range);
      const part = ((packed - higher * range) / (range / 2 - 1) - 1) * Math.SQRT1_2;
      rotations.push(part);
      rest -= part * part;
      packed = higher;
    }
    rotations[rotations.length - 4 + largest] = Math.sqrt(Math.max(0, rest));
  }
  return rotations;
}
