"""The entry point: a connection, and the calls that are not about one world."""

from pathlib import Path
from typing import Any, Self

from physd import _files, _fleet, v1
from physd._connection import Connection, FilePath, shard_of, tls_credentials
from physd._world import World


class Client:
    """A daemon, or the proxy of a fleet. It is thread-safe, and connects on first use."""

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

        `timeout` is in seconds, for each call but a mirror's stream.
        """
        secure = tls or any(path is not None for path in (ca, cert, key))
        credentials = tls_credentials(ca, cert, key) if secure else None
        self._connection = Connection(server, token, credentials, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends its calls and mirrors. Worlds stay in the daemon."""
        self._connection.channel.close()

    def create_world(
        self,
        name: str,
        source: _files.Source | None = None,
        *,
        paused: bool = False,
        lease_seconds: float = 0,
        durable: bool = False,
        recover_paused: bool = False,
    ) -> World:
        """Builds a world from a scene, a snapshot's bytes, or the path of a file of either.

        In a fleet, a name with no shard goes to the daemon with the most room.
        """
        request = v1.CreateWorldRequest(
            name=name,
            paused=paused,
            lease_seconds=lease_seconds,
            durable=durable,
            recover_paused=recover_paused,
        )
        warnings = [] if source is None else _files.fill_source(self._connection, source, request)
        response = _fleet.create(self._connection, request)
        world = World(self._connection, response.world.name)
        world.body_ids = list(response.body_ids)
        world.joint_ids = list(response.joint_ids)
        world.warnings = [*warnings, *response.warnings]
        return world

    def world(self, name: str) -> World:
        """Returns a handle. In a fleet, a name with no shard is looked for on all of them."""
        return World(self._connection, _fleet.find(self._connection, name))

    def list_worlds(self) -> _fleet.WorldList:
        """Lists the worlds of all shards."""
        return _fleet.list_worlds(self._connection)

    def import_scene(
        self, path: FilePath, *, meshes_as_static: bool = False
    ) -> _files.ImportedScene:
        """Reads a .json, .gltf or .glb file, with the buffers in its own folder or below."""
        return _files.import_scene(self._connection, Path(path), meshes_as_static)

    @property
    def stub(self) -> Any:
        """The generated `WorldServiceStub`, for every other call. Give each `metadata`.

        Take it anew for each call, since a stub that is kept is slow to find a restarted daemon.
        """
        return self._connection.channel.stub()

    def metadata(self, world: str = "") -> list[tuple[str, str]]:
        """Returns the headers for a call of `stub`: the token, and the world's shard."""
        return self._connection.metadata(shard_of(world))
