"""Poses as arrays, and their decoding. frame.proto describes the formats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physd import v1

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Poses:
    """The states of n bodies, as parallel arrays in order of id."""

    ids: Ids
    """Of shape (n,)."""
    positions: Floats
    """Of shape (n, 3)."""
    rotations: Floats
    """Of shape (n, 4): x, y, z and w."""
    sleeping: NDArray[np.bool_]
    """Of shape (n,)."""
    linear_velocities: Floats | None
    """Of shape (n, 3), if velocities were asked for."""
    angular_velocities: Floats | None
    """Likewise."""

    def __len__(self) -> int:
        return len(self.ids)

    def index(self, body_id: int) -> int:
        """Returns a body's row. Raises KeyError if it has none."""
        row = int(np.searchsorted(self.ids, body_id))
        if row == len(self.ids) or self.ids[row] != body_id:
            raise KeyError(body_id)
        return row


def decode_poses(poses: v1.Poses) -> Poses:
    """Unpacks a frame's `poses`, exact or compact."""
    if poses.HasField("compact"):
        compact = poses.compact
        ids = _array(compact.id_steps, np.int64).cumsum()
        steps = _array(compact.position_steps, np.int64).reshape(-1, 3)
        positions = steps.cumsum(axis=0) * compact.position_unit
        rotations = _unpack_rotations(compact)
    else:
        ids = _array(poses.ids, np.int64)
        positions = _array(poses.positions, np.float64).reshape(-1, 3)
        rotations = _array(poses.rotations, np.float64).reshape(-1, 4)
    order = ids.argsort()
    linear, angular = (
        _array(numbers, np.float64).reshape(-1, 3)[order] if numbers else None
        for numbers in (poses.linear_velocities, poses.angular_velocities)
    )
    sleeping = np.isin(ids[order], _array(poses.sleeping_ids, np.int64))
    return Poses(ids[order], positions[order], rotations[order], sleeping, linear, angular)


def _array(numbers: Sequence[float], dtype: type[np.generic]) -> NDArray[Any]:
    return np.fromiter(numbers, dtype, len(numbers))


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
