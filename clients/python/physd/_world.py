"""The calls about one world."""

from collections.abc import Mapping
from typing import Generic, TypeVar, Unpack, cast

from google.protobuf.message import Message

from physd import v1
from physd._calls import Caller, Operation, Response, operation
from physd._channel import Channel
from physd._endpoint import MAX_RESPONSE_BYTES, shard_of
from physd._errors import ResourceExhaustedError
from physd._files import Source, fill_source
from physd._messages import Fields
from physd._requests import ApplyOptions, WorldOptions, apply_request, query_request

C = TypeVar("C", bound=Channel)
W = TypeVar("W")


class Handle:
    """A world's name, and the right to write to it."""

    def __init__(self, name: str, fence: int = 0) -> None:
        self.name = name
        """With its shard, in a fleet."""
        self.fence = fence
        """Goes with each write. It comes only from creating, forking or claiming the world."""


class WorldCalls(Handle, Generic[C, W]):
    """Each call takes a `timeout` in seconds. A write with an `epoch` is refused in any other."""

    def __init__(self, channel: C, name: str, fence: int = 0) -> None:
        super().__init__(name, fence)
        self._channel = channel
        self._shard = shard_of(name)
        self.body_ids: list[int] = []
        """From `create_world`: the ids of the scene's bodies, in their order."""
        self.joint_ids: list[int] = []
        """Likewise."""
        self.warnings: list[str] = []
        """From `create_world`: what was approximated."""

    def __repr__(self) -> str:
        return f"<physd.World {self.name!r} at {self._channel.endpoint.server}>"

    @operation
    def status(
        self,
        *,
        include_state_hash: bool = False,
        include_costliest: bool = False,
        include_game_state: bool = False,
        timeout: float | None = None,
    ) -> Operation[v1.World]:
        """Returns its tick, settings, counts and profile."""
        request = v1.GetWorldRequest(
            name=self.name,
            include_state_hash=include_state_hash,
            include_costliest=include_costliest,
            include_game_state=include_game_state,
        )
        return (yield from self._call(v1.GetWorldResponse, request, timeout)).world

    @operation
    def pause(self, *, epoch: int = 0, timeout: float | None = None) -> Operation[v1.World]:
        """Stops its clock."""
        request = v1.PauseWorldRequest(name=self.name, epoch=epoch, fence=self.fence)
        return (yield from self._call(v1.PauseWorldResponse, request, timeout)).world

    @operation
    def resume(self, *, epoch: int = 0, timeout: float | None = None) -> Operation[v1.World]:
        """Lets it run in real time."""
        request = v1.ResumeWorldRequest(name=self.name, epoch=epoch, fence=self.fence)
        return (yield from self._call(v1.ResumeWorldResponse, request, timeout)).world

    @operation
    def step(
        self,
        ticks: int = 1,
        *,
        include_velocities: bool = False,
        max_response_bytes: int = MAX_RESPONSE_BYTES,
        epoch: int = 0,
        timeout: float | None = None,
    ) -> Operation[v1.Frame]:
        """Steps a paused world. Returns what changed, with all the events.

        If that is too large it raises `ResourceExhaustedError`, but the steps have been taken.
        """
        view = v1.STEP_VIEW_FRAME_WITH_VELOCITIES if include_velocities else v1.STEP_VIEW_FRAME
        request = v1.StepWorldRequest(name=self.name, epoch=epoch, fence=self.fence, ticks=ticks)
        request.view, request.max_response_bytes = view, max_response_bytes
        response = yield from self._call(v1.StepWorldResponse, request, timeout)
        if response.too_large:
            raise ResourceExhaustedError(
                f"the steps were taken, up to tick {response.world.tick}, but their result is too "
                "large to return; take fewer at a time, or watch the world"
            )
        return response.frame

    @operation
    def apply(
        self,
        *commands: v1.Command | Fields,
        timeout: float | None = None,
        **options: Unpack[ApplyOptions],
    ) -> Operation[v1.ApplyCommandsResponse]:
        """Applies all the commands between two steps, or none, even if the connection breaks."""
        request = apply_request(self._channel.endpoint, self.name, self.fence, commands, options)
        caller = self._caller(timeout)
        return caller.call_with_retries(v1.ApplyCommandsResponse, request, self._shard)

    @operation
    def query(
        self, *queries: v1.Query | Fields, timeout: float | None = None
    ) -> Operation[v1.QueryWorldResponse]:
        """Answers all the queries from one state. Each result has its own `code`."""
        return self._call(v1.QueryWorldResponse, query_request(self.name, queries), timeout)

    @operation
    def body(self, body_id: int, *, timeout: float | None = None) -> Operation[v1.Body]:
        """Returns a body as it is now, with its colliders."""
        request = v1.GetBodyRequest(world=self.name, id=body_id)
        return (yield from self._call(v1.GetBodyResponse, request, timeout)).body

    @operation
    def joint(self, joint_id: int, *, timeout: float | None = None) -> Operation[v1.Joint]:
        """Returns a joint with its load."""
        request = v1.GetJointRequest(world=self.name, id=joint_id)
        return (yield from self._call(v1.GetJointResponse, request, timeout)).joint

    @operation
    def save(self, save: str, *, epoch: int = 0, timeout: float | None = None) -> Operation[int]:
        """Keeps a snapshot in the daemon under a name, and returns its tick."""
        request = v1.SaveWorldRequest(world=self.name, epoch=epoch, fence=self.fence, save=save)
        return (yield from self._call(v1.SaveWorldResponse, request, timeout)).tick

    @operation
    def delete_save(
        self, save: str, *, epoch: int = 0, timeout: float | None = None
    ) -> Operation[None]:
        """Frees a save."""
        request = v1.DeleteSaveRequest(world=self.name, epoch=epoch, fence=self.fence, save=save)
        yield from self._call(v1.DeleteSaveResponse, request, timeout)

    @operation
    def restore(
        self, save: str, *, epoch: int = 0, timeout: float | None = None
    ) -> Operation[v1.RestoreWorldResponse]:
        """Puts it back as it was in a save."""
        request = v1.RestoreWorldRequest(world=self.name, epoch=epoch, fence=self.fence, save=save)
        return self._call(v1.RestoreWorldResponse, request, timeout)

    @operation
    def reset(
        self, source: Source | None = None, *, epoch: int = 0, timeout: float | None = None
    ) -> Operation[v1.RestoreWorldResponse]:
        """Puts it back to its start, or to anything that `create_world` takes."""
        request = v1.RestoreWorldRequest(world=self.name, epoch=epoch, fence=self.fence, start=True)
        caller = self._caller(timeout)
        warnings = [] if source is None else (yield from fill_source(caller, source, request))
        response = yield from caller.call(v1.RestoreWorldResponse, request, self._shard)
        response.warnings.extend(warnings)
        return response

    @operation
    def fork(
        self,
        name: str,
        *,
        save: str = "",
        epoch: int = 0,
        timeout: float | None = None,
        **options: Unpack[WorldOptions],
    ) -> Operation[W]:
        """Copies the world or one of its saves, on the same shard."""
        if self._shard is not None and shard_of(name) is None:
            name = f"{self._shard}/{name}"
        request = v1.ForkWorldRequest(world=self.name, epoch=epoch, name=name, save=save, **options)
        copy = (yield from self._call(v1.ForkWorldResponse, request, timeout)).world
        return cast(W, type(self)(self._channel, copy.name, copy.fence))

    @operation
    def snapshot(self, save: str = "", *, timeout: float | None = None) -> Operation[bytes]:
        """Returns a snapshot file of the world or of one of its saves."""
        request, caller = v1.SnapshotWorldRequest(world=self.name, save=save), self._caller(timeout)
        responses = yield from caller.download(v1.SnapshotWorldResponse, request, self._shard)
        return b"".join(response.part.data for response in responses)

    @operation
    def export_scene(self, save: str = "", *, timeout: float | None = None) -> Operation[v1.Scene]:
        """Returns the world or one of its saves as a scene."""
        request, caller = v1.ExportSceneRequest(world=self.name, save=save), self._caller(timeout)
        responses = yield from caller.download(v1.ExportSceneResponse, request, self._shard)
        return v1.Scene.FromString(b"".join(response.part.data for response in responses))

    @operation
    def renew_lease(self, *, epoch: int = 0, timeout: float | None = None) -> Operation[None]:
        """Starts its lease anew, as every write does."""
        request = v1.RenewLeaseRequest(world=self.name, epoch=epoch, fence=self.fence)
        yield from self._call(v1.RenewLeaseResponse, request, timeout)

    @operation
    def claim(
        self, owner: str, *, epoch: int = 0, timeout: float | None = None
    ) -> Operation[v1.World]:
        """Shuts out the writes of any other handle. An empty `owner` lets everyone write again."""
        request = v1.ClaimWorldRequest(world=self.name, epoch=epoch, owner=owner)
        world = (yield from self._call(v1.ClaimWorldResponse, request, timeout)).world
        self.fence = world.fence
        return world

    @operation
    def label(
        self, labels: Mapping[str, str], *, epoch: int = 0, timeout: float | None = None
    ) -> Operation[v1.World]:
        """Sets these labels, and leaves the others. An empty value takes its label off."""
        request = v1.LabelWorldRequest(
            world=self.name, epoch=epoch, fence=self.fence, labels=labels
        )
        return (yield from self._call(v1.LabelWorldResponse, request, timeout)).world

    @operation
    def delete(self, *, epoch: int = 0, timeout: float | None = None) -> Operation[None]:
        """Deletes the world, which ends its mirrors."""
        request = v1.DeleteWorldRequest(name=self.name, epoch=epoch, fence=self.fence)
        yield from self._call(v1.DeleteWorldResponse, request, timeout)

    @operation
    def _body_page(self, token: str, timeout: float | None) -> Operation[v1.ListBodiesResponse]:
        request = v1.ListBodiesRequest(world=self.name, page_token=token)
        return self._call(v1.ListBodiesResponse, request, timeout)

    @operation
    def _joint_page(self, token: str, timeout: float | None) -> Operation[v1.ListJointsResponse]:
        request = v1.ListJointsRequest(world=self.name, page_token=token)
        return self._call(v1.ListJointsResponse, request, timeout)

    def _caller(self, timeout: float | None) -> Caller:
        return Caller(self._channel.endpoint, timeout)

    def _call(
        self, response: type[Response], request: Message, timeout: float | None
    ) -> Operation[Response]:
        return self._caller(timeout).call(response, request, self._shard)


def handle_of(world: Handle | str) -> Handle:
    """A name alone has no fence."""
    return Handle(world) if isinstance(world, str) else world
