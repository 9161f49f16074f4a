"""The client whose calls wait for their answers."""

import concurrent.futures
import math
from collections.abc import Iterator
from typing import Any, Self, Unpack

from physd import v1
from physd._blocking_channel import BlockingChannel, GrpcChannel
from physd._calls import Blocking
from physd._client import ClientCalls
from physd._embedded import EmbeddedChannel, EmbeddedFrames
from physd._endpoint import FilePath
from physd._errors import DeadlineExceededError, UnimplementedError
from physd._futures import OnError, log_error
from physd._mirror import MirrorBase
from physd._poses import PackedPoses
from physd._requests import WatchOptions, watch_request
from physd._session import LINGER_SECONDS, SessionBase
from physd._stepper import StepperCalls
from physd._threads import ThreadEngine, wait_for
from physd._world import WorldCalls
from physd.v1.world_service_pb2_grpc import WorldServiceStub


class Mirror(MirrorBase[concurrent.futures.Future[None]]):
    """A subscription and its copy of a world, from `Session.watch` or `World.mirror`.

    It changes only as you take frames: by iterating, or with `next` or `poll`. Only `close` and
    `update` may be called from a second thread. Every collision that starts in those frames ends
    exactly once: a whole frame's `events` lead from the pairs known so far to those now touching,
    and its `whole` tells whether events were lost in between.
    """

    def __iter__(self) -> Iterator[v1.Frame]:
        while (frame := self.next()) is not None:
            yield frame

    def next(self, timeout: float | None = None) -> v1.Frame | None:
        """Waits for a frame, takes it in and returns it. The first is the whole world.

        Returns None once the world is deleted or the mirror closed. Raises TimeoutError if
        `timeout` seconds pass, and a `physd.Error` if the subscription has failed.
        """
        return wait_for(self._take, self._feed.news, timeout)


class Session(SessionBase[Mirror], Blocking):
    """Inputs and subscriptions for any number of worlds, on one stream for each shard.

    An input returns a `concurrent.futures.Future` at once, and may be made on any thread. The
    future's callbacks run on the session's thread, and must not wait for another reply.
    """

    _mirror_type = Mirror

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """Waits a few seconds for the open inputs, unless the block failed, and closes."""
        try:
            if failure is None:
                concurrent.futures.wait(self._engine.open_futures(), LINGER_SECONDS)
        finally:
            self.close()

    def __iter__(self) -> Iterator[tuple[Mirror, v1.Frame]]:
        while (taken := self.next()) is not None:
            yield taken

    def next(self, timeout: float | None = None) -> tuple[Mirror, v1.Frame] | None:
        """As `Mirror.next`, for whichever has a frame. Returns None if none is left."""
        return wait_for(self._take, self._engine.news, timeout)


class World(WorldCalls[BlockingChannel, "World"], Blocking):
    """A handle on a world in the daemon, from `Client.create_world` or `Client.world`."""

    def mirror(
        self,
        *,
        reconnect_seconds: float = math.inf,
        timeout: float | None = None,
        **options: Unpack[WatchOptions],
    ) -> Mirror:
        """Watches the world on a stream of its own, and waits for all of it.

        A dropped stream is resumed, unless that takes over `reconnect_seconds`.
        """
        channel = self._channel
        engine = (
            EmbeddedFrames(channel)
            if isinstance(channel, EmbeddedChannel)
            else ThreadEngine(channel, log_error, reconnect_seconds, patient=False)
        )
        mirror = Mirror._alone(engine, watch_request(self.name, options))
        try:
            mirror._first = mirror.next(channel.endpoint.timeout if timeout is None else timeout)
        except TimeoutError as error:
            mirror.close()
            raise DeadlineExceededError(str(error)) from None
        return mirror

    def poses(self) -> PackedPoses:
        """Copies the arrays of an embedded engine, with no message in between."""
        if not isinstance(self._channel, EmbeddedChannel):
            raise UnimplementedError("poses() needs an embedded client; take those of a mirror")
        return self._channel.read_poses(self.name)

    def bodies(self, *, timeout: float | None = None) -> Iterator[v1.Body]:
        """Yields every body in order of id. The timeout is for each page of them."""
        page = self._body_page("", timeout)
        yield from page.bodies
        while page.next_page_token:
            page = self._body_page(page.next_page_token, timeout)
            yield from page.bodies

    def joints(self, *, timeout: float | None = None) -> Iterator[v1.Joint]:
        """Yields every joint in order of id. The timeout is for each page of them."""
        page = self._joint_page("", timeout)
        yield from page.joints
        while page.next_page_token:
            page = self._joint_page(page.next_page_token, timeout)
            yield from page.joints


class Stepper(StepperCalls, Blocking):
    """Steps many paused worlds with each call. It comes from `Client.stepper`."""


class Client(ClientCalls[BlockingChannel, World, Stepper], Blocking):
    """A daemon, or the proxy of a fleet. It is thread-safe, and connects on first use."""

    _channel_type = GrpcChannel
    _world_type = World
    _stepper_type = Stepper

    @classmethod
    def embedded(cls, library: FilePath | None = None) -> Self:
        """Returns one whose worlds are in this process, step only by call, and end when it closes.

        The engine is the shared library at `library`, or else at PHYSD_LIBRARY, or else in this
        package's folder or on the system's path.
        """
        client = cls.__new__(cls)
        client._channel = EmbeddedChannel(library)
        client._endpoint = client._channel.endpoint
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends its calls, sessions and mirrors. Worlds stay in the daemon."""
        self._channel.close()

    def session(
        self, *, on_error: OnError = log_error, reconnect_seconds: float = math.inf
    ) -> Session:
        """Returns a session, which ends if a stream stays broken for `reconnect_seconds`.

        `on_error` gets the failure of each future that is dropped with nobody having looked at it.
        """
        return Session(ThreadEngine(self._channel, on_error, reconnect_seconds, patient=True))

    @property
    def stub(self) -> Any:
        """The generated `WorldServiceStub`, for every other call. Give each `metadata`.

        Take it anew for each call, since a stub that is kept is slow to find a restarted daemon.
        """
        return WorldServiceStub(self._channel.current())  # type: ignore[no-untyped-call]
