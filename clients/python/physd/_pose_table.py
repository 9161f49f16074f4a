"""Every body's latest state, and enough of the past to interpolate."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physd import v1
from physd._poses import Floats, Poses, decode_poses

Rows = NDArray[Any]

_ROW = np.dtype(
    [
        ("id", np.int64),
        # The number of the frame that added it, which tells apart two bodies with one id.
        ("added_in", np.int64),
        ("static", np.bool_),
        ("sleeping", np.bool_),
        ("position", np.float64, 3),
        ("rotation", np.float64, 4),
        ("linear", np.float64, 3),
        ("angular", np.float64, 3),
    ]
)


class _Move(NamedTuple):
    """What one frame overwrote, so the cost of history follows the bodies that move."""

    from_tick: int
    to_tick: int
    before: Rows


class PoseTable:
    def __init__(self, every: int, with_velocities: bool) -> None:
        self._every = every
        self._with_velocities = with_velocities
        self._rows: Rows = np.empty(0, _ROW)
        self._moves: deque[_Move] = deque()
        self._frames = 0
        self._tick = 0

    def apply(self, frame: v1.Frame, history_ticks: float) -> None:
        self._frames += 1
        if frame.whole:
            self._rows = np.empty(0, _ROW)
            self._moves.clear()
        if gone := [*frame.removed_bodies, *frame.left_bodies]:
            self._rows = self._rows[~np.isin(self._rows["id"], gone)]
        described, poses = self._rows_of(frame.bodies), decode_poses(frame.poses)
        before = self._rows[self._find(np.union1d(described["id"], poses.ids))[0]]
        if len(before):
            self._moves.append(_Move(self._start_of_move(frame.tick), frame.tick, before))
        self._put_bodies(described)
        self._put_poses(poses)
        self._tick = frame.tick
        self._forget(frame.tick - history_ticks)

    def at(self, tick: float | None) -> Poses:
        rows = self._rows.copy()
        for move in reversed(self._moves):
            if tick is None or tick >= move.to_tick:
                break
            span = move.to_tick - move.from_tick
            self._undo(rows, move.before, min(1, (move.to_tick - tick) / span) if span else 1)
        linear, angular = (
            rows[name].copy() if self._with_velocities else None for name in ("linear", "angular")
        )
        ids, positions, rotations, sleeping = (
            rows[name].copy() for name in ("id", "position", "rotation", "sleeping")
        )
        return Poses(ids, positions, rotations, sleeping, linear, angular)

    def _start_of_move(self, tick: int) -> int:
        # An idle world sends no frames, so what wakes has not been moving since the last one.
        idle = (self._rows["sleeping"] | self._rows["static"]).all()
        return max(self._tick, tick - self._every) if idle else self._tick

    def _forget(self, tick: float) -> None:
        # Edits to a paused world all have one tick, and only the oldest state matters.
        moves = self._moves
        if len(moves) > 1 and moves[-2].from_tick == moves[-1].to_tick:
            newer, older = moves.pop(), moves.pop()
            both = np.concatenate([older.before, newer.before])
            moves.append(older._replace(before=both[np.unique(both["id"], return_index=True)[1]]))
        while moves and moves[0].to_tick <= tick:
            moves.popleft()

    def _undo(self, rows: Rows, before: Rows, share: float) -> None:
        """Takes `rows` that share of the way back to `before`."""
        indices, found = self._find(before["id"])
        same = rows["added_in"][indices] == before["added_in"][found]
        indices, before = indices[same], before[found][same]
        for name in ("position", "linear", "angular"):
            rows[name][indices] = (1 - share) * rows[name][indices] + share * before[name]
        rows["rotation"][indices] = _slerp(rows["rotation"][indices], before["rotation"], share)
        rows["sleeping"][indices] &= before["sleeping"]

    def _find(self, ids: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Returns the rows of the ids that are known, and which those are."""
        known = self._rows["id"]
        indices = np.searchsorted(known, ids)
        found = indices < len(known)
        found[found] = known[indices[found]] == ids[found]
        return indices[found], found

    def _rows_of(self, bodies: Iterable[v1.Body]) -> Rows:
        rows = [
            (
                body.id,
                self._frames,
                body.type == v1.BODY_TYPE_STATIC,
                body.sleeping,
                _xyz(body.position),
                (*_xyz(body.rotation), body.rotation.w if body.HasField("rotation") else 1),
                _xyz(body.linear_velocity),
                _xyz(body.angular_velocity),
            )
            for body in sorted(bodies, key=lambda body: body.id)
        ]
        return np.array(rows, _ROW)

    def _put_bodies(self, described: Rows) -> None:
        indices, found = self._find(described["id"])
        described["added_in"][found] = self._rows["added_in"][indices]
        self._rows[indices] = described[found]
        if len(added := described[~found]):
            places = np.searchsorted(self._rows["id"], added["id"])
            self._rows = np.insert(self._rows, places, added)

    def _put_poses(self, poses: Poses) -> None:
        indices, found = self._find(poses.ids)
        columns: dict[str, NDArray[Any] | None] = {
            "position": poses.positions,
            "rotation": poses.rotations,
            "sleeping": poses.sleeping,
            "linear": poses.linear_velocities,
            "angular": poses.angular_velocities,
        }
        for name, values in columns.items():
            if values is not None:
                self._rows[name][indices] = values[found]


def _xyz(vector: v1.Vector3 | v1.Quaternion) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _slerp(start: Floats, end: Floats, share: float) -> Floats:
    """Turns evenly, the shorter way (Shoemake 1985). With sinc, a zero angle needs no care."""
    cosine = (start * end).sum(axis=1, keepdims=True)
    turns = np.arccos(np.minimum(np.abs(cosine), 1)) / np.pi
    mixed = (1 - share) * np.sinc((1 - share) * turns) * start
    mixed += np.copysign(share * np.sinc(share * turns), cosine) * end
    unit: Floats = mixed / np.linalg.norm(mixed, axis=1, keepdims=True)
    return unit
