"""Turns Blender's own Move and Rotate into springs that pull simulated bodies."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
from bpy.types import Object
from mathutils import Matrix, Quaternion, Vector

from . import overlay
from .model import Ids, Model, Role
from .placement import (
    Channels,
    Placement,
    as_quaternion,
    channels,
    delta_rotation,
    parent_space,
    rotation_channel,
)
from .protobuf import Json

_MOVING = {"TRANSFORM_OT_translate", "TRANSFORM_OT_rotate", "TRANSFORM_OT_trackball"}
# Stiff enough to lift a whole ragdoll by one light limb.
_SPRING = {"frequency_hz": 10, "damping_ratio": 1}


def running_operators() -> set[str]:
    windows = bpy.context.window_manager.windows
    return {operator.bl_idname for window in windows for operator in window.modal_operators}


def _pulling_channels(obj: Object, values: Channels) -> Channels:
    # A rotation by axis and angle holds the simulated pose itself, so it cannot tell a drag.
    return {"location": values["location"]} if obj.rotation_mode == "AXIS_ANGLE" else values


@dataclass(frozen=True)
class _Grab:
    """A body as it was when the drag began."""

    uid: int
    channels: Channels
    pose: Matrix
    space: Matrix
    delta: Quaternion

    def turn(self, obj: Object) -> Quaternion | None:
        name = rotation_channel(obj)
        now = tuple(getattr(obj, name))
        if self.channels.get(name, now) == now:
            return None
        then, turned = (self.delta @ as_quaternion(obj, v) for v in (self.channels[name], now))
        local = (turned @ then.inverted()).to_matrix().to_4x4()
        return (self.space @ local @ self.space.inverted_safe()).to_quaternion()

    def spring(self, obj: Object, model: Model) -> Json:
        travel = self.space.to_3x3() @ (obj.location - Vector(self.channels["location"]))
        turn = self.turn(obj)
        rotation = (turn or Quaternion()) @ self.pose.to_quaternion()
        target = Matrix.LocRotScale(self.pose.translation + travel, rotation, None)
        return {
            "frame_a": model.units.pose(target),
            "six_axis": {f"linear_{axis}": {"spring": _SPRING} for axis in "xyz"},
            # A body that is only moved stays free to turn, so that a door can be pulled open.
            **({"drive": {"softness": _SPRING}} if turn else {}),
        }


class Drag:
    """A dragged object's location only says where to pull. It is put back afterwards."""

    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._grabs: dict[int, _Grab] = {}

    @property
    def bodies(self) -> set[int]:
        return set(self._grabs)

    def springs(
        self, objects: Mapping[int, Object], model: Model, poses: Mapping[int, Matrix]
    ) -> list[Json]:
        """Returns the joints that should pull now, and lets go once the drag has ended."""
        if not running_operators() & _MOVING:
            self.release(objects)
            return []
        for body, placement in model.placements.items():
            obj = objects.get(placement.uid)
            if obj and body in poses and body not in self._grabs:
                self._grab_if_moved(body, obj, placement, poses[body])
        return [
            {"id": self._ids(body, "drag"), "body_b": body, **grab.spring(objects[grab.uid], model)}
            for body, grab in self._grabs.items()
            if body in model.bodies and model.bodies[body].role is Role.DYNAMIC
        ]

    def release(self, objects: Mapping[int, Object]) -> None:
        for grab in self._grabs.values():
            if grab.uid in objects:
                overlay.release(objects[grab.uid])
        self._grabs.clear()

    @contextmanager
    def kept(self, objects: Mapping[int, Object]) -> Iterator[None]:
        """Lets a drag go on after the overlay has been cleared to read the scene."""
        held = [(objects[grab.uid], grab) for grab in self._grabs.values()]
        dragged = [_pulling_channels(obj, channels(obj)) for obj, _ in held]
        yield
        for (obj, grab), values in zip(held, dragged):
            overlay.hold(obj, grab.channels)
            overlay.set_channels(obj, values)

    def _grab_if_moved(self, body: int, obj: Object, placement: Placement, pose: Matrix) -> None:
        start = _pulling_channels(obj, placement.channels)
        if _pulling_channels(obj, channels(obj)) != start:
            overlay.hold(obj, start)
            self._grabs[body] = _Grab(
                obj.session_uid, start, pose, parent_space(obj), delta_rotation(obj)
            )
