// What shapes are drawn with: instances of shared meshes.
import { Matrix4, type BufferGeometry } from "three";

/** The material number of a triangle or segment that is not there. */
export const HOLE = 255;

/** Picks a solid's material, and the formula for its bounds. */
export type Surface = "box" | "ball" | "cylinder" | "wheel" | "smooth" | "faceted" | "ground";

/** A mesh that is drawn once for all who share its key. */
export interface Solid {
  key: unknown;
  surface: Surface;
  build: () => BufferGeometry;
}

export interface Piece {
  solid: Solid;
  /** From the solid to the shape's frame. */
  matrix: Matrix4;
  /** Its place in the collider's materials, if the shape has any. */
  material?: number;
}

export function unit(key: string, surface: Surface, build: Solid["build"]): Solid {
  return { key, surface, build };
}

export function piece(solid: Solid, x = 1, y = x, z = x, height = 0): Piece {
  return { solid, matrix: new Matrix4().makeScale(x, y, z).setPosition(0, height, 0) };
}
