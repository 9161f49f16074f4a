import type { HeightField, HeightFieldEdit } from "physd";

/** An edit of a height field that can be undone: it swaps its values with the field's. */
export class TerrainEdit {
  readonly colliderId: number;
  readonly rectangle: Pick<HeightFieldEdit, "column" | "row" | "columns" | "rows">;
  readonly #heights: Float32Array;
  readonly #materials: Uint8Array;
  #gaveMaterials = false;

  constructor({ id, column, row, columns, rows, heights, materials }: HeightFieldEdit) {
    this.colliderId = id;
    this.rectangle = { column, row, columns, rows };
    this.#heights = new Float32Array(heights);
    this.#materials = new Uint8Array(materials);
  }

  get bytes(): number {
    return this.#heights.byteLength + this.#materials.byteLength;
  }

  apply(field: HeightField): void {
    this.#gaveMaterials = this.#materials.length > 0 && field.materials.length === 0;
    if (this.#gaveMaterials)
      field.materials = new Uint8Array((field.columns - 1) * (field.rows - 1));
    this.#swap(field);
  }

  undo(field: HeightField): void {
    this.#swap(field);
    if (this.#gaveMaterials) field.materials = new Uint8Array();
  }

  #swap(field: HeightField): void {
    const { column, row, columns } = this.rectangle;
    type Values = number[] | Float32Array | Uint8Array;
    const swap = (values: Values, grid: Values, width: number): void => {
      for (let index = 0; index < values.length; ++index) {
        const at = (row + Math.floor(index / columns)) * width + column + (index % columns);
        [values[index], grid[at]] = [grid[at], values[index]];
      }
    };
    swap(this.#heights, field.heights, field.columns);
    swap(this.#materials, field.materials, field.columns - 1);
  }
}
