"""Moves a session's bytes in tasks of asyncio."""

import asyncio
import contextlib
import queue
from collections.abc import Callable, Coroutine
from typing import Any, cast

import grpc

from physd import v1
from physd._async_channel import AsyncChannel
from physd._calls import Caller, T
from physd._endpoint import path_of
from physd._engine import Engine
from physd._errors import Error, UnavailableError, from_grpc
from physd._feed import Signal
from physd._fleet import explain_refusal
from physd._futures import LoopFuture, OnError
from physd._stream import GREETING, Stream

# The loop itself keeps only weak references to its tasks.
_RUNNING: set[asyncio.Task[None]] = set()


async def wait_for(attempt: Callable[[], T], news: Signal, timeout: float | None) -> T:
    """Repeats an attempt, each time that there is news, for as long as it finds nothing."""
    async with asyncio.timeout(timeout):
        while True:
            try:
                return attempt()
            except queue.Empty:
                pass
            await cast(asyncio.Event, news).wait()


class TaskEngine(Engine):
    def __init__(
        self, channel: AsyncChannel, on_error: OnError, reconnect_seconds: float, patient: bool
    ) -> None:
        super().__init__(channel.endpoint, on_error, reconnect_seconds, patient)
        self._channel = channel
        self._tasks: list[asyncio.Task[None]] = []
        channel.adopt(self)

    def close(self) -> None:
        super().close()
        for task in self._tasks:
            if not task.get_loop().is_closed():
                task.cancel()

    def _new_signal(self) -> Signal:
        return asyncio.Event()

    def _new_future(self) -> LoopFuture:
        return LoopFuture(loop=asyncio.get_running_loop())

    def _start_stream(self, stream: Stream) -> None:
        self._start(self._follow(stream))

    def _start_timer(self) -> None:
        self._start(self._keep_time())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        _RUNNING.add(task)
        self._tasks.append(task)
        task.add_done_callback(_RUNNING.discard)
        task.add_done_callback(self._tasks.remove)

    async def _keep_time(self) -> None:
        while self.ended is None:
            await _wait(self.deadlines, self.expire())

    async def _follow(self, stream: Stream) -> None:
        try:
            while not stream.stopped:
                async with self._channel.borrow() as channel:
                    cause = await self._exchange(stream, channel)
                    if not stream.connected and not stream.stopped:
                        asking = explain_refusal(Caller(self.endpoint, None), stream.shard, cause)
                        cause = await self._channel.run(asking)
                    delay = self.disconnect(stream, cause)
                if delay is not None:
                    await _wait(stream.stopping, delay)
        except Exception as error:
            self.abort(error)

    async def _exchange(self, stream: Stream, channel: Any) -> Error:
        """Reads one connection, and returns why it ended."""
        method = channel.stream_stream(
            path_of("Exchange"), response_deserializer=v1.ExchangeResponse.FromString
        )
        call = method(metadata=tuple(self.endpoint.metadata(stream.shard)))
        writer = asyncio.create_task(self._write(stream, stream.attempt, call))
        try:
            while (response := await call.read()) is not grpc.aio.EOF:
                self.receive(stream, response)
                while not self.may_read(stream):
                    await _wait(stream.readable, None)
            return UnavailableError(f"{self.endpoint.server}: the stream ended")
        except grpc.RpcError as failure:
            return from_grpc(failure, self.endpoint.server)
        except Error as error:
            return error
        finally:
            writer.cancel()
            call.cancel()

    async def _write(self, stream: Stream, attempt: int, call: Any) -> None:
        # The reader learns of the failure too, and with its true status.
        with contextlib.suppress(grpc.RpcError, grpc.aio.InternalError, asyncio.InvalidStateError):
            await call.write(GREETING)
            while (request := self.next_request(stream, attempt)) is not None:
                await (call.write(request) if request else _wait(stream.writable, None))
            call.cancel()


async def _wait(signal: Signal, seconds: float | None) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await cast(asyncio.Event, signal).wait()
