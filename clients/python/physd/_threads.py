"""Moves a session's bytes on threads of its own, so that a program can poll or compute."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, cast

import grpc

from physd import v1
from physd._blocking_channel import BlockingChannel
from physd._calls import Caller, T
from physd._endpoint import path_of
from physd._engine import Engine
from physd._errors import Error, UnavailableError, from_grpc
from physd._feed import Signal
from physd._fleet import explain_refusal
from physd._futures import OnError, ThreadFuture
from physd._stream import GREETING, Stream


def wait_for(attempt: Callable[[], T], news: Signal, timeout: float | None) -> T:
    """Repeats an attempt, each time that there is news, for as long as it finds nothing."""
    deadline = None if timeout is None else time.monotonic() + timeout
    while True:
        try:
            return attempt()
        except queue.Empty:
            pass
        if not _wait(news, None if deadline is None else deadline - time.monotonic()):
            raise TimeoutError(f"no frame came in {timeout} seconds")


class ThreadEngine(Engine):
    def __init__(
        self, channel: BlockingChannel, on_error: OnError, reconnect_seconds: float, patient: bool
    ) -> None:
        super().__init__(channel.endpoint, on_error, reconnect_seconds, patient)
        self._channel = channel
        channel.adopt(self)

    def _new_signal(self) -> Signal:
        return threading.Event()

    def _new_future(self) -> ThreadFuture:
        return ThreadFuture()

    def _start_stream(self, stream: Stream) -> None:
        threading.Thread(target=self._follow, args=[stream], name="physd", daemon=True).start()

    def _start_timer(self) -> None:
        threading.Thread(target=self._keep_time, name="physd-deadlines", daemon=True).start()

    def _keep_time(self) -> None:
        while self.ended is None:
            _wait(self.deadlines, self.expire())

    def _follow(self, stream: Stream) -> None:
        try:
            while not stream.stopped:
                cause = self._exchange(stream)
                if not stream.connected and not stream.stopped:
                    caller = Caller(self.endpoint, None)
                    cause = self._channel.run(explain_refusal(caller, stream.shard, cause))
                if (delay := self.disconnect(stream, cause)) is not None:
                    _wait(stream.stopping, delay)
        except Exception as error:
            self.abort(error)

    def _exchange(self, stream: Stream) -> Error:
        """Reads one connection, and returns why it ended."""
        calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
        call = None
        try:
            method = self._channel.current().stream_stream(
                path_of("Exchange"), response_deserializer=v1.ExchangeResponse.FromString
            )
            requests = self._requests(stream, stream.attempt, calls)
            call = method(requests, metadata=self.endpoint.metadata(stream.shard))
            calls.put(call)
            for response in call:
                self.receive(stream, response)
                while not self.may_read(stream):
                    _wait(stream.readable, None)
            return UnavailableError(f"{self.endpoint.server}: the stream ended")
        except grpc.RpcError as failure:
            return from_grpc(failure, self.endpoint.server)
        except Error as error:
            return error
        finally:
            if call is not None:
                call.cancel()

    def _requests(
        self, stream: Stream, attempt: int, calls: queue.SimpleQueue[Any]
    ) -> Iterator[bytes]:
        """gRPC takes from this on a thread of its own."""
        call = calls.get()
        yield GREETING
        while (request := self.next_request(stream, attempt)) is not None:
            if request:
                yield request
            else:
                _wait(stream.writable, None)
        call.cancel()


def _wait(signal: Signal, seconds: float | None) -> bool:
    return cast(threading.Event, signal).wait(seconds)
