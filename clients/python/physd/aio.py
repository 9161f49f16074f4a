"""The client for asyncio. It has the names of the blocking one, and its calls are coroutines.

Use a client, and all that comes from it, in one event loop.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from typing import Any, Self, Unpack

from physd import v1
from physd._async_channel import AsyncChannel
from physd._calls import Awaiting
from physd._client import ClientCalls
from physd._errors import DeadlineExceededError
from physd._futures import OnError, log_error
from physd._mirror import MirrorBase
from physd._requests import WatchOptions, watch_request
from physd._session import LINGER_SECONDS, SessionBase
from physd._stepper import StepperCalls
from physd._tasks import TaskEngine, wait_for
from physd._world import WorldCalls
from physd.v1.world_service_pb2_grpc import WorldServiceStub

__all__ = ["Client", "Mirror", "Session", "Stepper", "World"]


class Mirror(MirrorBase[asyncio.Future[None]]):
    """As `physd.Mirror`. Take its frames with `async for`, `await next()` or `poll()`."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> v1.Frame:
        if (frame := await self.next()) is None:
            raise StopAsyncIteration
        return frame

    async def next(self, timeout: float | None = None) -> v1.Frame | None:
        """As `physd.Mirror.next`. Cancelling it loses no frame."""
        return await wait_for(self._take, self._feed.news, timeout)


class Session(SessionBase[Mirror], Awaiting):
    """As `physd.Session`. An input returns an `asyncio.Future`, and is sent awaited or not."""

    _mirror_type = Mirror

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """Waits a few seconds for the open inputs, unless the block failed, and closes."""
        try:
            if failure is None and (futures := self._engine.open_futures()):
                await asyncio.wait(futures, timeout=LINGER_SECONDS)
        finally:
            self.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> tuple[Mirror, v1.Frame]:
        if (taken := await self.next()) is None:
            raise StopAsyncIteration
        return taken

    async def next(self, timeout: float | None = None) -> tuple[Mirror, v1.Frame] | None:
        """As `Mirror.next`, for whichever has a frame. Returns None if none is left."""
        return await wait_for(self._take, self._engine.news, timeout)


class World(WorldCalls[AsyncChannel, "World"], Awaiting):
    """As `physd.World`. Cancelling a call's task cancels the call."""

    async def mirror(
        self,
        *,
        reconnect_seconds: float = math.inf,
        timeout: float | None = None,
        **options: Unpack[WatchOptions],
    ) -> Mirror:
        """As `physd.World.mirror`."""
        engine = TaskEngine(self._channel, log_error, reconnect_seconds, patient=False)
        mirror = Mirror._alone(engine, watch_request(self.name, options))
        timeout = engine.endpoint.timeout if timeout is None else timeout
        try:
            mirror._first = await mirror.next(timeout)
        except TimeoutError:
            mirror.close()
            raise DeadlineExceededError(f"no frame came in {timeout} seconds") from None
        return mirror

    async def bodies(self, *, timeout: float | None = None) -> AsyncIterator[v1.Body]:
        """Yields every body in order of id. The timeout is for each page of them."""
        token = ""
        while True:
            page = await self._body_page(token, timeout)
            for body in page.bodies:
                yield body
            if not (token := page.next_page_token):
                return

    async def joints(self, *, timeout: float | None = None) -> AsyncIterator[v1.Joint]:
        """Yields every joint in order of id. The timeout is for each page of them."""
        token = ""
        while True:
            page = await self._joint_page(token, timeout)
            for joint in page.joints:
                yield joint
            if not (token := page.next_page_token):
                return


class Stepper(StepperCalls, Awaiting):
    """As `physd.Stepper`."""


class Client(ClientCalls[AsyncChannel, World, Stepper], Awaiting):
    """As `physd.Client`."""

    _channel_type = AsyncChannel
    _world_type = World
    _stepper_type = Stepper

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Ends its calls, sessions and mirrors. Worlds stay in the daemon."""
        await self._channel.close()

    def session(
        self, *, on_error: OnError = log_error, reconnect_seconds: float = math.inf
    ) -> Session:
        """As `physd.Client.session`."""
        return Session(TaskEngine(self._channel, on_error, reconnect_seconds, patient=True))

    @property
    def stub(self) -> Any:
        """As `physd.Client.stub`, on a channel of `grpc.aio`."""
        return WorldServiceStub(self._channel.current())  # type: ignore[no-untyped-call]
