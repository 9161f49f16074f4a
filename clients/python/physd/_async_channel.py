"""Runs operations on asyncio's event loop."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

import grpc

from physd._calls import Call, Operation, Sleep, T, Wait, Work
from physd._channel import Channel
from physd._endpoint import Endpoint
from physd._errors import CancelledError

_READY = grpc.ChannelConnectivity.READY
_FAILED = grpc.ChannelConnectivity.TRANSIENT_FAILURE


class AsyncChannel(Channel):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        # A gRPC channel belongs to the loop that it is made in, so it is made on first use.
        self._grpc: Any = None
        # Each gRPC channel that is open, with the number of its calls.
        self._calls: Counter[Any] = Counter()

    def current(self) -> Any:
        """Returns the gRPC channel to make the next call on."""
        if self.closed:
            raise CancelledError("the client is closed")
        if self._grpc is None or self._grpc.get_state() == _FAILED:
            self._grpc = self._open(grpc.aio)
            self._calls[self._grpc] = 0
        return self._grpc

    @contextlib.asynccontextmanager
    async def borrow(self) -> AsyncIterator[Any]:
        """Gives the current channel. One that was replaced is closed once it has no calls."""
        channel = self.current()
        self._calls[channel] += 1
        try:
            yield channel
        finally:
            if not self.closed:
                self._calls[channel] -= 1
                await self._close([c for c, n in self._calls.items() if not n and c != self._grpc])

    async def close(self) -> None:
        self.closed = True
        for engine in list(self.engines):
            engine.close()
        await self._close(list(self._calls))

    async def run(self, operation: Operation[T]) -> T:
        try:
            wait = next(operation)
            while True:
                try:
                    result = await self._do(wait)
                except Exception as error:
                    wait = operation.throw(error)
                else:
                    wait = operation.send(result)
        except StopIteration as end:
            value: T = end.value
            return value

    async def _close(self, channels: list[Any]) -> None:
        for channel in channels:
            del self._calls[channel]
        for channel in channels:
            await channel.close()

    async def _do(self, wait: Wait) -> Any:
        if isinstance(wait, Sleep):
            return await asyncio.sleep(wait.seconds)
        if isinstance(wait, Work):
            return await asyncio.to_thread(wait.function)
        async with self.borrow() as channel:
            was_ready = channel.get_state() == _READY
            try:
                return await _make(channel, wait)
            except asyncio.CancelledError:
                # gRPC also raises this for the calls of a channel that is closed.
                task = asyncio.current_task()
                if self.closed and task is not None and not task.cancelling():
                    raise CancelledError("the client is closed") from None
                raise
            except grpc.RpcError as failure:
                if self.closed:
                    raise CancelledError("the client is closed") from None
                raise self._error_of(failure, was_ready or channel.get_state() != _FAILED) from None


async def _make(channel: Any, call: Call) -> Any:
    kind = channel.unary_stream if call.streamed else channel.unary_unary
    method = kind(call.path, response_deserializer=call.response.FromString)
    started = method(call.request, timeout=call.timeout, metadata=tuple(call.metadata))
    return [response async for response in started] if call.streamed else await started
