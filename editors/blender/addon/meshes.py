"""The geometry of objects, read once and kept until it changes."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import dropwhile
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Mesh, Object
from mathutils import Vector

from .model import UnusableError
from .protobuf import Json

# In metres. A flat box or hull is given this, since a solid needs a volume.
LEAST_THICKNESS = 0.001
_MOST_HULL_POINTS = 100_000
_HULL_DIRECTIONS = 1000
# The modifiers that only move vertices. The source Deform ends at the first of any other kind.
_DEFORMING = {
    *("ARMATURE", "CAST", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK"),
    *("LAPLACIANDEFORM", "LAPLACIANSMOOTH", "LATTICE", "MESH_CACHE", "MESH_DEFORM"),
    *("PARTICLE_SYSTEM", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH", "SOFT_BODY", "SURFACE"),
    *("SURFACE_DEFORM", "WARP", "WAVE"),
}


@dataclass(frozen=True)
class Geometry:
    """Either a hull or a mesh as physd's Shape, or else the half size of the object's bounds."""

    shape: Json | None = None
    half_size: Vector | None = None
    note: str = ""


@contextmanager
def _source_mesh(obj: Object, depsgraph: Depsgraph) -> Iterator[Mesh]:
    source = obj.rigid_body.mesh_source
    if source == "BASE":
        yield obj.data
        return
    enabled = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    later = list(dropwhile(lambda m: m.type in _DEFORMING, enabled)) if source == "DEFORM" else []
    if later and len(later) == len(enabled) and not obj.data.shape_keys:
        yield obj.data
        return
    # Python cannot reach the mesh part of the way down the stack, so the rest is switched off.
    try:
        _show_modifiers(later, False, depsgraph)
        evaluated = obj.evaluated_get(depsgraph)
        try:
            yield evaluated.to_mesh()
        finally:
            evaluated.to_mesh_clear()
    finally:
        _show_modifiers(later, True, depsgraph)


def _show_modifiers(modifiers: list[Any], shown: bool, depsgraph: Depsgraph) -> None:
    for modifier in modifiers:
        modifier.show_viewport = shown
    if modifiers:
        depsgraph.update()


def _points(mesh: Mesh, length: float) -> Any:
    """Returns the vertices in physd's axes and in metres."""
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    if not len(points) or not np.isfinite(points).all():
        raise UnusableError("Left out, since its mesh is empty or damaged.")
    return points[:, (0, 2, 1)] * (length, length, -length)


def _floats(points: Any) -> "array[float]":
    return array("f", points.astype(np.float32).tobytes())


def _outermost(points: Any) -> Any:
    """Returns the farthest point in each of many directions."""
    directions = np.random.default_rng(0).normal(size=(_HULL_DIRECTIONS, 3))
    directions /= np.maximum(np.ptp(points, axis=0), LEAST_THICKNESS)
    return points[sorted({int((points @ direction).argmax()) for direction in directions})]


def _hull(mesh: Mesh, length: float) -> Geometry:
    points, note = _points(mesh, length), ""
    # Thickening may double the points.
    if 2 * len(points) > _MOST_HULL_POINTS:
        points = _outermost(points)
        note = f"Its hull is simplified to at most {_HULL_DIRECTIONS} corners."
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    widths = np.ptp(centred @ axes.T, axis=0)
    if widths[1] <= 1e-5 * widths[2]:
        raise UnusableError("Left out, since its vertices lie on one line.")
    if widths[0] <= 1e-5 * widths[2]:
        offset = axes[0] * max(LEAST_THICKNESS, 1e-4 * widths[2]) / 2
        points = np.concatenate((points - offset, points + offset))
    return Geometry({"convex_hull": {"packed_points": _floats(points)}}, note=note)


def _triangles(mesh: Mesh, length: float) -> Geometry:
    vertices = _floats(_points(mesh, length))
    mesh.calc_loop_triangles()
    indices = np.empty(3 * len(mesh.loop_triangles), np.uint32)
    if not len(indices):
        raise UnusableError("Left out, since its mesh has no faces.")
    mesh.loop_triangles.foreach_get("vertices", indices)
    shape = {"packed_vertices": vertices, "indices": array("I", indices.tobytes())}
    return Geometry({"triangle_mesh": shape})


def _read(obj: Object, depsgraph: Depsgraph, length: float) -> Geometry:
    kind = obj.rigid_body.collision_shape
    if kind in ("CONVEX_HULL", "MESH"):
        with _source_mesh(obj, depsgraph) as mesh:
            return (_triangles if kind == "MESH" else _hull)(mesh, length)
    corners = obj.evaluated_get(depsgraph).bound_box
    half_size = (Vector(corners[6]) - Vector(corners[0])) * length / 2
    if half_size.length == 0:
        raise UnusableError("Left out, since its mesh is empty or damaged.")
    return Geometry(half_size=half_size)


class Meshes:
    def __init__(self) -> None:
        self._kept: dict[int, tuple[object, Geometry]] = {}

    def forget(self, uid: int) -> None:
        self._kept.pop(uid, None)

    def forget_all(self) -> None:
        self._kept.clear()

    def geometry(self, obj: Object, depsgraph: Depsgraph, length: float) -> Geometry:
        settings = (obj.rigid_body.collision_shape, obj.rigid_body.mesh_source, length)
        kept = self._kept.get(obj.session_uid)
        if kept is None or kept[0] != settings:
            kept = self._kept[obj.session_uid] = (settings, _read(obj, depsgraph, length))
        return kept[1]
