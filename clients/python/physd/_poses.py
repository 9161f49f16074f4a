"""Poses as arrays, and their decoding. frame.proto describes the formats."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physd import _wire, v1

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]
Flags = NDArray[np.bool_]

# The columns of a body's row of state.
POSITION, ROTATION, LINEAR, ANGULAR = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13)
POSE_SIZE, STATE_SIZE = 7, 13

_VELOCITIES = v1.Poses.LINEAR_VELOCITIES_FIELD_NUMBER, v1.Poses.ANGULAR_VELOCITIES_FIELD_NUMBER


@dataclass(frozen=True, eq=False)
class _Bodies:
    ids: Ids
    """Of shape (n,)."""
    positions: Floats
    """Of shape (n, 3)."""

    def __len__(self) -> int:
        return len(self.ids)

    def index(self, body_id: int) -> int:
        """Returns a body's row. Raises KeyError if it has none."""
        row = int(np.searchsorted(self.ids, body_id))
        if row == len(self.ids) or self.ids[row] != body_id:
            raise KeyError(body_id)
        return row


@dataclass(frozen=True, eq=False)
class Poses(_Bodies):
    """The states of n bodies, as parallel arrays in order of id."""

    rotations: Floats
    """Of shape (n, 4): x, y, z and w."""
    sleeping: Flags
    """Of shape (n,)."""
    linear_velocities: Floats | None
    """Of shape (n, 3), if velocities were asked for."""
    angular_velocities: Floats | None
    """Likewise."""


@dataclass(frozen=True, eq=False)
class PackedPoses(_Bodies):
    """The n bodies that are not static, in order of id, in the engine's own precision."""

    rotations: NDArray[np.float32]
    """Of shape (n, 4): x, y, z and w."""
    linear_velocities: NDArray[np.float32]
    """Of shape (n, 3)."""
    angular_velocities: NDArray[np.float32]
    """Likewise."""


def decode_poses(poses: v1.Poses) -> Poses:
    """Unpacks a frame's `poses`, exact or compact."""
    ids, states, sleeping = unpack(poses)
    order = ids.argsort()
    return poses_from(ids[order], states[order], sleeping[order])


def poses_from(ids: Ids, states: Floats, sleeping: Flags) -> Poses:
    """Copies the columns of `states`, which may end before the velocities."""
    moving = states.shape[1] == STATE_SIZE
    linear, angular = (states[:, part].copy() if moving else None for part in (LINEAR, ANGULAR))
    positions, rotations = states[:, POSITION].copy(), states[:, ROTATION].copy()
    return Poses(ids, positions, rotations, sleeping, linear, angular)


def unpack(poses: v1.Poses) -> tuple[Ids, Floats, Flags]:
    """Returns ids in no set order, a row of state for each, and whether each sleeps."""
    fields = _wire.split(poses.SerializeToString())
    if compact := fields[v1.Poses.COMPACT_FIELD_NUMBER]:
        ids, columns = _unpack_compact(poses.compact, _wire.split(compact))
    else:
        ids = _wire.varints(fields[v1.Poses.IDS_FIELD_NUMBER]).view(np.int64)
        columns = [
            np.frombuffer(fields[v1.Poses.POSITIONS_FIELD_NUMBER], "<f8").reshape(-1, 3),
            np.frombuffer(fields[v1.Poses.ROTATIONS_FIELD_NUMBER], "<f4").reshape(-1, 4),
        ]
    columns += [np.frombuffer(fields[n], "<f4").reshape(-1, 3) for n in _VELOCITIES if fields[n]]
    asleep = fields[v1.Poses.SLEEPING_IDS_FIELD_NUMBER]
    sleeping = (
        np.isin(ids, _wire.varints(asleep).view(np.int64)) if asleep else np.zeros(len(ids), bool)
    )
    return ids, np.concatenate(columns, axis=1), sleeping


def _unpack_compact(
    compact: v1.CompactPoses, fields: Mapping[int, bytes]
) -> tuple[Ids, list[NDArray[Any]]]:
    ids = _wire.varints(fields[compact.ID_STEPS_FIELD_NUMBER]).view(np.int64).cumsum()
    steps = _wire.signed_varints(fields[compact.POSITION_STEPS_FIELD_NUMBER]).reshape(-1, 3)
    return ids, [steps.cumsum(axis=0) * compact.position_unit, _unpack_rotations(compact)]


def _unpack_rotations(compact: v1.CompactPoses) -> Floats:
    bits = compact.rotation_bits
    size = (3 * bits + 9) // 8
    octets = np.frombuffer(compact.rotations, np.uint8).reshape(-1, size).astype(np.int64)
    packed = (octets << 8 * np.arange(size)).sum(axis=1, keepdims=True)
    fields = (packed >> 2 + bits * np.arange(3)) & (1 << bits) - 1
    smaller = (fields / (2 ** (bits - 1) - 1) - 1) / np.sqrt(2)
    is_largest = np.arange(4) == (packed & 3)
    rotations = np.empty((len(packed), 4))
    rotations[~is_largest] = smaller.ravel()
    rotations[is_largest] = np.sqrt(np.maximum(0, 1 - np.square(smaller).sum(axis=1)))
    return rotations
