"""Shows simulated poses without losing what the user has set.

A pose goes into the object's delta transform, so its location and rotation stay the user's, to
edit and to key. Whatever is overwritten is recorded in a custom property of the same object.
That record travels with it into undo steps, duplicates and autosaves, so `clear_all` can put
any of those right, with no other knowledge.
"""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Object, Scene
from mathutils import Quaternion, Vector

from .placement import Channels, as_values, own_rotation, rotation_channel

# For each channel, the user's values and then the values that were shown in their place.
_SHOWN = "_physd_shown"
# The location and rotation that a dragged object had before the drag.
_HELD = "_physd_held"
# On a scene whose Rigid Body World was on.
_MUTED = "_physd_muted"


def _users_values(current: Sequence[float], entry: Any) -> list[float]:
    """A value that is no longer the one that was shown is an edit, and is kept."""
    values = entry.to_list()
    own, shown = values[: len(current)], values[len(current) :]
    return [mine if now == was else now for now, mine, was in zip(current, own, shown)]


def _write(obj: Object, channel: str, values: Sequence[float]) -> None:
    if _SHOWN not in obj:
        obj[_SHOWN] = {}
    record, current = obj[_SHOWN], tuple(getattr(obj, channel))
    own = _users_values(current, record[channel]) if channel in record else current
    setattr(obj, channel, values)
    record[channel] = [*own, *getattr(obj, channel)]


def show(obj: Object, location: Vector, rotation: Quaternion) -> None:
    """Gives the object this location and rotation in all, in its parent's space."""
    _write(obj, "delta_location", location - obj.location)
    channel = rotation_channel(obj)
    # Blender offers no delta for a rotation by axis and angle.
    if obj.rotation_mode != "AXIS_ANGLE":
        channel, rotation = "delta_" + channel, rotation @ own_rotation(obj).inverted()
    _write(obj, channel, as_values(obj, rotation, tuple(getattr(obj, channel))))


def set_channels(obj: Object, channels: Channels) -> None:
    for channel, values in channels.items():
        setattr(obj, channel, values)


def hold(obj: Object, channels: Channels) -> None:
    """Records values that `release` puts back, whatever has become of them."""
    obj[_HELD] = channels


def release(obj: Object) -> None:
    if _HELD in obj:
        set_channels(obj, obj[_HELD].to_dict())
        del obj[_HELD]


def mute_bullet(scene: Scene) -> None:
    """Switches off Blender's own simulation, which would move the objects too."""
    if scene.rigidbody_world.enabled:
        scene[_MUTED] = True
        scene.rigidbody_world.enabled = False


def clear_objects() -> None:
    for obj in bpy.data.objects:
        if _SHOWN in obj:
            for channel, entry in obj[_SHOWN].items():
                setattr(obj, channel, _users_values(tuple(getattr(obj, channel)), entry))
            del obj[_SHOWN]
        release(obj)


def clear_all() -> None:
    clear_objects()
    for scene in bpy.data.scenes:
        if scene.pop(_MUTED, False) and scene.rigidbody_world:
            scene.rigidbody_world.enabled = True
