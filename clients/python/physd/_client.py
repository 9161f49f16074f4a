"""The calls that are not about one world."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar, Unpack

from physd import _files, _fleet, v1
from physd._calls import Caller, Operation, operation
from physd._endpoint import Endpoint, FilePath, shard_of, tls_credentials
from physd._messages import Fields
from physd._requests import WorldOptions
from physd._stepper import StepperCalls
from physd._world import C, Handle, WorldCalls

W = TypeVar("W", bound=WorldCalls[Any, Any])
S = TypeVar("S", bound=StepperCalls)


class ClientCalls(Generic[C, W, S]):
    _channel_type: type[C]
    _world_type: type[W]
    _stepper_type: type[S]

    def __init__(
        self,
        server: str = "127.0.0.1:50051",
        *,
        token: str | None = None,
        tls: bool = False,
        ca: FilePath | None = None,
        cert: FilePath | None = None,
        key: FilePath | None = None,
        timeout: float | None = None,
    ) -> None:
        """`server` is HOST:PORT or unix:PATH.

        `ca`, `cert` and `key` are PEM files, and each implies `tls`.

        `timeout` is in seconds, for each call that is given none. Sessions do not use it.
        """
        secure = tls or any(path is not None for path in (ca, cert, key))
        credentials = tls_credentials(ca, cert, key) if secure else None
        self._endpoint = Endpoint(server, token, credentials, timeout)
        self._channel = self._channel_type(self._endpoint)

    @operation
    def create_world(
        self,
        name: str,
        source: _files.Source | None = None,
        *,
        timeout: float | None = None,
        **options: Unpack[WorldOptions],
    ) -> Operation[W]:
        """Builds a world from a scene, a snapshot's bytes, or the path of a file of either.

        In a fleet, a name with no shard goes to the daemon with the most room.
        """
        request, caller = v1.CreateWorldRequest(name=name, **options), self._caller(timeout)
        warnings = []
        if source is not None:
            warnings = yield from _files.fill_source(caller, source, request)
        response = yield from _fleet.create(caller, request)
        world = self._world_type(self._channel, response.world.name, response.world.fence)
        world.body_ids = list(response.body_ids)
        world.joint_ids = list(response.joint_ids)
        world.warnings = [*warnings, *response.warnings]
        return world

    @operation
    def world(self, name: str, *, timeout: float | None = None) -> Operation[W]:
        """Returns a handle with no fence. In a fleet, a bare name is looked for on every shard."""
        full_name = yield from _fleet.find(self._caller(timeout), name)
        return self._world_type(self._channel, full_name)

    @operation
    def list_worlds(
        self, labels: Mapping[str, str] | None = None, *, timeout: float | None = None
    ) -> Operation[_fleet.WorldList]:
        """Lists the worlds of all shards that have these labels. An empty value fits any."""
        return _fleet.list_worlds(self._caller(timeout), labels or {})

    @operation
    def import_scene(
        self, path: FilePath, *, meshes_as_static: bool = False, timeout: float | None = None
    ) -> Operation[_files.ImportedScene]:
        """Reads a .json, .gltf or .glb file, with the buffers in its own folder or below."""
        return _files.import_scene(self._caller(timeout), Path(path), meshes_as_static)

    def stepper(
        self,
        worlds: Iterable[Handle | str],
        *,
        actions: Iterable[v1.Action | Fields] = (),
        bodies: Iterable[int] = (),
        joints: Iterable[int] = (),
    ) -> S:
        """Prepares to step paused worlds together. See `StepWorldsRequest`."""
        return self._stepper_type(self._channel, worlds, actions, bodies, joints)

    def metadata(self, world: str = "") -> list[tuple[str, str]]:
        """Returns the headers for a call of `stub`: the token, and the world's shard."""
        return self._endpoint.metadata(shard_of(world))

    def _caller(self, timeout: float | None) -> Caller:
        return Caller(self._endpoint, timeout)
