import type * as v1 from "../generated/types.js";

/** The collider with a copy of `shape` as its own, if that is a height field, and else as it is. */
export function withOwnHeightField(
  collider: v1.Collider,
  shape: v1.Shape | undefined,
): v1.Collider {
  const field = shape?.heightField;
  if (!field) return collider;
  const heights = field.heights.slice();
  const materials = new Uint8Array(field.materials);
  const own = { ...collider, shape: { heightField: { ...field, heights, materials } } };
  delete own.shapeName;
  return own;
}

/** Rewrites a rectangle in place. */
export function editHeightField(field: v1.HeightField, edit: v1.HeightFieldEdit): void {
  const write = (values: ArrayLike<number>, grid: number[] | Uint8Array, width: number): void => {
    for (let index = 0; index < values.length; ++index) {
      const row = edit.row + Math.floor(index / edit.columns);
      grid[row * width + edit.column + (index % edit.columns)] = values[index];
    }
  };
  if (edit.materials.length > 0 && field.materials.length === 0)
    field.materials = new Uint8Array((field.columns - 1) * (field.rows - 1));
  write(edit.heights, field.heights, field.columns);
  write(edit.materials, field.materials, field.columns - 1);
}
