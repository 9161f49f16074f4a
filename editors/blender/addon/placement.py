"""How a simulated pose becomes an object's location and rotation, whatever its parent."""

from collections.abc import Mapping
from dataclasses import dataclass

from bpy.types import Object
from mathutils import Euler, Matrix, Quaternion, Vector

Channels = dict[str, tuple[float, ...]]


def rotation_channel(obj: Object) -> str:
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(obj.rotation_mode, "rotation_euler")


def channels(obj: Object) -> Channels:
    """Returns the values that moving or turning the object changes."""
    return {name: tuple(getattr(obj, name)) for name in ("location", rotation_channel(obj))}


def as_quaternion(obj: Object, values: tuple[float, ...]) -> Quaternion:
    """Reads values of the object's rotation mode."""
    if obj.rotation_mode == "QUATERNION":
        return Quaternion(values).normalized()
    if obj.rotation_mode == "AXIS_ANGLE":
        return Quaternion(values[1:], values[0])
    return Euler(values, obj.rotation_mode).to_quaternion()


def as_values(obj: Object, rotation: Quaternion, near: tuple[float, ...]) -> tuple[float, ...]:
    """Of the values that give the rotation in the object's mode, returns those nearest `near`."""
    if obj.rotation_mode not in ("QUATERNION", "AXIS_ANGLE"):
        return tuple(rotation.to_euler(obj.rotation_mode, Euler(near, obj.rotation_mode)))
    if rotation.dot(as_quaternion(obj, near)) < 0:
        rotation = -rotation
    if obj.rotation_mode == "QUATERNION":
        return tuple(rotation)
    axis, angle = rotation.to_axis_angle()
    return (angle, *axis)


def own_rotation(obj: Object) -> Quaternion:
    return as_quaternion(obj, tuple(getattr(obj, rotation_channel(obj))))


def delta_rotation(obj: Object) -> Quaternion:
    # Blender offers no delta for a rotation by axis and angle.
    if obj.rotation_mode == "AXIS_ANGLE":
        return Quaternion()
    return as_quaternion(obj, tuple(getattr(obj, "delta_" + rotation_channel(obj))))


def is_keyed(obj: Object | None) -> bool:
    """Whether the timeline might move the object."""
    if obj is None:
        return False
    animated = obj.animation_data or obj.constraints or getattr(obj.data, "animation_data", None)
    return bool(animated) or is_keyed(obj.parent)


def parent_space(obj: Object) -> Matrix:
    """Returns the matrix that takes the object's own transform to the world."""
    return obj.matrix_world @ obj.matrix_basis.inverted_safe() if obj.parent else Matrix()


@dataclass(frozen=True)
class Placement:
    """A simulated object as it stands with no simulation."""

    uid: int
    pose: Matrix
    space: Matrix
    # The id of its nearest simulated ancestor, which carries `space` along, or 0.
    carrier: int
    channels: Channels
    delta_location: Vector
    delta_rotation: Quaternion
    full_rotation: Quaternion

    @classmethod
    def of(cls, obj: Object, pose: Matrix, carrier: int) -> "Placement":
        delta = delta_rotation(obj)
        return cls(
            obj.session_uid,
            pose,
            parent_space(obj),
            carrier,
            channels(obj),
            obj.delta_location.copy(),
            delta,
            delta @ own_rotation(obj),
        )


def local_transform(
    body: int, placements: Mapping[int, Placement], poses: Mapping[int, Matrix]
) -> tuple[Vector, Quaternion]:
    """Returns the location and rotation, deltas included, that give a body its pose.

    The rotation is found as a turn from where the object stood, so its scale plays no part.
    """
    placement, pose = placements[body], poses[body]
    space = placement.space
    if placement.carrier in poses and placement.carrier in placements:
        space = poses[placement.carrier] @ placements[placement.carrier].pose.inverted() @ space
    to_local = space.inverted_safe()
    turn = to_local @ pose @ placement.pose.inverted() @ placement.space
    return to_local @ pose.translation, turn.to_quaternion() @ placement.full_rotation
