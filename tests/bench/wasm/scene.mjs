// Reads the parts of a benchmark scene that the peers need.

export const vector = (given) => ({ x: 0, y: 0, z: 0, ...given });
export const rotationOf = ({ rotation }) => ({ ...vector(rotation), w: rotation ? rotation.w : 1 });
export const isDynamic = (body) => body.type === "BODY_TYPE_DYNAMIC";
export const shapeOf = (collider, scene) => collider.shape ?? scene.shapes[collider.shape_name];

/** A peer must not win by leaving out what it was not written for. */
export function checkSupported({ script = [], joints = [], settings }) {
  const isPlain = ({ spherical, revolute, frame_a, frame_b }) =>
    !frame_a.rotation &&
    !frame_b.rotation &&
    Object.keys(spherical ?? revolute ?? { other: 0 }).every((key) => revolute && key === "limit");
  if (script.length > 0 || settings.planar || !joints.every(isPlain))
    throw new Error("the peers take no script or planar world, and only plain hinges and sockets");
}
