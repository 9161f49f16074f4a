export const box = (half = 0.5) => ({ box: { half_extents: { x: half, y: half, z: half } } });
export const GROUND = {
  id: 1,
  name: "ground",
  type: "BODY_TYPE_STATIC",
  colliders: [{ shape: { plane: {} } }],
};

/** A weightless crate, and nothing else. */
export function loneCrate(body = {}, settings = {}) {
  return {
    settings: { gravity: {}, ...settings },
    bodies: [{ id: 2, name: "crate", colliders: [{ id: 2, shape: box() }], ...body }],
  };
}

const triangle = [{ x: -1, y: -1 }, { x: 1, y: -1 }, { y: 1 }];

export const SOLID_SHAPES = {
  sphere: { radius: 0.7 },
  box: box(0.6).box,
  capsule: { radius: 0.4, half_height: 0.5 },
  tapered_capsule: { bottom_radius: 0.6, top_radius: 0.2, half_height: 0.5 },
  cylinder: { radius: 0.6, half_height: 0.6 },
  cone: { radius: 0.7, half_height: 0.7 },
  convex_hull: { points: [...triangle, { z: 1 }] },
  triangle_mesh: { vertices: triangle, indices: [0, 1, 2] },
  height_field: { columns: 3, rows: 3, heights: [0, 0.2, 0, 0.1, 0.7, 0.2, 0, 0.1, 0] },
  plane: {},
};

export const PLANAR_SHAPES = {
  sphere: SOLID_SHAPES.sphere,
  box: { half_extents: { x: 1, y: 0.5 } },
  capsule: SOLID_SHAPES.capsule,
  convex_hull: { points: triangle },
  polyline: {
    points: [
      { x: -1, y: -1 },
      { x: 1, y: 1 },
    ],
  },
  plane: {},
};

export function manyBoxes(count) {
  const bodies = Array.from({ length: count }, (_, index) => ({
    position: {
      x: 1.5 * (index % 25),
      y: 1 + 1.5 * Math.floor(index / 625),
      z: 1.5 * (Math.floor(index / 25) % 25),
    },
    colliders: [{ shape: box(0.3 + (index % 97) / 400) }],
  }));
  return { bodies: [GROUND, ...bodies] };
}

export const POOL = {
  id: 9,
  type: "BODY_TYPE_STATIC",
  colliders: [{ shape: box(4), water: {} }],
};

export function person(body) {
  const colliders = [{ shape: { capsule: { radius: 0.3, half_height: 0.6 } } }];
  return { id: 2, name: "person", character: {}, colliders, ...body };
}

export function planarCar() {
  return {
    id: 2,
    name: "car",
    position: { y: 0.6 },
    vehicle: { wheels: [1.2, -1.2].map((x) => ({ position: { x, y: -0.3 } })) },
    colliders: [{ shape: { box: { half_extents: { x: 1.8, y: 0.25 } } } }],
  };
}
