"""The commands that take a running world from one model to the next."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .link import Edit
from .model import Body, Model, Role
from .protobuf import Json
from .space import vector

_ZERO = vector((0, 0, 0))
_AT_REST = {"linear": _ZERO, "angular": _ZERO}


@dataclass(frozen=True)
class Cause:
    # Whether the timeline moved. Keyframes then do not move simulated bodies or mend joints.
    by_animation: bool = False
    # The steps in which animated bodies travel to their new poses. With 0 they jump there.
    ticks: int = 0


def _alike(old: Any, new: Any) -> bool:
    """Ignores rounding, which would rebuild a mesh's shape whenever its object turns."""
    if old is new or old == new:
        return True
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_alike(old[key], new[key]) for key in old)
    both_floats = isinstance(old, float) and isinstance(new, float)
    return both_floats and math.isclose(old, new, rel_tol=2e-6, abs_tol=1e-12)


def _dropped_paths(old: Json, new: Json) -> Iterator[str]:
    for key, value in old.items():
        # A shape is replaced whole, and a state has no default.
        if key == "shape" or key.endswith("_state"):
            continue
        if key not in new:
            yield key
        elif isinstance(value, dict):
            yield from (f"{key}.{path}" for path in _dropped_paths(value, new[key]))


def _update(command: str, item: int, old: Json, new: Json) -> list[Json]:
    if _alike(old, new):
        return []
    changed = {key: value for key, value in new.items() if not _alike(old.get(key), value)}
    dropped = list(_dropped_paths(old, new))
    restore = {"restore_defaults": {"paths": dropped}} if dropped else {}
    return [{command: {"id": item, **changed}, **restore}]


def _collider_commands(body_id: int, old: Body, new: Body) -> Iterator[Json]:
    for i in old.colliders:
        if i not in new.colliders:
            yield {"remove_collider": {"id": i}}
    for i, collider in new.colliders.items():
        if i in old.colliders:
            yield from _update("update_collider", i, old.colliders[i], collider)
        else:
            yield {"add_collider": {"id": i, "body_id": body_id, **collider}}


def _velocity(old: Body, new: Body, seconds: float, length: float) -> Json:
    turn = new.pose.to_quaternion() @ old.pose.to_quaternion().inverted()
    spin = (-turn if turn.w < 0 else turn).to_exponential_map()
    travel = new.pose.translation - old.pose.translation
    return {"linear": vector(travel, length / seconds), "angular": vector(spin, 1 / seconds)}


def _motion_commands(body_id: int, before: Model, after: Model, cause: Cause) -> Iterator[Json]:
    old, new = before.bodies[body_id], after.bodies[body_id]
    moved = old.pose != new.pose or before.units.length != after.units.length
    if new.role is Role.ATTACHED or (not moved and old.role is new.role):
        return
    pose = {"id": body_id, **after.units.pose(new.pose)}
    if old.role is new.role is Role.ANIMATED and cause.ticks:
        seconds = cause.ticks / after.settings["tick_rate_hz"]
        new.velocity = _velocity(old, new, seconds, after.units.length)
        yield {"set_kinematic_target": {**pose, "ticks": cause.ticks}}
    elif not new.role.is_simulated or (moved and not (cause.by_animation and new.keyed)):
        yield {"teleport": pose}
        yield {"set_velocity": {"id": body_id, **_AT_REST}}
    elif old.role is not new.role:
        thrown = new.role is Role.DYNAMIC and cause.by_animation and old.velocity
        yield {"set_velocity": {"id": body_id, **(thrown or _AT_REST)}}


def _body_commands(body_id: int, before: Model, after: Model, cause: Cause) -> list[Json]:
    if body_id not in before.bodies:
        return [{"add_body": after.body_message(body_id)}]
    old, new = before.bodies[body_id], after.bodies[body_id]
    return [
        *_update("update_body", body_id, old.properties, new.properties),
        *_collider_commands(body_id, old, new),
        *_motion_commands(body_id, before, after, cause),
    ]


def _joint_commands(joint_id: int, old: Json | None, new: Json, cause: Cause) -> list[Json]:
    add = {"add_joint": {"id": joint_id, **new}}
    if old is None:
        return [add]
    if cause.by_animation:
        return _update("update_joint", joint_id, old, new)
    # It is made anew, so that editing a joint that has broken brings it back.
    return [] if _alike(old, new) else [{"remove_joint": {"id": joint_id}}, add]


def changes(before: Model, after: Model, cause: Cause) -> list[Edit]:
    """Also records in `after` how fast its animated bodies move."""
    edits = []
    if before.settings != after.settings:
        edits.append(Edit(0, [{"update_settings": after.settings}]))
    edits += [Edit(i, [{"remove_joint": {"id": i}}]) for i in before.joints.keys() - after.joints]
    edits += [Edit(i, [{"remove_body": {"id": i}}]) for i in before.bodies.keys() - after.bodies]
    # What is attached comes last, so that it finds its parent.
    for i in sorted(after.bodies, key=lambda i: after.bodies[i].role is Role.ATTACHED):
        edits.append(Edit(i, _body_commands(i, before, after, cause), {"remove_body": {"id": i}}))
    for i, joint in after.joints.items():
        commands = _joint_commands(i, before.joints.get(i), joint, cause)
        edits.append(Edit(i, commands, {"remove_joint": {"id": i}}))
    # These come last, since any other command would wake their bodies.
    new_sleepers = sorted(after.sleepers - before.bodies.keys())
    edits += [Edit(i, [{"sleep_body": {"id": i}}]) for i in new_sleepers]
    return [edit for edit in edits if edit.commands]
