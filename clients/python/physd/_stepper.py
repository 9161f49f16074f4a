"""Steps many paused worlds with one call for each shard, from arrays and to arrays."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from physd import v1
from physd._calls import Caller, Operation, operation
from physd._channel import Channel
from physd._endpoint import shard_of
from physd._errors import Error, from_status, invalid_field
from physd._messages import Fields, build, build_all
from physd._poses import Floats, Ids
from physd._world import Handle, handle_of

_Request = v1.StepWorldsRequest
# A world's place, or the whole message.
Reset = int | np.integer[Any] | v1.Reset | Fields


class WorldStates:
    """Read-only arrays with a row for each world. What a world lacks is NaN."""

    def __init__(self, response: v1.StepWorldsResponse, worlds: int) -> None:
        self._response = response
        self._worlds = worlds

    @property
    def poses(self) -> Floats:
        """Of shape (worlds, bodies, 7): x, y, z of the origin and x, y, z, w of the rotation."""
        return self._rows(self._response.poses, 7)

    @property
    def velocities(self) -> Floats:
        """Of shape (worlds, bodies, 6): linear, then angular."""
        return self._rows(self._response.velocities, 6)

    @property
    def joint_states(self) -> Floats:
        """Of shape (worlds, joints, 12): position, angles, linear and angular velocity."""
        return self._rows(self._response.joint_states, 12)

    @property
    def ticks(self) -> Ids:
        """Of shape (worlds,): the steps that each has taken."""
        return np.fromiter(self._response.ticks, np.int64, self._worlds)

    @property
    def failures(self) -> dict[int, Error]:
        """By the place of each world that failed."""
        return {f.index: from_status(f.code, f.message, f.error) for f in self._response.failures}

    def _rows(self, data: bytes, width: int) -> Floats:
        columns = len(data) // (8 * width * self._worlds)
        return np.frombuffer(data, "<f8").reshape(self._worlds, columns, width)


class _Part:
    """The worlds of one shard. What is the same in every call is encoded only once."""

    def __init__(self, plan: v1.StepWorldsRequest, worlds: list[Handle], rows: list[int]) -> None:
        self.rows = rows
        self._worlds = [worlds[row] for row in rows]
        self._places = {row: place for place, row in enumerate(rows)}
        self.shard = shard_of(self._worlds[0].name)
        names = _Request(worlds=[world.name for world in self._worlds])
        self._constant = plan.SerializeToString() + names.SerializeToString()
        self._settings: tuple[int, list[int]] | None = None
        self._encoded_settings = b""

    def encode(self, ticks: int, values: Floats, resets: list[v1.Reset]) -> bytes:
        """Returns its request. The values and resets are those of all the worlds."""
        own_values = values if len(self.rows) == len(values) else values[self.rows]
        own = _Request(values=own_values.tobytes())
        own.resets.extend(reset for reset in resets if reset.index in self._places)
        for reset in own.resets:
            reset.index = self._places[reset.index]
        return self._constant + self._encode_settings(ticks) + own.SerializeToString()

    def _encode_settings(self, ticks: int) -> bytes:
        fences = [world.fence for world in self._worlds]
        if (ticks, fences) != self._settings:
            request = _Request(ticks=ticks, fences=fences if any(fences) else ())
            self._settings, self._encoded_settings = (ticks, fences), request.SerializeToString()
        return self._encoded_settings


class StepperCalls:
    """From `Client.stepper`."""

    def __init__(
        self,
        channel: Channel,
        worlds: Iterable[Handle | str],
        actions: Iterable[v1.Action | Fields],
        bodies: Iterable[int],
        joints: Iterable[int],
    ) -> None:
        self._channel = channel
        self._worlds = [handle_of(world) for world in worlds]
        if not self._worlds:
            raise invalid_field("worlds", "must have at least one")
        plan = _Request(actions=build_all(v1.Action, actions, "actions"))
        plan.bodies.extend(bodies)
        plan.joints.extend(joints)
        rows: dict[int | None, list[int]] = {}
        for row, world in enumerate(self._worlds):
            rows.setdefault(shard_of(world.name), []).append(row)
        self._parts = [_Part(plan, self._worlds, own) for own in rows.values()]
        self._shape = len(self._worlds), sum(len(action.fields) for action in plan.actions)
        self.states: WorldStates | None = None
        """Of the last step. If some worlds failed, it has the others' states too."""

    @operation
    def step(
        self,
        values: ArrayLike = (),
        *,
        ticks: int = 1,
        resets: Iterable[Reset] = (),
        timeout: float | None = None,
    ) -> Operation[WorldStates]:
        """Gives each world its row of `values` for the actions' fields, and steps it.

        A world in `resets`, by its place or as a `Reset`, goes back instead. If any world fails
        this raises the first one's error, though the others have been stepped.
        """
        numbers = self._check_values(values)
        built = [self._check_reset(f"resets[{i}]", reset) for i, reset in enumerate(resets)]
        self.states = None
        caller = Caller(self._channel.endpoint, timeout)
        outcomes: list[v1.StepWorldsResponse | Error] = []
        for part in self._parts:
            data = part.encode(ticks, numbers, built)
            try:
                outcomes.append((yield from caller.call(v1.StepWorldsResponse, data, part.shard)))
            except Error as error:
                outcomes.append(error)
        response = _join(self._parts, outcomes)
        self.states = states = WorldStates(response, len(self._worlds))
        if response.failures:
            first = response.failures[0].index
            raise states.failures[first].prefixed(self._worlds[first].name)
        return states

    def _check_values(self, values: ArrayLike) -> Floats:
        numbers = np.asarray(values, "<f8")
        if numbers.shape not in (self._shape, (self._shape[0] * self._shape[1],)):
            raise invalid_field("values", f"must have the shape {self._shape}, not {numbers.shape}")
        return numbers.reshape(self._shape)

    def _check_reset(self, path: str, reset: Reset) -> v1.Reset:
        if isinstance(reset, bool | np.bool_):
            raise invalid_field(path, "must be a world's place, and not a mask's flag")
        if isinstance(reset, int | np.integer):
            reset = v1.Reset(index=int(reset))
        built = build(v1.Reset, reset, path)
        if built.index >= len(self._worlds):
            raise invalid_field(f"{path}.index", f"must be below {len(self._worlds)}")
        return built


def _join(
    parts: list[_Part], outcomes: list[v1.StepWorldsResponse | Error]
) -> v1.StepWorldsResponse:
    """Puts the shards' rows and failures in the order of the worlds. Raises if no call worked."""
    answered = [(p.rows, o) for p, o in zip(parts, outcomes) if not isinstance(o, Error)]
    if not answered:
        raise next(outcome for outcome in outcomes if isinstance(outcome, Error))
    if len(parts) == 1:
        return answered[0][1]
    count = sum(len(part.rows) for part in parts)
    joined = v1.StepWorldsResponse(ticks=[0] * count)
    for name in ("poses", "velocities", "joint_states"):
        blocks = [(rows, getattr(response, name)) for rows, response in answered]
        setattr(joined, name, _join_rows(blocks, count))
    for rows, response in answered:
        for row, tick in zip(rows, response.ticks):
            joined.ticks[row] = tick
    failures = itertools.chain.from_iterable(map(_failures_of, parts, outcomes))
    joined.failures.extend(sorted(failures, key=lambda failure: failure.index))
    return joined


def _join_rows(blocks: list[tuple[list[int], bytes]], count: int) -> bytes:
    width = len(blocks[0][1]) // (8 * len(blocks[0][0]))
    numbers = np.full((count, width), np.nan, "<f8")
    for rows, data in blocks:
        numbers[rows] = np.frombuffer(data, "<f8").reshape(len(rows), width)
    return numbers.tobytes()


def _failures_of(part: _Part, outcome: v1.StepWorldsResponse | Error) -> list[v1.WorldFailure]:
    if isinstance(outcome, Error):
        info = v1.ErrorInfo(reason=outcome.reason, metadata=outcome.metadata)
        code, message = outcome.code.value[0], outcome.message
        return [v1.WorldFailure(index=r, code=code, message=message, error=info) for r in part.rows]
    for failure in outcome.failures:
        failure.index = part.rows[failure.index]
    return list(outcome.failures)
