import type { PackedPoses } from "../mirror/pose-table.js";
import type { PoseViews } from "./instance.js";

/** A row for each body that is not static, in order of id. */
export type LocalPoses = Omit<PackedPoses, "sleeping">;

function allocate(rows: number): LocalPoses {
  const ids = new Float64Array(rows);
  return {
    ids,
    positions: new Float64Array(3 * rows),
    rotations: new Float64Array(4 * rows),
    linearVelocities: new Float64Array(3 * rows),
    angularVelocities: new Float64Array(3 * rows),
    indexOf: (id) => search(ids, id),
  };
}

function search(ids: Float64Array, id: number): number {
  let [low, high] = [0, ids.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ids[middle] < id) low = middle + 1;
    else high = middle;
  }
  return ids[low] === id ? low : -1;
}

/**
 * Copies into the arrays of `last`, if they fit. The views themselves would be no good to a user,
 * since any call may free or move what they show.
 */
export function copyPoses(views: PoseViews, last: LocalPoses | undefined): LocalPoses {
  const { idWords } = views;
  const rows = idWords.length / 2;
  const poses = last?.ids.length === rows ? last : allocate(rows);
  for (let row = 0; row < rows; ++row)
    poses.ids[row] = idWords[2 * row] + idWords[2 * row + 1] * 2 ** 32;
  poses.positions.set(views.positions);
  poses.rotations.set(views.rotations);
  poses.linearVelocities.set(views.linearVelocities);
  poses.angularVelocities.set(views.angularVelocities);
  return poses;
}
