"""The calls about one world."""

import math
from collections.abc import Iterator

from google.protobuf.message import Message

from physd import v1
from physd._channel import MAX_RESPONSE_BYTES
from physd._connection import Connection, Response, shard_of
from physd._errors import ResourceExhaustedError
from physd._files import Source, fill_source
from physd._messages import Fields, build
from physd._mirror import Mirror
from physd._stream import FrameStream


class World:
    """A handle on a world in the daemon, from `Client.create_world` or `Client.world`."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self._shard = shard_of(name)
        self.name = name
        """With its shard, in a fleet."""
        self.body_ids: list[int] = []
        """From `create_world`: the ids of the scene's bodies, in their order."""
        self.joint_ids: list[int] = []
        """Likewise."""
        self.warnings: list[str] = []
        """From `create_world`: what was approximated."""

    def __repr__(self) -> str:
        return f"<physd.World {self.name!r} at {self._connection.server}>"

    def status(self, *, include_state_hash: bool = False) -> v1.World:
        """Returns its tick, settings, counts and profile."""
        request = v1.GetWorldRequest(name=self.name, include_state_hash=include_state_hash)
        return self._call(v1.GetWorldResponse, request).world

    def pause(self) -> v1.World:
        """Stops its clock."""
        return self._call(v1.PauseWorldResponse, v1.PauseWorldRequest(name=self.name)).world

    def resume(self) -> v1.World:
        """Lets it run in real time."""
        return self._call(v1.ResumeWorldResponse, v1.ResumeWorldRequest(name=self.name)).world

    def step(
        self,
        ticks: int = 1,
        *,
        include_velocities: bool = False,
        max_response_bytes: int = MAX_RESPONSE_BYTES,
    ) -> v1.Frame:
        """Steps a paused world, and returns what changed with all the events.

        If that is too large it raises `ResourceExhaustedError`, but the steps have been taken.
        """
        view = v1.STEP_VIEW_FRAME_WITH_VELOCITIES if include_velocities else v1.STEP_VIEW_FRAME
        request = v1.StepWorldRequest(
            name=self.name, ticks=ticks, view=view, max_response_bytes=max_response_bytes
        )
        response = self._call(v1.StepWorldResponse, request)
        if response.too_large:
            raise ResourceExhaustedError(
                f"the steps were taken, up to tick {response.world.tick}, but their result is too "
                "large to return; take fewer at a time, or watch the world"
            )
        return response.frame

    def apply(
        self,
        *commands: v1.Command | Fields,
        skip_missing: bool = False,
        tick: int = 0,
        if_late: v1.LatePolicy = v1.LATE_POLICY_REFUSE,
        request_id: str = "",
        epoch: int = 0,
    ) -> v1.ApplyCommandsResponse:
        """Applies all the commands between two steps, or none. See `ApplyCommandsRequest`."""
        request = v1.ApplyCommandsRequest(
            world=self.name,
            commands=[build(v1.Command, c, f"commands[{i}]") for i, c in enumerate(commands)],
            skip_missing=skip_missing,
            tick=tick,
            if_late=if_late,
            request_id=request_id,
            epoch=epoch,
        )
        return self._call(v1.ApplyCommandsResponse, request)

    def query(self, *queries: v1.Query | Fields) -> v1.QueryWorldResponse:
        """Answers all the queries from one state."""
        built = [build(v1.Query, query, f"queries[{i}]") for i, query in enumerate(queries)]
        request = v1.QueryWorldRequest(world=self.name, queries=built)
        return self._call(v1.QueryWorldResponse, request)

    def mirror(
        self,
        *,
        include_velocities: bool = False,
        every: int = 1,
        interest: v1.Interest | Fields | None = None,
        precision: v1.Precision | Fields | None = None,
        reconnect_seconds: float = math.inf,
    ) -> Mirror:
        """Watches the world, and waits for all of it. See `WatchWorldsRequest`.

        A dropped stream is resumed, unless that takes over `reconnect_seconds`.
        """
        request = v1.WatchWorldsRequest(
            worlds=[self.name],
            include_velocities=include_velocities,
            every=every,
            interest=None if interest is None else build(v1.Interest, interest, "interest"),
            precision=None if precision is None else build(v1.Precision, precision, "precision"),
        )
        return Mirror(FrameStream(self._connection, request, reconnect_seconds))

    def body(self, body_id: int) -> v1.Body:
        """Returns a body as it is now, with its colliders."""
        return self._call(v1.GetBodyResponse, v1.GetBodyRequest(world=self.name, id=body_id)).body

    def joint(self, joint_id: int) -> v1.Joint:
        """Returns a joint with its load."""
        request = v1.GetJointRequest(world=self.name, id=joint_id)
        return self._call(v1.GetJointResponse, request).joint

    def bodies(self) -> Iterator[v1.Body]:
        """Yields every body in order of id. A running world moves meanwhile."""
        request = v1.ListBodiesRequest(world=self.name)
        for page in self._connection.pages(v1.ListBodiesResponse, request, self._shard):
            yield from page.bodies

    def joints(self) -> Iterator[v1.Joint]:
        """Yields every joint in order of id."""
        request = v1.ListJointsRequest(world=self.name)
        for page in self._connection.pages(v1.ListJointsResponse, request, self._shard):
            yield from page.joints

    def save(self, save: str) -> int:
        """Keeps a snapshot in the daemon under a name, and returns its tick."""
        request = v1.SaveWorldRequest(world=self.name, save=save)
        return self._call(v1.SaveWorldResponse, request).tick

    def delete_save(self, save: str) -> None:
        """Frees a save."""
        self._call(v1.DeleteSaveResponse, v1.DeleteSaveRequest(world=self.name, save=save))

    def restore(self, save: str) -> v1.RestoreWorldResponse:
        """Puts it back as it was in a save."""
        request = v1.RestoreWorldRequest(world=self.name, save=save)
        return self._call(v1.RestoreWorldResponse, request)

    def reset(self, source: Source | None = None) -> v1.RestoreWorldResponse:
        """Puts it back to its start, or to anything that `create_world` takes."""
        request = v1.RestoreWorldRequest(world=self.name, start=True)
        warnings = [] if source is None else fill_source(self._connection, source, request)
        response = self._call(v1.RestoreWorldResponse, request)
        response.warnings.extend(warnings)
        return response

    def fork(
        self,
        name: str,
        *,
        save: str = "",
        paused: bool = False,
        lease_seconds: float = 0,
        durable: bool = False,
        recover_paused: bool = False,
    ) -> "World":
        """Copies the world or one of its saves, on the same shard."""
        if self._shard is not None and shard_of(name) is None:
            name = f"{self._shard}/{name}"
        request = v1.ForkWorldRequest(
            world=self.name,
            name=name,
            save=save,
            paused=paused,
            lease_seconds=lease_seconds,
            durable=durable,
            recover_paused=recover_paused,
        )
        return World(self._connection, self._call(v1.ForkWorldResponse, request).world.name)

    def snapshot(self, save: str = "") -> bytes:
        """Returns a snapshot file of the world or of one of its saves."""
        request = v1.SnapshotWorldRequest(world=self.name, save=save)
        responses = self._connection.download(v1.SnapshotWorldResponse, request, self._shard)
        return b"".join(response.part.data for response in responses)

    def export_scene(self, save: str = "") -> v1.Scene:
        """Returns the world or one of its saves as a scene."""
        request = v1.ExportSceneRequest(world=self.name, save=save)
        responses = self._connection.download(v1.ExportSceneResponse, request, self._shard)
        return v1.Scene.FromString(b"".join(response.part.data for response in responses))

    def renew_lease(self) -> None:
        """Starts its lease anew, as every write does."""
        self._call(v1.RenewLeaseResponse, v1.RenewLeaseRequest(world=self.name))

    def delete(self) -> None:
        """Deletes the world, which ends its mirrors."""
        self._call(v1.DeleteWorldResponse, v1.DeleteWorldRequest(name=self.name))

    def _call(self, response: type[Response], request: Message) -> Response:
        return self._connection.call(response, request, self._shard)
