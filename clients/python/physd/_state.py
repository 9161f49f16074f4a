"""A local copy of a world, kept from its frames as frame.proto describes."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

from physd import v1
from physd._collisions import CollisionTracker
from physd._feed import Arrival
from physd._height_fields import edit_height_fields
from physd._messages import detach
from physd._pose_table import PoseTable
from physd._poses import Poses

Key = TypeVar("Key")
Value = TypeVar("Value")

# How far back `poses` can look.
_HISTORY_SECONDS = 1.0
# The clocks are compared over this many frames, of which the quickest to arrive counts.
_CLOCK_SAMPLES = 120


class _Bodies(Mapping[int, v1.Body]):
    """Puts a body together only when it is asked for, so that a frame does no work for each."""

    def __init__(self, table: PoseTable, states: dict[str, dict[int, Any]]) -> None:
        self.described: dict[int, v1.Body] = {}
        self._table = table
        self._states = states

    def __len__(self) -> int:
        return len(self.described)

    def __iter__(self) -> Iterator[int]:
        return iter(self.described)

    def __contains__(self, body_id: object) -> bool:
        return body_id in self.described

    def __getitem__(self, body_id: int) -> v1.Body:
        body: Any = detach(self.described[body_id])
        self._table.fill(body)
        for field, states in self._states.items():
            if body_id in states:
                getattr(body, field).CopyFrom(states[body_id])
            else:
                body.ClearField(field)
        return cast(v1.Body, body)


class WorldState:
    def __init__(self, touching: Iterable[v1.Contact]) -> None:
        self.tick = 0
        self.epoch = 0
        self.sequence = 0
        self.paused = False
        self.overrunning = False
        self.stop_reason = ""
        self.deleted = False
        self.settings = v1.WorldSettings()
        self.shapes: dict[str, v1.Shape] = {}
        self.colliders: dict[int, v1.Collider] = {}
        self.joints: dict[int, v1.Joint] = {}
        self.characters: dict[int, v1.CharacterState] = {}
        self.vehicles: dict[int, v1.VehicleState] = {}
        self.attachments: dict[int, v1.AttachmentState] = {}
        self.forces: dict[int, v1.ForcesState] = {}
        """Of the bodies that have a force in a slot."""
        self.submersions: dict[int, v1.Submersion] = {}
        """Of the bodies that are in water."""
        self.query_results: list[v1.QueryResult] = []
        """The last frame's answers to the standing queries."""
        self._states: dict[str, dict[int, Any]] = {
            "character_state": self.characters,
            "vehicle_state": self.vehicles,
            "attachment_state": self.attachments,
            "forces_state": self.forces,
            "submersion": self.submersions,
        }
        self._table = PoseTable()
        self._bodies = _Bodies(self._table, self._states)
        self._collisions = CollisionTracker(touching)
        self._server_time = 0.0
        self._clock_offsets: deque[float] = deque(maxlen=_CLOCK_SAMPLES)

    @property
    def bodies(self) -> Mapping[int, v1.Body]:
        """Gives a copy of each, with its latest pose and states. For many, `poses` is quicker."""
        return self._bodies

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
        self._take_header(frame, arrival.time)
        self._collisions.reconcile(frame, arrival.options)
        edit_height_fields(frame.height_field_edits, self.colliders, self.shapes)
        self._remove(frame)
        self._put(frame)
        self._put_states(frame)
        self._table.apply(frame, arrival.options, _HISTORY_SECONDS * self.settings.tick_rate_hz)
        return frame

    def _take_header(self, frame: v1.Frame, arrival_time: float) -> None:
        if frame.whole:
            self._clock_offsets.clear()
        self._clock_offsets.append(arrival_time - frame.server_time)
        self._server_time = frame.server_time
        self.tick, self.epoch, self.sequence = frame.tick, frame.epoch, frame.sequence
        self.paused, self.deleted = frame.paused, frame.deleted
        self.overrunning, self.stop_reason = frame.overrunning, frame.stop_reason
        self.query_results = [detach(result) for result in frame.query_results]

    def _remove(self, frame: v1.Frame) -> None:
        by_body: list[dict[Any, Any]] = [self._bodies.described, *self._states.values()]
        if frame.whole:
            tables: list[dict[Any, Any]] = [self.shapes, self.colliders, self.joints, *by_body]
            for table in tables:
                table.clear()
        bodies = [*frame.removed_bodies, *frame.left_bodies]
        for states in by_body:
            _discard(states, bodies)
        _discard(self.shapes, frame.removed_shapes)
        _discard(self.colliders, frame.removed_colliders)
        _discard(self.joints, frame.removed_joints)

    def _put(self, frame: v1.Frame) -> None:
        if frame.HasField("settings"):
            self.settings = detach(frame.settings)
        self.shapes.update((name, detach(shape)) for name, shape in frame.shapes.items())
        self.colliders.update((collider.id, detach(collider)) for collider in frame.colliders)
        self.joints.update((joint.id, detach(joint)) for joint in frame.joints)
        for body in map(detach, frame.bodies):
            self._bodies.described[body.id] = body
            _keep(self.characters, body.id, body.character_state, body.HasField("character"))
            _keep(self.vehicles, body.id, body.vehicle_state, body.HasField("vehicle"))
            _keep(self.attachments, body.id, body.attachment_state, body.HasField("attachment"))
            _keep(self.forces, body.id, body.forces_state, bool(body.forces_state.slots))
            _keep(self.submersions, body.id, body.submersion, body.submersion.water != 0)

    def _put_states(self, frame: v1.Frame) -> None:
        self.characters.update((state.id, detach(state)) for state in frame.characters)
        self.vehicles.update((state.id, detach(state)) for state in frame.vehicles)
        self.attachments.update((state.id, detach(state)) for state in frame.attachments)
        for forces in frame.forces:
            if (body := self._bodies.described.get(forces.id)) is not None:
                body.force.CopyFrom(forces.body_force)
                body.torque.CopyFrom(forces.body_torque)
            slots = v1.ForcesState(id=forces.id, slots=forces.slots)
            _keep(self.forces, forces.id, slots, bool(forces.slots))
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
