"""Steps many paused worlds with one call, from arrays and to arrays."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from physd import _wire, v1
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


class StepperCalls:
    """From `Client.stepper`. What is the same in every call is encoded only once."""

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
        request = _Request(worlds=[world.name for world in self._worlds])
        request.actions.extend(build_all(v1.Action, actions, "actions"))
        request.bodies.extend(bodies)
        request.joints.extend(joints)
        self._constant = request.SerializeToString()
        self._shape = len(self._worlds), sum(len(action.fields) for action in request.actions)
        self._shard = shard_of(self._worlds[0].name)
        self._settings: tuple[int, list[int]] | None = None
        self._encoded_settings = b""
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
        pieces = [self._constant, self._encode_settings(ticks), self._encode_values(values)]
        data = b"".join([*pieces, *map(_encode_reset, itertools.count(), resets)])
        self.states = None
        caller = Caller(self._channel.endpoint, timeout)
        response = yield from caller.call(v1.StepWorldsResponse, data, self._shard)
        self.states = states = WorldStates(response, len(self._worlds))
        if response.failures:
            first = response.failures[0].index
            raise states.failures[first].prefixed(self._worlds[first].name)
        return states

    def _encode_settings(self, ticks: int) -> bytes:
        fences = [world.fence for world in self._worlds]
        if (ticks, fences) != self._settings:
            request = _Request(ticks=ticks, fences=fences if any(fences) else ())
            self._settings, self._encoded_settings = (ticks, fences), request.SerializeToString()
        return self._encoded_settings

    def _encode_values(self, values: ArrayLike) -> bytes:
        numbers = np.asarray(values, "<f8")
        if numbers.shape not in (self._shape, (self._shape[0] * self._shape[1],)):
            raise invalid_field("values", f"must have the shape {self._shape}, not {numbers.shape}")
        return _wire.delimited(_Request.VALUES_FIELD_NUMBER, numbers.tobytes())


def _encode_reset(place: int, reset: Reset) -> bytes:
    if isinstance(reset, bool | np.bool_):
        raise invalid_field(f"resets[{place}]", "must be a world's place, and not a mask's flag")
    if isinstance(reset, int | np.integer):
        reset = v1.Reset(index=int(reset))
    data = build(v1.Reset, reset, f"resets[{place}]").SerializeToString()
    return _wire.delimited(_Request.RESETS_FIELD_NUMBER, data)
