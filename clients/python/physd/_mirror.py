"""A local copy of a world, kept from its stream as frame.proto describes."""

import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeVar

from physd import v1
from physd._collisions import CollisionTracker
from physd._errors import DeadlineExceededError
from physd._height_fields import edit_height_fields
from physd._messages import detach
from physd._pose_table import PoseTable
from physd._poses import Poses
from physd._stream import Arrival, FrameStream

Key = TypeVar("Key")
Value = TypeVar("Value")

# How far back `poses` can look.
_HISTORY_SECONDS = 1.0
# The clocks are compared over this many frames, of which the quickest to arrive counts.
_CLOCK_SAMPLES = 120


class Mirror:
    """A copy of a world, from `World.mirror`.

    It changes only as you take frames: by iterating, or with `next` or `poll`. Only `close` may be
    called from a second thread. Every collision that starts in those frames ends exactly once: a
    whole frame's `events` lead from the pairs known so far to those now touching, and its `whole`
    tells whether events were lost in between.
    """

    def __init__(self, stream: FrameStream) -> None:
        self.tick = 0
        self.epoch = 0
        self.paused = False
        self.deleted = False
        self.settings = v1.WorldSettings()
        self.shapes: dict[str, v1.Shape] = {}
        self.bodies: dict[int, v1.Body] = {}
        """Each as it was last added or changed. `poses` tells where it is now."""
        self.colliders: dict[int, v1.Collider] = {}
        self.joints: dict[int, v1.Joint] = {}
        self.characters: dict[int, v1.CharacterState] = {}
        self.vehicles: dict[int, v1.VehicleState] = {}
        self.attachments: dict[int, v1.AttachmentState] = {}
        self.forces: dict[int, v1.ForcesState] = {}
        """Of the bodies that have a lasting force."""
        self.submersions: dict[int, v1.Submersion] = {}
        """Of the bodies that are in water."""
        self._stream = stream
        self._collisions = CollisionTracker()
        self._table = PoseTable(stream.request.every, stream.request.include_velocities)
        self._server_time = 0.0
        self._clock_offsets: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._first: v1.Frame | None = None
        self._close = weakref.finalize(self, stream.close)
        try:
            self._first = self.next(stream.connection.timeout)
        except TimeoutError as error:
            self.close()
            raise DeadlineExceededError(str(error)) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[v1.Frame]:
        while (frame := self.next()) is not None:
            yield frame

    def close(self) -> None:
        """Stops watching. What it holds stays readable."""
        self._close()

    def next(self, timeout: float | None = None) -> v1.Frame | None:
        """Waits for a frame, takes it in and returns it. The first is the whole world.

        Returns None once the world is deleted or the mirror closed. Raises TimeoutError if
        `timeout` seconds pass, and a `physd.Error` if the stream cannot be resumed.
        """
        if self._first is not None:
            first, self._first = self._first, None
            return first
        arrival = self._stream.take(timeout)
        return None if arrival is None else self._apply(arrival)

    def poll(self) -> list[v1.Frame]:
        """Takes in and returns the frames that have arrived, without waiting."""
        # Counting first keeps a fast world from holding the caller here.
        count = max(1, self._stream.waiting() + (self._first is not None))
        try:
            return [frame for _ in range(count) if (frame := self.next(0)) is not None]
        except TimeoutError:
            return []

    @property
    def contacts(self) -> list[v1.Contact]:
        """The pairs that touch, each as it started."""
        return list(self._collisions.touching.values())

    def poses(self, at_tick: float | None = None) -> Poses:
        """Returns a copy of every body's state, now or at a tick such as 41.5 in the last second.

        It never extrapolates: a tick outside what it holds gives the nearest state.
        """
        return self._table.at(at_tick)

    def render_tick(self, delay: float = 0.05) -> float:
        """Returns the tick to draw now, for `poses` and for a query's `at_tick`.

        It runs evenly, `delay` seconds behind the frames. Allow for two frames and jitter.
        """
        if self.paused or not self._clock_offsets:
            return self.tick
        ahead = time.monotonic() - min(self._clock_offsets) - self._server_time - delay
        return max(0, self.tick + min(0, ahead * self.settings.tick_rate_hz))

    def _apply(self, arrival: Arrival) -> v1.Frame:
        frame = arrival.frame
        if frame.deleted and not frame.tick:
            # It went while the stream was broken, so the daemon no longer knows these.
            frame.tick, frame.paused = self.tick, self.paused
        if frame.whole:
            self._clock_offsets.clear()
        self._clock_offsets.append(arrival.time - frame.server_time)
        self._server_time = frame.server_time
        self.tick, self.epoch = frame.tick, frame.epoch
        self.paused, self.deleted = frame.paused, frame.deleted
        self._collisions.reconcile(frame)
        edit_height_fields(frame.height_field_edits, self.colliders, self.shapes)
        self._remove(frame)
        self._put(frame)
        self._put_states(frame)
        self._table.apply(frame, _HISTORY_SECONDS * self.settings.tick_rate_hz)
        return frame

    def _state_tables(self) -> tuple[dict[int, Any], ...]:
        return self.characters, self.vehicles, self.attachments, self.forces, self.submersions

    def _remove(self, frame: v1.Frame) -> None:
        if frame.whole:
            for table in (self.shapes, self.bodies, self.colliders, self.joints):
                table.clear()
            for states in self._state_tables():
                states.clear()
        bodies = [*frame.removed_bodies, *frame.left_bodies]
        _discard(self.shapes, frame.removed_shapes)
        _discard(self.bodies, bodies)
        for states in self._state_tables():
            _discard(states, bodies)
        _discard(self.colliders, frame.removed_colliders)
        _discard(self.joints, frame.removed_joints)

    def _put(self, frame: v1.Frame) -> None:
        if frame.HasField("settings"):
            self.settings = detach(frame.settings)
        self.shapes.update((name, detach(shape)) for name, shape in frame.shapes.items())
        self.colliders.update((collider.id, detach(collider)) for collider in frame.colliders)
        self.joints.update((joint.id, detach(joint)) for joint in frame.joints)
        for body in map(detach, frame.bodies):
            self.bodies[body.id] = body
            _keep(self.characters, body.id, body.character_state, body.HasField("character"))
            _keep(self.vehicles, body.id, body.vehicle_state, body.HasField("vehicle"))
            _keep(self.attachments, body.id, body.attachment_state, body.HasField("attachment"))
            _keep(self.forces, body.id, body.forces_state, bool(body.forces_state.slots))
            _keep(self.submersions, body.id, body.submersion, body.submersion.water != 0)

    def _put_states(self, frame: v1.Frame) -> None:
        self.characters.update((state.id, detach(state)) for state in frame.characters)
        self.vehicles.update((state.id, detach(state)) for state in frame.vehicles)
        self.attachments.update((state.id, detach(state)) for state in frame.attachments)
        for forces in map(detach, frame.forces):
            _keep(self.forces, forces.id, forces, bool(forces.slots))
        for submersion in map(detach, frame.submersions):
            _keep(self.submersions, submersion.id, submersion, submersion.water != 0)


def _keep(table: dict[Key, Value], key: Key, value: Value, present: bool) -> None:
    if present:
        table[key] = value
    else:
        table.pop(key, None)


def _discard(table: dict[Key, Value], keys: Iterable[Key]) -> None:
    for key in keys:
        table.pop(key, None)
