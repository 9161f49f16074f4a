"""Blender's rigid bodies as physd's."""

import math
from collections.abc import Iterator

from bpy.types import Depsgraph, Object
from mathutils import Matrix, Vector

from .meshes import Meshes
from .model import Body, Ids, Model, Note, Role, UnusableError
from .placement import Placement, is_keyed, parent_space
from .protobuf import Json
from .shapes import collider_shape, shape_notes
from .space import Units, split, vector

# In metres a second. Without Deactivation, only a body that has truly stopped may sleep.
_STILL = 0.001
# Bullet's fixed wait before a slow body sleeps.
_SLEEP_SECONDS = 2


def is_compound_part(obj: Object) -> bool:
    parent = obj.parent and obj.parent.rigid_body
    return bool(parent and parent.collision_shape == "COMPOUND")


def pose_and_scale(obj: Object) -> tuple[Matrix, Vector]:
    matrix = obj.matrix_world
    if not all(1e-6 <= abs(factor) <= 1e6 for factor in matrix.to_scale()):
        raise UnusableError("Left out, since its scale is zero or too large.")
    if not matrix.translation.length < 1e9:
        raise UnusableError("Left out, since it is too far from the origin.")
    return split(matrix)


def _is_simulated(obj: Object) -> bool:
    body = obj.rigid_body
    return body.type == "ACTIVE" and not body.kinematic and not obj.physd.trigger


def _decay_rate(damping: float) -> float:
    """Bullet keeps (1 - damping) of the speed each second, and physd exp(-rate)."""
    return -math.log(max(1 - damping, 1e-100)) or 0.0


def _dynamics(obj: Object, units: Units) -> Json:
    body = obj.rigid_body
    properties = {
        "mass": body.mass * units.mass,
        # Bullet turns a body about its object's origin, and artists place that on purpose.
        "center_of_mass": vector((0, 0, 0)),
        "linear_damping": _decay_rate(body.linear_damping) / units.time,
        "angular_damping": _decay_rate(body.angular_damping) / units.time,
        "gyroscopic": not any(obj.lock_rotation),
        "sleep_speed": _STILL,
    }
    if body.use_deactivation:
        properties["sleep_speed"] = body.deactivate_linear_velocity * units.speed
        properties["sleep_seconds"] = _SLEEP_SECONDS * units.time
    locks = {f"linear_{axis}": True for axis, on in zip("xzy", obj.lock_location) if on}
    locks |= {f"angular_{axis}": True for axis, on in zip("xzy", obj.lock_rotation) if on}
    return properties | ({"locked_axes": locks} if locks else {})


def _surface(obj: Object) -> Json:
    body = obj.rigid_body
    collections = sum(1 << i for i, member in enumerate(body.collision_collections) if member)
    layers = {"filter": {"layers": collections, "mask": collections}}
    if obj.physd.trigger:
        return {"sensor": True, **layers}
    return {
        "friction": body.friction,
        "friction_combine": "COMBINE_MODE_MULTIPLY",
        "restitution": min(body.restitution, 1.0),
        "restitution_combine": "COMBINE_MODE_MULTIPLY",
        **layers,
    }


def _is_skewed(matrix: Matrix) -> bool:
    x, y, z = matrix.to_3x3().normalized().col
    return bool(max(abs(x.dot(y)), abs(y.dot(z)), abs(z.dot(x))) > 1e-3)


def _body_notes(obj: Object, role: Role, carrier: int) -> Iterator[str]:
    body = obj.rigid_body
    if body.restitution > 1:
        yield "Its bounciness is lowered to 1."
    if role is Role.STATIC and carrier:
        yield "Its collider does not follow its parent. Tick Animated to make it follow."
    if not role.is_simulated:
        return
    if any(constraint.enabled and constraint.influence for constraint in obj.constraints):
        yield "Its object constraints are not simulated, and may hide its motion."
    factors = [abs(factor) for factor in parent_space(obj).to_scale()] if obj.parent else [1]
    if not math.isclose(min(factors), max(factors), rel_tol=1e-3):
        yield "Its parent's scale is uneven, so it looks distorted as it turns."


class BodyReader:
    """Adds the objects of a Rigid Body World to a model."""

    def __init__(
        self, model: Model, objects: list[Object], ids: Ids, meshes: Meshes, depsgraph: Depsgraph
    ) -> None:
        self._model, self._ids, self._meshes, self._depsgraph = model, ids, meshes, depsgraph
        self._objects = [obj for obj in objects if not is_compound_part(obj)]
        self._simulated = {obj for obj in self._objects if _is_simulated(obj)}
        self._parts: dict[Object, list[Object]] = {}
        for obj in filter(is_compound_part, objects):
            self._parts.setdefault(obj.parent, []).append(obj)

    def read(self) -> None:
        for obj in self._objects:
            try:
                self._add(obj)
            except UnusableError as error:
                self._note(obj, str(error))

    def carrier(self, obj: Object | None) -> Object | None:
        """Returns the object itself if it is simulated, or else its nearest ancestor that is."""
        while obj and obj not in self._simulated:
            obj = obj.parent
        return obj

    def attachment(self, carrier: Object, pose: Matrix) -> Json:
        offset = split(carrier.matrix_world)[0].inverted_safe() @ pose
        return {
            "attachment": {"parent": self._ids(carrier.session_uid)},
            "attachment_state": {"offset": self._model.units.pose(offset)},
        }

    def _note(self, obj: Object, text: str) -> None:
        self._model.notes.append(Note(obj.name, text))

    def _role(self, obj: Object, carrier: Object | None) -> Role:
        if obj in self._simulated:
            return Role.DYNAMIC if obj.rigid_body.enabled else Role.FROZEN
        if obj.rigid_body.kinematic:
            return Role.ATTACHED if carrier else Role.ANIMATED
        return Role.STATIC

    def _add(self, obj: Object) -> None:
        model, body_id = self._model, self._ids(obj.session_uid)
        pose, _ = pose_and_scale(obj)
        colliders = self._colliders(obj, pose)
        carrier = self.carrier(obj.parent)
        carrier_id = self._ids(carrier.session_uid) if carrier else 0
        role = self._role(obj, carrier)
        properties = {"name": obj.name, "type": role.body_type}
        if role is Role.DYNAMIC:
            properties |= _dynamics(obj, model.units)
            if obj.rigid_body.use_deactivation and obj.rigid_body.use_start_deactivated:
                model.sleepers.add(body_id)
        if role is Role.ATTACHED:
            properties |= self.attachment(carrier, pose)
        if role.is_simulated:
            model.placements[body_id] = Placement.of(obj, pose, carrier_id)
        if obj.physd.trigger:
            model.triggers.add(body_id)
        model.bodies[body_id] = Body(role, pose, properties, colliders, is_keyed(obj))
        for text in _body_notes(obj, role, carrier_id):
            self._note(obj, text)

    def _colliders(self, obj: Object, pose: Matrix) -> dict[int, Json]:
        if obj.rigid_body.collision_shape != "COMPOUND":
            return {self._ids(obj.session_uid, "collider"): self._collider(obj) | _surface(obj)}
        colliders = {}
        for part in self._leaves(obj):
            try:
                place = self._model.units.pose(pose.inverted() @ pose_and_scale(part)[0])
                collider = self._collider(part) | place | _surface(obj)
                colliders[self._ids(obj.session_uid, "part", part.session_uid)] = collider
            except UnusableError as error:
                self._note(part, str(error))
        if not colliders:
            raise UnusableError("Left out, since it is a Compound Parent with no usable children.")
        return colliders

    def _leaves(self, compound: Object) -> Iterator[Object]:
        for part in self._parts.get(compound, []):
            is_compound = part.rigid_body.collision_shape == "COMPOUND"
            yield from self._leaves(part) if is_compound else [part]

    def _collider(self, obj: Object) -> Json:
        _, scale = pose_and_scale(obj)
        geometry = self._meshes.geometry(obj, self._depsgraph, self._model.units.length)
        for text in shape_notes(obj, geometry, scale):
            self._note(obj, text)
        if obj.parent and _is_skewed(obj.matrix_world):
            self._note(obj, "Its parent's uneven scale skews it, and its shape does not follow.")
        return {"name": obj.name, **collider_shape(obj, geometry, scale)}
