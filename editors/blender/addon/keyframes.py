"""Writes baked motion into actions, and takes it out again."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene

from .placement import Channels, channels

_LINEAR = 1


def _curve(obj: Object, channel: str, index: int) -> FCurve:
    action = obj.animation_data.action
    # From Blender 4.4 an action may animate several objects, and has curves for each.
    if bpy.app.version >= (4, 4):
        return action.fcurve_ensure_for_datablock(obj, channel, index=index)
    found = action.fcurves.find(channel, index=index)
    return found or action.fcurves.new(channel, index=index, action_group="Object Transforms")


def _fill(curve: FCurve, frames: Sequence[int], values: Sequence[float]) -> None:
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.mute, curve.extrapolation = False, "CONSTANT"
    keys = curve.keyframe_points
    keys.clear()
    keys.add(len(frames))
    keys.foreach_set("co", np.column_stack((frames, values)).astype(np.float32).ravel())
    keys.foreach_set("interpolation", [_LINEAR] * len(frames))
    curve.update()


def is_baked(obj: Object) -> bool:
    action = obj.animation_data and obj.animation_data.action
    return bool(action and action == obj.physd.baked_action)


def is_driven(obj: Object) -> bool:
    """Whether a driver sets the object's location or rotation, which overrides any keys."""
    drivers = obj.animation_data.drivers if obj.animation_data else []
    return any(not curve.mute and curve.data_path in channels(obj) for curve in drivers)


def write(obj: Object, frames: Sequence[int], motion: Sequence[Channels]) -> None:
    """The keys go into a copy of the object's action, so the user's own keys are kept."""
    animation = obj.animation_data or obj.animation_data_create()
    if not is_baked(obj):
        obj.physd.action_before_bake = animation.action
    if not is_baked(obj) or animation.action.users > 2:
        # A duplicated object may share its bake, whose only other user is `baked_action`.
        action = animation.action.copy() if animation.action else bpy.data.actions.new("")
        action.name = f"{obj.name} physd"
        animation.action = obj.physd.baked_action = action
    for channel in motion[0]:
        for index, values in enumerate(zip(*(frame[channel] for frame in motion))):
            _fill(_curve(obj, channel, index), frames, values)


def mute_world(scene: Scene) -> None:
    """Blender's own simulation would hide the keys."""
    if scene.rigidbody_world.enabled:
        scene.physd.bake_muted_world = True
        scene.rigidbody_world.enabled = False


def remove(scene: Scene) -> None:
    """The scene must be at the bake's first frame, where the objects then stay."""
    for obj in filter(is_baked, scene.objects):
        action = obj.physd.baked_action
        obj.animation_data.action = obj.physd.action_before_bake
        obj.physd.baked_action = obj.physd.action_before_bake = None
        if action.users == 0:
            bpy.data.actions.remove(action)
    if scene.physd.bake_muted_world:
        scene.physd.bake_muted_world = False
        scene.rigidbody_world.enabled = True
