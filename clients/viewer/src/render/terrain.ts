// Triangle meshes and height fields, as a solid for each material. A height field is also cut into
// tiles, so that an edit builds only those that it touches.
import type { HeightField, TriangleMesh } from "physd";
import { BufferGeometry, Float32BufferAttribute } from "three";
import type { TerrainEdit } from "../model/terrain-edit";
import { HOLE, piece, type Piece, type Solid } from "./pieces";

const TILE_CELLS = 128;

type Part = Pick<Piece, "solid" | "material">;

const meshParts = new WeakMap<TriangleMesh, Part[]>();
/** Of each field, by the index of the tile's first sample. */
const tileParts = new WeakMap<HeightField, Map<number, Part[]>>();

const pieceOf = ({ solid, material }: Part): Piece => ({ ...piece(solid), material });

function partOf(material: number | undefined, build: Solid["build"]): Part {
  return { solid: { key: build, surface: "faceted", build }, material };
}

/** The materials to draw, of those that are used. A shape with none is drawn in one part. */
function distinct(materials: Uint8Array, used: Iterable<number>): (number | undefined)[] {
  return materials.length > 0 ? [...new Set(used)].filter((each) => each !== HOLE) : [undefined];
}

/** Keeps only the vertices that `indices` name, which are numbered below `count`. */
function triangles(
  indices: number[],
  count: number,
  vertex: (index: number) => number[],
): BufferGeometry {
  const places = new Int32Array(count).fill(-1);
  const packed: number[] = [];
  const renumbered = indices.map((index) => {
    if (places[index] < 0) places[index] = packed.push(...vertex(index)) / 3 - 1;
    return places[index];
  });
  const positions = new Float32BufferAttribute(packed, 3);
  const geometry = new BufferGeometry().setAttribute("position", positions).setIndex(renumbered);
  geometry.computeVertexNormals();
  return geometry;
}

export function meshPieces(mesh: TriangleMesh): Piece[] {
  const { vertices, packedVertices, indices, materials } = mesh;
  const vertex = (index: number): number[] => {
    const point = vertices.at(index);
    return point ? [point.x, point.y, point.z] : packedVertices.slice(3 * index, 3 * index + 3);
  };
  const build = (material: number | undefined): BufferGeometry => {
    const own = indices.filter((_, corner) => materials.at(Math.floor(corner / 3)) === material);
    return triangles(own, vertices.length + packedVertices.length / 3, vertex);
  };
  const parts =
    meshParts.get(mesh) ??
    distinct(materials, materials).map((material) => partOf(material, () => build(material)));
  meshParts.set(mesh, parts);
  return parts.map(pieceOf);
}

export function heightFieldPieces(field: HeightField): Piece[] {
  const tiles = tileParts.get(field) ?? new Map<number, Part[]>();
  tileParts.set(field, tiles);
  for (let row = 0; row < field.rows - 1; row += TILE_CELLS) {
    for (let column = 0; column < field.columns - 1; column += TILE_CELLS) {
      const first = row * field.columns + column;
      if (!tiles.has(first)) tiles.set(first, partsOfTile(field, column, row));
    }
  }
  return [...tiles.values()].flat().map(pieceOf);
}

/** Has the tiles that an edit touched built anew. */
export function forgetTiles(field: HeightField, edit: TerrainEdit): void {
  const { column, row, columns, rows } = edit.rectangle;
  const tiles = tileParts.get(field);
  for (const [first, parts] of tiles ?? []) {
    const [left, top] = [first % field.columns, Math.floor(first / field.columns)];
    const touched =
      column <= left + TILE_CELLS &&
      left < column + columns &&
      row <= top + TILE_CELLS &&
      top < row + rows;
    // The first materials that a field is given change the colour of all of it.
    const recolored = parts.some(
      ({ material }) => (material === undefined) !== (field.materials.length === 0),
    );
    if (touched || recolored) tiles?.delete(first);
  }
}

function partsOfTile(field: HeightField, left: number, top: number): Part[] {
  const { columns, rows, heights, materials } = field;
  const width = Math.min(TILE_CELLS, columns - 1 - left);
  const depth = Math.min(TILE_CELLS, rows - 1 - top);
  const cells = Array.from({ length: materials.length > 0 ? depth : 0 }, (_, row) => {
    const first = (top + row) * (columns - 1) + left;
    return materials.subarray(first, first + width);
  });
  const vertex = (index: number): number[] => {
    const [x, z] = [left + (index % (width + 1)), top + Math.floor(index / (width + 1))];
    return [x, heights[z * columns + x], z];
  };
  const build = (material: number | undefined): BufferGeometry => {
    const indices: number[] = [];
    for (let row = 0; row < depth; ++row) {
      for (let column = 0; column < width; ++column) {
        if (material !== undefined && cells[row][column] !== material) continue;
        const near = row * (width + 1) + column;
        const far = near + width + 1;
        indices.push(near, far, near + 1, near + 1, far, far + 1);
      }
    }
    return triangles(indices, (width + 1) * (depth + 1), vertex);
  };
  const used = cells.flatMap((line) => [...new Set(line)]);
  return distinct(materials, used).map((material) => partOf(material, () => build(material)));
}
