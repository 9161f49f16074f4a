"""An object's collision shape, sized as Blender sizes it for Bullet."""

import math
from collections.abc import Iterator

from bpy.types import Object
from mathutils import Vector

from .meshes import LEAST_THICKNESS, Geometry
from .protobuf import Json
from .space import size


def _at_least(half_size: float) -> float:
    return max(half_size, LEAST_THICKNESS / 2)


def _primitive(kind: str, half: Vector, scale: Vector) -> Json:
    """A round shape stays round. Each takes its radius from the factor that Bullet uses."""
    x, y, z = map(abs, scale)
    radius = max(half.x, half.y)
    if kind == "BOX":
        extents = [_at_least(value) for value in (half.x * x, half.y * y, half.z * z)]
        return {"box": {"half_extents": size(extents)}}
    if kind == "SPHERE":
        return {"sphere": {"radius": _at_least(max(half) * x)}}
    if kind == "CAPSULE":
        half_height = max(half.z - radius, 0) * z
        return {"capsule": {"radius": _at_least(radius * y), "half_height": half_height}}
    radius *= x if kind == "CYLINDER" else (x + y) / 2
    return {kind.lower(): {"radius": _at_least(radius), "half_height": _at_least(half.z * z)}}


def collider_shape(obj: Object, geometry: Geometry, scale: Vector) -> Json:
    """Returns a collider's `shape` and, where the shape does not include it, its `scale`."""
    if geometry.shape:
        return {"shape": geometry.shape, "scale": size(scale)}
    return {"shape": _primitive(obj.rigid_body.collision_shape, geometry.half_size, scale)}


def shape_notes(obj: Object, geometry: Geometry, scale: Vector) -> Iterator[str]:
    body = obj.rigid_body
    kind = body.collision_shape
    if geometry.note:
        yield geometry.note
    # Bullet puts these margins outside the surface, and the others inside it.
    outside = kind in ("MESH", "CONE") or (kind == "CONVEX_HULL" and body.use_margin)
    if outside and body.collision_margin > 0:
        yield "Its collision margin is left out, so things touch its very surface."
    factors = [abs(factor) for factor in (scale if kind == "SPHERE" else scale.xy)]
    is_round = kind != "BOX" and not geometry.shape
    if is_round and not math.isclose(min(factors), max(factors), rel_tol=1e-3):
        yield "Its shape stays round, though its scale is uneven. Convex Hull would follow it."
