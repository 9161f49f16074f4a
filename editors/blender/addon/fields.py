"""Blender's force fields, as things that the daemon runs by itself and a scene file can hold.

A field that is the same everywhere becomes a force and a damping on each body. Any other becomes
physd's fields, which are regions of constant strength that add up. A falloff is a nest of them.
"""

import math
import statistics
from collections.abc import Iterator

from bpy.types import FieldSettings, Object, Scene
from mathutils import Matrix, Vector

from .bodies import BodyReader, pose_and_scale
from .model import Body, Ids, Model, Note, Role, UnusableError
from .protobuf import Json
from .space import size, vector

# In metres. A field with no maximum distance reaches this far.
_REACH = 10_000.0
# Each region of a falloff is weaker than the last by this factor, down to this share.
_FALLOFF_STEP, _LEAST_SHARE = 1.15, 0.005
# In metres. Gravitation grows no further within this distance.
_CORE_RADIUS = 0.01
# Blender's collision collections take the first twenty layers. Fields are in the first of these,
# and a body that is in no collection is in the second, so that fields still find it.
_FIELD_LAYER, _LONE_LAYER = 1 << 20, 1 << 21


def has_field(obj: Object) -> bool:
    return bool(obj.field and obj.field.type != "NONE")


def _falloff_steps(field: FieldSettings, reach: float) -> list[tuple[float, float]]:
    """Returns distances, each with the share of the strength that it adds to all within it.

    Blender's falloff is (1 + distance - minimum) ** -power.
    """
    start = field.distance_min if field.use_min_distance else 0.0
    end = min(field.distance_max, reach) if field.use_max_distance else reach
    power = field.falloff_power
    if power == 0 or start >= end:
        return [(end, 1.0)] if end > 0 else []
    edges, levels = ([start], [1.0]) if start else ([], [])
    edge, inner = start, 1.0
    while edge < end and inner > _LEAST_SHARE:
        growth = min(math.log(_FALLOFF_STEP / inner) / power, math.log(2 + reach))
        edge = min(start + math.expm1(growth), end)
        outer = (1 + edge - start) ** -power
        edges.append(edge)
        levels.append(math.sqrt(inner * outer))
        inner = outer
    return [(at, level - lower) for at, level, lower in zip(edges, levels, [*levels[1:], 0])]


def _has_no_falloff(field: FieldSettings) -> bool:
    return field.falloff_power == 0 and not field.use_max_distance


def _is_uniform(field: FieldSettings) -> bool:
    radial = field.falloff_type != "SPHERE" and (field.use_radial_max or field.radial_falloff)
    return _has_no_falloff(field) and not radial and field.z_direction == "BOTH"


def _drag(field: FieldSettings, weight: float) -> float:
    """Returns the force for each unit of speed with which the field slows a body."""
    if field.type == "HARMONIC":
        return float(2 * field.harmonic_damping * math.sqrt(abs(field.strength)))
    # Blender's two drags are named the wrong way round: Quadratic grows evenly with the speed.
    return float(weight * (field.quadratic_drag if field.type == "DRAG" else field.flow))


def _field_notes(field: FieldSettings) -> Iterator[str]:
    if field.noise:
        yield "Its noise is left out."
    if field.use_absorption:
        yield "Its absorption is left out."
    if field.type == "DRAG" and field.linear_drag:
        yield "Its Linear drag, which grows with the square of the speed, is left out."
    if _drag(field, 1) and not _is_uniform(field):
        yield "Its flow or damping is left out, since it does not act equally everywhere."
    if field.falloff_type == "TUBE" and field.radial_falloff:
        yield "Its radial falloff power is left out."


class FieldReader:
    """Adds force fields to a model that already has its bodies."""

    def __init__(self, model: Model, scene: Scene, ids: Ids, bodies: BodyReader) -> None:
        self._model, self._scene, self._ids, self._bodies = model, scene, ids, bodies
        self._units = model.units
        self._force = Vector()
        self._drag = 0.0
        self._has_regions = False
        self._dynamic = {i: body for i, body in model.bodies.items() if body.role is Role.DYNAMIC}
        masses = [body.properties["mass"] for body in self._dynamic.values()]
        # The mass for which a region's acceleration is given.
        self._mass: float = statistics.median_low(masses or [self._units.mass])

    def read(self, objects: list[Object]) -> None:
        for obj in objects:
            try:
                if obj.field.apply_to_location and not obj.hide_viewport:
                    self._add(obj)
            except UnusableError as error:
                self._model.notes.append(Note(obj.name, str(error)))
        # In Blender no field acts on a body that is a field itself.
        exempt = {self._ids(obj.session_uid) for obj in objects}
        for body_id, body in self._dynamic.items():
            if body_id not in exempt:
                self._expose(body)
                self._wake(body_id)

    def _add(self, obj: Object) -> None:
        field = obj.field
        if field.type not in ("FORCE", "WIND", "HARMONIC", "DRAG"):
            raise UnusableError("Left out. Only Force, Wind, Harmonic and Drag fields carry over.")
        weights = self._scene.rigidbody_world.effector_weights
        weight = weights.all * getattr(weights, field.type.lower())
        if weight <= 0:
            return
        # Blender divides the force of a field on a rigid body by the frame rate.
        force = field.strength * weight / self._scene.render.fps * self._units.force
        pose, _ = pose_and_scale(obj)
        carrier = self._bodies.carrier(obj)
        if field.type == "WIND" and _is_uniform(field) and not carrier:
            self._force += pose.col[2].xyz * force
        elif field.type != "DRAG":
            self._add_regions(obj, pose, carrier, force / self._mass)
        if _is_uniform(field):
            self._drag += max(_drag(field, weight), 0) * self._units.mass / self._units.time
        self._model.notes += [Note(obj.name, text) for text in _field_notes(field)]

    def _add_regions(
        self, obj: Object, pose: Matrix, carrier: Object | None, acceleration: float
    ) -> None:
        field, length = obj.field, self._units.length
        if field.shape not in ("POINT", "PLANE") or field.falloff_type == "CONE":
            raise UnusableError("Left out. A field must be a Point or a Plane, with no Cone.")
        regions = [
            region | {"filter": {"layers": _FIELD_LAYER}}
            for distance, share in _falloff_steps(field, _REACH / length)
            for region in self._regions(field, distance * length, acceleration * share)
        ]
        role = Role.ATTACHED if carrier else Role.STATIC
        properties = {"name": obj.name, "type": role.body_type}
        if carrier:
            properties |= self._bodies.attachment(carrier, pose)
        uid = obj.session_uid
        colliders = {self._ids(uid, "region", i): region for i, region in enumerate(regions)}
        self._model.bodies[self._ids(uid, "field")] = Body(role, pose, properties, colliders)
        self._has_regions = True

    def _regions(self, field: FieldSettings, distance: float, strength: float) -> Iterator[Json]:
        """Yields colliders that reach so many metres, with this acceleration at full strength."""
        sides = {"BOTH": (1, -1), "POSITIVE": (1,), "NEGATIVE": (-1,)}[field.z_direction]
        is_wind, is_point = field.type == "WIND", field.shape == "POINT"
        is_ball = is_point and field.falloff_type == "SPHERE"
        if is_wind and len(sides) == 2:
            effect = {"acceleration": vector((0, 0, strength))}
            yield {"shape": self._volume(field, distance, is_ball), "field": effect}
        elif is_point and len(sides) == 2:
            shape = self._volume(field, distance, is_ball)
            yield from ({"shape": shape, "field": e} for e in self._radial(field, strength))
        elif (is_wind and (not is_ball or _has_no_falloff(field))) or self._is_sheet(field):
            for side in sides:
                yield {
                    "shape": self._volume(field, distance / 2, is_ball=False),
                    "position": vector((0, 0, side * distance / 2)),
                    "field": {"acceleration": vector((0, 0, strength * (1 if is_wind else side)))},
                }
        else:
            raise UnusableError("Left out, since physd has no field of this shape and direction.")

    @staticmethod
    def _is_sheet(field: FieldSettings) -> bool:
        """Whether the field pushes evenly away from a plane."""
        return field.type == "FORCE" and field.shape == "PLANE" and not field.use_gravity_falloff

    def _volume(self, field: FieldSettings, distance: float, is_ball: bool) -> Json:
        if is_ball:
            return {"sphere": {"radius": distance}}
        if field.falloff_type == "TUBE" and field.use_radial_max:
            radius = max(field.radial_max * self._units.length, 1e-6)
            return {"cylinder": {"radius": radius, "half_height": distance}}
        return {"box": {"half_extents": size((_REACH, _REACH, distance))}}

    def _radial(self, field: FieldSettings, strength: float) -> Iterator[Json]:
        """A planet's pull grows with the distance inside it, and falls with the square outside."""
        length = self._units.length
        if field.type == "HARMONIC":
            yield {"radial_acceleration": strength * _REACH / length, "planet_radius": _REACH}
            if field.rest_length:
                yield {"radial_acceleration": -strength * field.rest_length}
        elif field.use_gravity_falloff:
            at_core = -strength * (length / _CORE_RADIUS) ** 2
            yield {"radial_acceleration": at_core, "planet_radius": _CORE_RADIUS}
        else:
            yield {"radial_acceleration": -strength}

    def _wake(self, body_id: int) -> None:
        """In Blender, a field wakes each body that it pushes."""
        if body_id not in self._model.sleepers or not (self._has_regions or self._force.length):
            return
        self._model.sleepers.remove(body_id)
        if not self._force.length:
            text = "It starts awake, even if it is out of reach of the scene's force fields."
            self._model.notes.append(Note(self._model.name(body_id), text))

    def _expose(self, body: Body) -> None:
        properties, mass = body.properties, body.properties["mass"]
        force = vector(self._force)
        properties["linear_damping"] += self._drag / mass
        if self._has_regions:
            for collider in body.colliders.values():
                layers = collider["filter"]["layers"]
                collider["filter"] = {
                    "layers": layers or _LONE_LAYER,
                    "mask": layers | _FIELD_LAYER,
                }
        if self._has_regions and mass != self._mass:
            # Blender's fields are forces, and physd's are accelerations times `gravity_scale`.
            # So that scale makes up for the mass, and a force puts the body's weight right again.
            properties["gravity_scale"] = self._mass / mass
            gravity = self._model.settings["gravity"]
            force = {axis: force[axis] + (mass - self._mass) * gravity[axis] for axis in force}
        if any(force.values()):
            properties["force"] = force
