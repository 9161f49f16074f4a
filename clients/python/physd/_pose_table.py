"""Every body's latest state, and enough of the past to interpolate."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physd import v1
from physd._poses import (
    POSE_SIZE,
    ROTATION,
    STATE_SIZE,
    Flags,
    Floats,
    Ids,
    Poses,
    poses_from,
    unpack,
)

Rows = NDArray[Any]
Places = NDArray[np.intp]

_ROW = np.dtype(
    [
        ("id", np.int64),
        # The number of the frame that added it, which tells apart two bodies with one id.
        ("added_in", np.int64),
        # The last tick at which it is known to have had this state.
        ("tick", np.int64),
        ("state", np.float64, STATE_SIZE),
        ("static", np.bool_),
        ("sleeping", np.bool_),
    ],
    align=True,
)


class _Move(NamedTuple):
    """What one frame overwrote, so the cost of history follows the bodies that move."""

    tick: int
    # Each row's `tick` is when its body left that state.
    before: Rows
    # Whether the frame before had the same tick, as after an edit to a paused world.
    is_edit: bool


class PoseTable:
    def __init__(self) -> None:
        self._rows: Rows = np.empty(0, _ROW)
        self._ids: Ids = np.empty(0, np.int64)
        self._moves: deque[_Move] = deque()
        self._frames = 0
        self._tick = 0
        self._width = POSE_SIZE

    def apply(self, frame: v1.Frame, options: v1.WatchWorldsRequest, history_ticks: float) -> None:
        self._frames += 1
        self._width = STATE_SIZE if options.include_velocities else POSE_SIZE
        self._remove(frame)
        if frame.bodies or frame.HasField("poses"):
            self._move(frame, options)
        self._tick = frame.tick
        while self._moves and self._moves[0].tick <= frame.tick - history_ticks:
            self._moves.popleft()

    def at(self, tick: float | None) -> Poses:
        states, sleeping = self._rows["state"], self._rows["sleeping"].copy()
        if tick is not None:
            states = states.copy()
            for move in reversed(self._moves):
                if tick >= move.tick:
                    break
                self._undo(move, tick, states, sleeping)
        return poses_from(self._ids.copy(), states[:, : self._width], sleeping)

    def fill(self, body: v1.Body) -> None:
        """Gives a body that the table has its latest pose and, if they are sent, velocities."""
        row = self._rows[self._ids.searchsorted(body.id)]
        state = row["state"].tolist()
        body.sleeping = bool(row["sleeping"])
        body.position.x, body.position.y, body.position.z = state[:3]
        body.rotation.x, body.rotation.y, body.rotation.z, body.rotation.w = state[ROTATION]
        if self._width == STATE_SIZE:
            linear, angular = body.linear_velocity, body.angular_velocity
            linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = state[POSE_SIZE:]

    def _set_rows(self, rows: Rows) -> None:
        self._rows, self._ids = rows, rows["id"].copy()

    def _remove(self, frame: v1.Frame) -> None:
        if frame.whole:
            self._set_rows(np.empty(0, _ROW))
            self._moves.clear()
        if frame.removed_bodies or frame.left_bodies:
            gone = [*frame.removed_bodies, *frame.left_bodies]
            self._set_rows(self._rows[~np.isin(self._ids, gone)])

    def _move(self, frame: v1.Frame, options: v1.WatchWorldsRequest) -> None:
        ids, states, sleeping = unpack(frame.poses)
        places, found = self._find(ids)
        if frame.bodies:
            described = self._rows_of(frame.bodies, frame.tick)
            self._remember(np.union1d(places, self._find(described["id"])[0]), frame, options)
            self._put_bodies(described)
            places, found = self._find(ids)
        else:
            self._remember(places, frame, options)
        if len(places) < len(ids):
            states, sleeping = states[found], sleeping[found]
        self._rows["state"][places, : states.shape[1]] = states
        self._rows["sleeping"][places] = sleeping
        self._rows["tick"][places] = frame.tick

    def _remember(self, places: Places, frame: v1.Frame, options: v1.WatchWorldsRequest) -> None:
        if not len(places):
            return
        before = self._rows.take(places)
        before["tick"] = self._starts_of_moves(before, frame.tick, options)
        if frame.teleported_bodies or frame.entered_bodies:
            jumped = np.isin(before["id"], [*frame.teleported_bodies, *frame.entered_bodies])
            before["tick"][jumped] = frame.tick
        is_edit = frame.tick == self._tick
        if (
            is_edit
            and self._moves
            and self._moves[-1].is_edit
            and self._moves[-1].tick == frame.tick
        ):
            # A paused world may have any number of edits, of which only the first state matters.
            both = np.concatenate([self._moves.pop().before, before])
            before = both[np.unique(both["id"], return_index=True)[1]]
        self._moves.append(_Move(frame.tick, before, is_edit))

    def _starts_of_moves(self, before: Rows, tick: int, options: v1.WatchWorldsRequest) -> Any:
        start = self._tick
        # An idle world sends no frames, so what wakes has not been moving since the last one.
        earliest = tick - (options.every or 1)
        if start < earliest and (self._rows["sleeping"] | self._rows["static"]).all():
            start = earliest
        if not options.HasField("byte_budget"):
            return start
        # A body that was awake has been on its way for as long as its pose was put off.
        return np.where(before["sleeping"] | before["static"], start, before["tick"])

    def _undo(self, move: _Move, tick: float, states: Floats, sleeping: Flags) -> None:
        """Takes the bodies of a move back to `tick`, or to its start if that is later."""
        places, found = self._find(move.before["id"])
        before = move.before[found]
        same = self._rows["added_in"][places] == before["added_in"]
        places, before = places[same], before[same]
        # A jump takes no time, and so is undone whole.
        behind = min(move.tick - tick, 2.0**63)
        share = (behind / np.maximum(behind, move.tick - before["tick"]))[:, np.newaxis]
        later, earlier = states[places], before["state"]
        mixed = (1 - share) * later + share * earlier
        mixed[:, ROTATION] = _slerp(later[:, ROTATION], earlier[:, ROTATION], share)
        states[places] = mixed
        sleeping[places] = before["sleeping"] & (sleeping[places] | (share[:, 0] == 1))

    def _find(self, ids: Ids) -> tuple[Places, Flags]:
        """Returns the rows of the ids that are known, and which those are."""
        if not len(self._ids):
            return np.empty(0, np.intp), np.zeros(len(ids), np.bool_)
        places = self._ids.searchsorted(ids)
        found = self._ids.take(places, mode="clip") == ids
        return places[found], found

    def _rows_of(self, bodies: Iterable[v1.Body], tick: int) -> Rows:
        rows = [
            (b.id, self._frames, tick, _state_of(b), b.type == v1.BODY_TYPE_STATIC, b.sleeping)
            for b in sorted(bodies, key=lambda body: body.id)
        ]
        return np.array(rows, _ROW)

    def _put_bodies(self, described: Rows) -> None:
        places, found = self._find(described["id"])
        described["added_in"][found] = self._rows["added_in"][places]
        self._rows[places] = described[found]
        if len(added := described[~found]):
            self._set_rows(np.insert(self._rows, self._ids.searchsorted(added["id"]), added))


def _state_of(body: v1.Body) -> tuple[float, ...]:
    rotation = (*_xyz(body.rotation), body.rotation.w if body.HasField("rotation") else 1)
    velocities = (*_xyz(body.linear_velocity), *_xyz(body.angular_velocity))
    return (*_xyz(body.position), *rotation, *velocities)


def _xyz(vector: v1.Vector3 | v1.Quaternion) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _slerp(start: Floats, end: Floats, share: Floats) -> Floats:
    """Turns evenly, the shorter way (Shoemake 1985). With sinc, a zero angle needs no care."""
    cosine = (start * end).sum(axis=1, keepdims=True)
    turns = np.arccos(np.minimum(np.abs(cosine), 1)) / np.pi
    mixed = (1 - share) * np.sinc((1 - share) * turns) * start
    mixed += np.copysign(share * np.sinc(share * turns), cosine) * end
    unit: Floats = mixed / np.linalg.norm(mixed, axis=1, keepdims=True)
    return unit
