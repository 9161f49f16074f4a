"""Commands for many bodies or joints at once, from arrays. The protos say what each field means.

An array has a row for each of `ids`, or is one number or row for all of them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physd import _wire, v1
from physd._errors import invalid_field

# The numbers in a row, for the fields that have more than one.
_WIDTHS = {"rotations": 4, "targets": 4} | dict.fromkeys(
    ("positions", "velocities", "forces", "torques", "points", "target_spins"), 3
)


def drive_vehicles(
    ids: ArrayLike,
    *,
    throttles: ArrayLike | None = None,
    steers: ArrayLike | None = None,
    brakes: ArrayLike | None = None,
    handbrakes: ArrayLike | None = None,
    gears: ArrayLike | None = None,
    ticks: int = 0,
) -> v1.Command:
    """Tells vehicles what to do, for `ticks` steps or until the next input."""
    command = v1.Command(drive_vehicles=v1.DriveVehicles(ticks=ticks))
    pedals = {"throttles": throttles, "brakes": brakes, "handbrakes": handbrakes}
    return _fill(command, ids, pedals | {"steers": steers, "gears": gears})


def move_characters(
    ids: ArrayLike,
    *,
    velocities: ArrayLike | None = None,
    jump_speeds: ArrayLike | None = None,
    crouches: ArrayLike | None = None,
    rotations: ArrayLike | None = None,
    numbers: ArrayLike | None = None,
    ticks: int = 0,
) -> v1.Command:
    """Tells characters what to do, for `ticks` steps or until the next input."""
    command = v1.Command(move_characters=v1.MoveCharacters(ticks=ticks))
    motion = {"velocities": velocities, "jump_speeds": jump_speeds, "rotations": rotations}
    return _fill(command, ids, motion | {"crouches": crouches, "numbers": numbers})


def apply_forces(
    ids: ArrayLike,
    *,
    forces: ArrayLike | None = None,
    torques: ArrayLike | None = None,
    points: ArrayLike | None = None,
    local: bool = False,
) -> v1.Command:
    """Pushes bodies for one step."""
    command = v1.Command(apply_forces=v1.ApplyForces(local=local))
    return _fill(command, ids, {"forces": forces, "torques": torques, "points": points})


def set_kinematic_targets(
    ids: ArrayLike,
    *,
    positions: ArrayLike | None = None,
    rotations: ArrayLike | None = None,
    ticks: int = 1,
) -> v1.Command:
    """Moves kinematic bodies evenly, over `ticks` steps."""
    command = v1.Command(set_kinematic_targets=v1.SetKinematicTargets(ticks=ticks))
    return _fill(command, ids, {"positions": positions, "rotations": rotations})


def drive_joints(
    ids: ArrayLike,
    *,
    targets: ArrayLike | None = None,
    target_spins: ArrayLike | None = None,
    strengths: ArrayLike | None = None,
) -> v1.Command:
    """Drives joints towards a pose."""
    command = v1.Command(drive_joints=v1.DriveJoints())
    arrays = {"targets": targets, "target_spins": target_spins, "strengths": strengths}
    return _fill(command, ids, arrays)


def _fill(
    command: v1.Command, ids: ArrayLike, arrays: Mapping[str, ArrayLike | None]
) -> v1.Command:
    [(kind, message)] = command.ListFields()
    count = np.size(ids)
    for name, values in {"ids": np.ravel(ids), **arrays}.items():
        if values is None or not count:
            continue
        shape = (count, _WIDTHS[name]) if name in _WIDTHS else (count,)
        try:
            rows = np.asarray(values)
            _put(message, name, rows if rows.shape == shape else np.broadcast_to(rows, shape))
        except (TypeError, ValueError) as error:
            problem = f"must be numbers that fit the shape {shape}: {error}"
            raise invalid_field(f"{kind.name}.{name}", problem) from None
    return command


def _put(message: Any, name: str, rows: NDArray[Any]) -> None:
    field = message.DESCRIPTOR.fields_by_name[name]
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        data = rows.astype("<f4" if field.type == field.TYPE_FLOAT else "<f8").tobytes()
        message.MergeFromString(_wire.delimited(field.number, data))
    else:
        getattr(message, name).extend(rows.tolist())
